"""How well the name in an address fits one name of the register.

Words are paired first. What is left over on either side then decides: a first name may be missing,
but two different first names are two people.
"""

from collections.abc import Container
from typing import NamedTuple

from siipipe.streets.names.parsing import Name, Word
from siipipe.streets.names.typos import Typo, typo_between
from siipipe.streets.names.words import StreetWords


class Fit(NamedTuple):
    score: int
    reason: str
    # Not sure itself, but it has every word of the address, so no shortened name is sure either.
    is_rival: bool = False

    @property
    def is_sure(self) -> bool:
        return self.score >= SURE_SCORE


SURE_SCORE = 80
# A sure fit loses to another only by more than this.
TIE_SCORE = 3

SAME = Fit(100, "same name")
SAME_WORDS = Fit(96, "same words")
OTHER_ARTICLES = Fit(92, "same words but for articles")
ABBREVIATED = Fit(91, "abbreviated")
SHORTER = Fit(90, "first name, title or date left out")
LONGER = Fit(86, "first name or title added")
MISSPELT = Fit(82, "one letter differs")
OTHER_TYPE = Fit(70, "another type of street")
OTHER_DIRECTION = Fit(70, "another compass direction")
SIMILAR = Fit(65, "a similar spelling")
PARTIAL = Fit(60, "part of the name")
RIVAL = PARTIAL._replace(is_rival=True)
CONFLICT = Fit(40, "some words differ")

# The shortest word in which each typo is trusted when no other word confirms the name.
_LONE_TYPO_LETTERS = {Typo.SPELLING: 6, Typo.KEY: 8, Typo.LETTER: 9}
_EDGE_TYPO_LETTERS = 7


class _Pairing(NamedTuple):
    written: tuple[Word, ...]
    official: tuple[Word, ...]
    pairs: dict[int, int]  # position in `written` → position in `official`
    whole: list[Word]  # official words that are written in full
    typos: list[tuple[Word, Word, Typo]]


def fit(
    written: Name, official: Name, known_words: Container[str], words: StreetWords
) -> Fit | None:
    """None if the names have nothing in common. `known_words` are all those of the register."""
    pairing = _pair(written.words, official.words)
    if not pairing.typos and not any(is_distinctive(word) for word in pairing.whole):
        is_complete = len(pairing.pairs) == len(written.words)
        if not (pairing.whole and is_complete):
            return None
    result = _fit_words(pairing, words.surnames_alone)
    if result is SHORTER and not official.type and not _is_personal(official.words[0]):
        result = RIVAL  # the word left out may be a street type that is not listed
    if pairing.typos and not result.is_sure and not pairing.whole:
        return None
    if pairing.typos and result.is_sure:
        result = MISSPELT if _is_mistake(pairing, result, known_words) else SIMILAR
    if written.type != official.type and (words.type_required or (written.type and official.type)):
        return OTHER_TYPE if result.is_sure else None
    if written.compass != official.compass:
        return OTHER_DIRECTION if result.is_sure else None
    if result is CONFLICT and not _shares_last_word(pairing):
        return None
    return result


def _pair(written: tuple[Word, ...], official: tuple[Word, ...]) -> _Pairing:
    pairing = _Pairing(written, official, {}, [], [])
    free = dict(enumerate(official))
    for position, word in enumerate(written):
        for at, other in free.items():
            if word.text == other.text:
                pairing.pairs[position] = at
                if len(word.text) > 1 or not word.is_short:
                    pairing.whole.append(other)
                del free[at]
                break
    for position, word in enumerate(written):
        if position not in pairing.pairs:
            _pair_loosely(pairing, position, word, free)
    return pairing


def _pair_loosely(pairing: _Pairing, position: int, word: Word, free: dict[int, Word]) -> None:
    for at, other in free.items():
        if typo := typo_between(word.text, other.text):
            pairing.typos.append((word, other, typo))
        if typo or _abbreviates(word, other) or _abbreviates(other, word):
            pairing.pairs[position] = at
            del free[at]
            return


def _abbreviates(short: Word, full: Word) -> bool:
    return short.is_short and full.text.startswith(short.text)


def _fit_words(pairing: _Pairing, surnames_alone: bool) -> Fit:
    written, official, pairs = pairing.written, pairing.official, pairing.pairs
    added = [position for position in range(len(written)) if position not in pairs]
    left_out = [at for at in range(len(official)) if at not in pairs.values()]
    if _surname_is_initial(pairing):
        return CONFLICT
    if added and left_out:
        # A title contradicts nothing in a full name, but DON MILANI is not FULVIO MILANI.
        spare = _is_title_or_year if len(pairs) > 1 else _is_year
        added = [position for position in added if not spare(written[position])]
        left_out = [at for at in left_out if not spare(official[at])]
        if added and left_out:
            return CONFLICT
        if not added and not left_out:
            return LONGER
    if left_out:
        if (
            _may_leave_out(pairing, left_out)
            if surnames_alone
            else _are_forenames(official, left_out, written)
        ):
            return SHORTER
        articles = (written[at].particle in ("", official[pairs[at]].particle) for at in pairs)
        return RIVAL if all(articles) else PARTIAL
    if added:
        may_add = _may_add(pairing, added) if surnames_alone else _may_add_forenames(pairing, added)
        return LONGER if may_add else PARTIAL
    if len(pairing.whole) + len(pairing.typos) < len(written):
        return ABBREVIATED
    same_particles = [word.particle for word in written if word.particle] == [
        word.particle for word in official if word.particle
    ]
    return SAME_WORDS if same_particles else OTHER_ARTICLES


def _surname_is_initial(pairing: _Pairing) -> bool:
    """`VIA G. ROSA` is not `VIA ROSA GOVONA`, but `VIA M. ROSSI` is `VIA ROSSI MARIO`."""
    last = pairing.official[-1]
    return "first_names" not in last.kinds and any(
        at == len(pairing.official) - 1
        and len(pairing.written[position].text) == 1 < len(last.text)
        for position, at in pairing.pairs.items()
    )


def _are_forenames(name: tuple[Word, ...], extra: list[int], other: tuple[Word, ...]) -> bool:
    """Whether the extra words are years, or known first names and titles before a surname."""
    missing = [at for at in extra if not _is_year(name[at])]
    if not missing:
        return True
    if missing[-1] == len(name) - 1 or not all(_is_personal(name[at]) for at in missing):
        return False
    first = next(word for at, word in enumerate(name) if at not in extra)
    if "saints" in first.kinds or not any(map(is_distinctive, other)):
        return False
    # RUE DE LYON is not RUE GUSTAVE LYON.
    return len(other) > 1 or first.particle == other[0].particle


def _may_add_forenames(pairing: _Pairing, added: list[int]) -> bool:
    """RUE JULIEN LACROIX is more often missing from a register than listed as RUE LACROIX."""
    written, official = pairing.written, pairing.official
    is_slight = all(written[at].is_short or _is_year(written[at]) for at in added)
    return (is_slight or len(official) > 1) and _are_forenames(written, added, official)


def _may_leave_out(pairing: _Pairing, left_out: list[int]) -> bool:
    official = pairing.official
    missing = [at for at in left_out if not _is_year(official[at])]
    if not missing:
        return True
    if missing == [len(official) - 1] and _is_sovereign(official):
        return True
    if any(_is_essential(official[at]) for at in missing):
        return False
    kept = sorted(pairing.pairs.values())
    # The article may be part of a surname that comes first: DE AMICIS EDMONDO.
    if official[0].particle and (kept[0] or official[0].particle != pairing.written[0].particle):
        return False
    if missing[-1] > kept[-1]:
        return missing[0] > kept[-1] and _may_end_early(pairing, kept)
    if kept[0] == 0:
        return "saints" not in official[0].kinds
    return _may_start_late(pairing, kept[0])


def _may_start_late(pairing: _Pairing, start: int) -> bool:
    """Whether the words before `start` are first names and titles."""
    official, first = pairing.official, pairing.official[start]
    if "saints" in first.kinds or "places" in first.kinds or first.text.isdigit():
        return False
    if (_is_place_word(first) or _is_personal(first)) and not _is_personal(official[0]):
        return False
    # VIA DEI MARTELLI is not VIA DIEGO MARTELLI, nor VIA MILANO VIA PIETRO DA MILANO.
    particle = next(pairing.written[p].particle for p, at in pairing.pairs.items() if at == start)
    if any(word.particle not in ("", "E") for word in official[:start]):
        return False
    if particle == first.particle:
        return not particle or _is_personal(official[0])
    return particle == official[0].text[0] + first.particle  # an initial without its dot


def _may_end_early(pairing: _Pairing, kept: list[int]) -> bool:
    """Whether the words after those kept are a first name, a second surname or a birthplace."""
    official = pairing.official
    start, ending = official[: kept[-1] + 1], official[kept[-1] + 1 :]
    if len(start) == 1 and "famous_first_names" in start[0].kinds:
        return True
    if all(_is_personal(word) or _is_essential(word) for word in pairing.whole):
        return False
    if all(_is_personal(word) and not word.particle for word in ending):
        return True
    if len(kept) > 1 and kept[0] == 0 and "first_names" in start[0].kinds:
        return True
    return len(start) == 1 and ending[0].particle == "DA"


def _may_add(pairing: _Pairing, added: list[int]) -> bool:
    written, kept = pairing.written, sorted(pairing.pairs)
    extra = [position for position in added if not _is_year(written[position])]
    if not extra:
        return True
    first = pairing.official[0]
    if "places" in first.kinds or any(map(_is_essential, [first, *(written[p] for p in extra)])):
        return False
    if written[0].particle or first.particle != written[kept[0]].particle:
        return False
    if all(_is_personal(word) for word in pairing.official):
        return all("titles" in written[position].kinds for position in extra)
    if kept[0] < extra[0] and extra[-1] < kept[-1]:
        return not written[kept[0]].is_short
    return all(_is_personal(written[position]) for position in extra)


def _is_mistake(pairing: _Pairing, otherwise: Fit, known_words: Container[str]) -> bool:
    """Whether the one word that differs is a mistake rather than another name."""
    if len(pairing.typos) > 1 or otherwise is LONGER:
        return False
    written, official, typo = pairing.typos[0]
    if "first_names" in written.kinds & official.kinds:
        return False
    letters = max(len(written.text), len(official.text))
    if any(not _is_place_word(word) for word in pairing.whole):
        if typo is Typo.EDGE and letters < _EDGE_TYPO_LETTERS:
            return False
        in_first_name = (
            _shares_last_word(pairing) and "first_names" in written.kinds | official.kinds
        )
        return written.text not in known_words or typo is Typo.SPELLING or in_first_name
    if written.text in known_words or "places" in written.kinds or typo is Typo.EDGE:
        return False
    if otherwise in (SHORTER, OTHER_ARTICLES):
        letters -= 2  # with two differences, more letters must agree
    return letters >= _LONE_TYPO_LETTERS[typo]


def _is_sovereign(words: tuple[Word, ...]) -> bool:
    """A name known without its number: VITTORIO EMANUELE II, but not LEONE X."""
    *names, number = words
    is_known = len(names) > 1 or all("famous_first_names" in word.kinds for word in names)
    return number.text.isdigit() and is_known and all("first_names" in w.kinds for w in names)


def _shares_last_word(pairing: _Pairing) -> bool:
    return pairing.official[-1] in pairing.whole


def is_distinctive(word: Word) -> bool:
    """Whether the word tells streets apart, as first names and titles do not."""
    return not _is_personal(word) and "saints" not in word.kinds


def _is_personal(word: Word) -> bool:
    return word.is_short or "first_names" in word.kinds or "titles" in word.kinds


def _is_place_word(word: Word) -> bool:
    return "place_words" in word.kinds or "saints" in word.kinds


def _is_essential(word: Word) -> bool:
    return _is_place_word(word) or word.text.isdigit() or word.text == "S"


def _is_title_or_year(word: Word) -> bool:
    return "titles" in word.kinds or _is_year(word)


def _is_year(word: Word) -> bool:
    return len(word.text) == 4 and word.text.isdigit()
