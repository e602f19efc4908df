"""A street's name as words that can be compared."""

import re

import msgspec

from siipipe.streets.names.words import StreetWords, fold

_TOKEN = re.compile(r"[^\W\d_]+[.']?|[1-9]\d*|0(?!\d)")
_ENDINGS = ".'"
_NO_KINDS: frozenset[str] = frozenset()


class Word(msgspec.Struct, frozen=True, gc=False):
    text: str
    particle: str  # the articles and prepositions before it
    is_short: bool  # an initial, or cut short with a dot
    kinds: frozenset[str]  # the language's word lists that hold it, such as `first_names`


class Name(msgspec.Struct, frozen=True, gc=False):
    type: str | None
    words: tuple[Word, ...]
    compass: frozenset[str] = frozenset()


def tokens_of(text: str) -> list[str]:
    """Words and numbers, each with the dot or apostrophe that ends it."""
    return _TOKEN.findall(fold(text))


def spelling_key(text: str) -> str:
    """Equal for texts that differ only in case, accents, spacing and punctuation."""
    return key_of(tokens_of(text))


def key_of(tokens: list[str]) -> str:
    return " ".join(tokens).replace(".", "").replace("'", "")


def name_tokens(text: str, words: StreetWords) -> list[str]:
    """The tokens after the language's respellings."""
    text = fold(text)
    for pattern, replacement in words.respellings:
        text = pattern.sub(replacement, text)
    return _TOKEN.findall(text)


def has_type(text: str, words: StreetWords) -> bool:
    return split_type(name_tokens(text, words), words)[0] is not None


def parse_name(tokens: list[str], words: StreetWords) -> Name:
    street_type, rest = split_type(tokens, words)
    compass: frozenset[str] = frozenset()
    if words.compass:
        compass, rest = _split_compass(tokens, rest, words)
    name = _words(rest, words)
    if not name and street_type in words.lists["nested_types"]:  # LA RAMBLA
        return Name(None, _words([street_type], words))
    if street_type in words.lists["plain_types"] and name[1:] and "nested_types" in name[0].kinds:
        return Name(name[0].text, name[1:], compass)
    return Name(street_type, name, compass)


def split_type(tokens: list[str], words: StreetWords) -> tuple[str | None, list[str]]:
    """The street's type, if it has one, and the other tokens."""
    if not tokens:
        return None, tokens
    first = tokens[0].rstrip(_ENDINGS)
    is_cut = len(first) <= 2 or tokens[0].endswith("'")  # P.ZA and LUNG'ARNO, but not VIA LE…
    if is_cut and len(tokens) > 1 and (joined := first + tokens[1].rstrip(".")) in words.types:
        return words.types[joined], tokens[2:]
    if first in words.types:
        return words.types[first], tokens[1:]
    return _split_closing_type(tokens, words) if words.closing_types else (None, tokens)


def _split_closing_type(tokens: list[str], words: StreetWords) -> tuple[str | None, list[str]]:
    """As in MAIN ST, MAIN ST NW and ACKERSTR."""
    at = len(tokens) - (2 if tokens[2:] and tokens[-1].rstrip(".") in words.compass else 1)
    last = tokens[at].rstrip(".")
    if last in words.closing_types:
        return (words.closing_types[last], tokens[:at] + tokens[at + 1 :]) if at else (None, tokens)
    for ending in words.joined_types:
        if last.endswith(ending) and len(last) > len(ending) + 1:
            stem = last.removesuffix(ending)
            return words.closing_types.get(ending, ending), [*tokens[:at], stem, *tokens[at + 1 :]]
    return None, tokens


def _split_compass(
    tokens: list[str], rest: list[str], words: StreetWords
) -> tuple[frozenset[str], list[str]]:
    """A direction may open or close a name, but is never all of it: E ST NW is street E."""
    found = set()
    if rest[1:] and (last := rest[-1].rstrip(".")) in words.compass:
        found.add(words.compass[last])
        rest = rest[:-1]
    if rest[1:] and tokens[0] == rest[0] and (first := rest[0].rstrip(".")) in words.compass:
        found.add(words.compass[first])
        rest = rest[1:]
    return frozenset(found), rest


def _words(tokens: list[str], words: StreetWords) -> tuple[Word, ...]:
    name: list[Word] = []
    particle = ""
    for at, token in enumerate(tokens):
        if token not in words.special and token.isalpha():
            name.append(_word(token, particle, False, words))
            particle = ""
            continue
        text = token.rstrip(_ENDINGS)
        is_last = at == len(tokens) - 1
        is_letter = len(tokens) == len(text) == 1  # I STREET
        if text in words.ordinals and not is_letter and _ends_or_dates(tokens[at + 1 :], words):
            text = words.ordinals[text]
        elif name and (joined := tokens[at - 1].rstrip(".") + text) in words.lists["contractions"]:
            particle, text = name.pop().particle, joined
        elif text in words.particles and not is_last and not _is_initial(token):
            particle += text
            continue
        is_cut = (len(text) == 1 or token[-1] == ".") and text not in words.spellings
        is_short = is_cut and text.isalpha() and (len(text) < 4 or not is_last) and len(tokens) > 1
        text = words.spellings.get(text, text)
        if name and not token.isdigit() and _adds_up(name[-1].text, text):
            tens = name.pop()
            particle, text = tens.particle, str(int(tens.text) + int(text))
        for part in text.split():  # an abbreviation may stand for several words
            name.append(_word(part, particle, is_short, words))
            particle = ""
    return tuple(name)


def _ends_or_dates(tokens: list[str], words: StreetWords) -> bool:
    """Whether the tokens after a word are none, or start with a month."""
    following = next((token for token in tokens if token.rstrip("'") not in words.particles), "")
    return not tokens or following in words.lists["months"]


def _adds_up(tens: str, units: str) -> bool:
    """As VINGT and CINQ do."""
    return len(tens) == 2 and tens[1] == "0" and len(units) == 1 and (tens + units).isdecimal()


def _word(text: str, particle: str, is_short: bool, words: StreetWords) -> Word:
    kinds = words.kinds.get(text, _NO_KINDS)
    for letters, same in words.same_letters:
        text = text.replace(letters, same)
    return Word(text, particle, is_short, kinds)


def _is_initial(token: str) -> bool:
    return len(token) == 2 and token[1] == "."
