"""How well the name in an address fits one name of the register.

Words are paired first. What is left over on either side then decides: a first name may be missing,
but two different first names are two people.
"""

from collections.abc import Container
from typing import NamedTuple

from siipipe.streets.names.pairing import (
    Pairing,
    is_distinctive,
    is_personal,
    is_place_word,
    is_title_or_year,
    is_year,
    pair_words,
)
from siipipe.streets.names.parsing import Name
from siipipe.streets.names.shortening import (
    are_forenames,
    may_add,
    may_add_forenames,
    may_leave_out,
)
from siipipe.streets.names.typos import Typo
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


def fit(
    written: Name, official: Name, known_words: Container[str], words: StreetWords
) -> Fit | None:
    """None if the names have nothing in common. `known_words` are all those of the register."""
    pairing = pair_words(written.words, official.words)
    if not pairing.typos and not any(is_distinctive(word) for word in pairing.whole):
        is_complete = len(pairing.pairs) == len(written.words)
        if not (pairing.whole and is_complete):
            return None
    result = _fit_words(pairing, words.surnames_alone)
    if result is SHORTER and not official.type and not is_personal(official.words[0]):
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


def _fit_words(pairing: Pairing, surnames_alone: bool) -> Fit:
    written, official, pairs = pairing.written, pairing.official, pairing.pairs
    added = [position for position in range(len(written)) if position not in pairs]
    left_out = [at for at in range(len(official)) if at not in pairs.values()]
    if _surname_is_initial(pairing):
        return CONFLICT
    if added and left_out:
        # A title contradicts nothing in a full name, but DON MILANI is not FULVIO MILANI.
        spare = is_title_or_year if len(pairs) > 1 else is_year
        added = [position for position in added if not spare(written[position])]
        left_out = [at for at in left_out if not spare(official[at])]
        if added and left_out:
            return CONFLICT
        if not added and not left_out:
            return LONGER
    if left_out:
        if (
            may_leave_out(pairing, left_out)
            if surnames_alone
            else are_forenames(official, left_out, written)
        ):
            return SHORTER
        articles = (written[at].particle in ("", official[pairs[at]].particle) for at in pairs)
        return RIVAL if all(articles) else PARTIAL
    if added:
        is_allowed = may_add if surnames_alone else may_add_forenames
        return LONGER if is_allowed(pairing, added) else PARTIAL
    if len(pairing.whole) + len(pairing.typos) < len(written):
        return ABBREVIATED
    same_particles = [word.particle for word in written if word.particle] == [
        word.particle for word in official if word.particle
    ]
    return SAME_WORDS if same_particles else OTHER_ARTICLES


def _surname_is_initial(pairing: Pairing) -> bool:
    """`VIA G. ROSA` is not `VIA ROSA GOVONA`, but `VIA M. ROSSI` is `VIA ROSSI MARIO`."""
    last = pairing.official[-1]
    return "first_names" not in last.kinds and any(
        at == len(pairing.official) - 1
        and len(pairing.written[position].text) == 1 < len(last.text)
        for position, at in pairing.pairs.items()
    )


def _is_mistake(pairing: Pairing, otherwise: Fit, known_words: Container[str]) -> bool:
    """Whether the one word that differs is a mistake rather than another name."""
    if len(pairing.typos) > 1 or otherwise is LONGER:
        return False
    written, official, typo = pairing.typos[0]
    if "first_names" in written.kinds & official.kinds:
        return False
    letters = max(len(written.text), len(official.text))
    if any(not is_place_word(word) for word in pairing.whole):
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


def _shares_last_word(pairing: Pairing) -> bool:
    return pairing.official[-1] in pairing.whole
