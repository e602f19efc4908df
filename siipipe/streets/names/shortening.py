"""Which words an address may leave out of a street's name, or add to it.

`may_leave_out` and `may_add` are for languages in which a surname often stands alone. The other two
public functions are for the rest.
"""

from siipipe.streets.names.pairing import (
    Pairing,
    is_distinctive,
    is_essential,
    is_personal,
    is_place_word,
    is_year,
)
from siipipe.streets.names.parsing import Word


def may_leave_out(pairing: Pairing, left_out: list[int]) -> bool:
    official = pairing.official
    missing = [at for at in left_out if not is_year(official[at])]
    if not missing:
        return True
    if missing == [len(official) - 1] and _is_sovereign(official):
        return True
    if any(is_essential(official[at]) for at in missing):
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


def _may_start_late(pairing: Pairing, start: int) -> bool:
    """Whether the words before `start` are first names and titles."""
    official, first = pairing.official, pairing.official[start]
    if "saints" in first.kinds or "places" in first.kinds or first.text.isdigit():
        return False
    if (is_place_word(first) or is_personal(first)) and not is_personal(official[0]):
        return False
    # VIA DEI MARTELLI is not VIA DIEGO MARTELLI, nor VIA MILANO VIA PIETRO DA MILANO.
    particle = next(pairing.written[p].particle for p, at in pairing.pairs.items() if at == start)
    if any(word.particle not in ("", "E") for word in official[:start]):
        return False
    if particle == first.particle:
        return not particle or is_personal(official[0])
    return particle == official[0].text[0] + first.particle  # an initial without its dot


def _may_end_early(pairing: Pairing, kept: list[int]) -> bool:
    """Whether the words after those kept are a first name, a second surname or a birthplace."""
    official = pairing.official
    start, ending = official[: kept[-1] + 1], official[kept[-1] + 1 :]
    if len(start) == 1 and "famous_first_names" in start[0].kinds:
        return True
    if all(is_personal(word) or is_essential(word) for word in pairing.whole):
        return False
    if all(is_personal(word) and not word.particle for word in ending):
        return True
    if len(kept) > 1 and kept[0] == 0 and "first_names" in start[0].kinds:
        return True
    return len(start) == 1 and ending[0].particle == "DA"


def may_add(pairing: Pairing, added: list[int]) -> bool:
    written, kept = pairing.written, sorted(pairing.pairs)
    extra = [position for position in added if not is_year(written[position])]
    if not extra:
        return True
    first = pairing.official[0]
    if "places" in first.kinds or any(map(is_essential, [first, *(written[p] for p in extra)])):
        return False
    if written[0].particle or first.particle != written[kept[0]].particle:
        return False
    if all(is_personal(word) for word in pairing.official):
        return all("titles" in written[position].kinds for position in extra)
    if kept[0] < extra[0] and extra[-1] < kept[-1]:
        return not written[kept[0]].is_short
    return all(is_personal(written[position]) for position in extra)


def _is_sovereign(words: tuple[Word, ...]) -> bool:
    """A name known without its number: VITTORIO EMANUELE II, but not LEONE X."""
    *names, number = words
    is_known = len(names) > 1 or all("famous_first_names" in word.kinds for word in names)
    return number.text.isdigit() and is_known and all("first_names" in w.kinds for w in names)


def are_forenames(name: tuple[Word, ...], extra: list[int], other: tuple[Word, ...]) -> bool:
    """Whether the extra words are years, or known first names and titles before a surname."""
    missing = [at for at in extra if not is_year(name[at])]
    if not missing:
        return True
    if missing[-1] == len(name) - 1 or not all(is_personal(name[at]) for at in missing):
        return False
    first = next(word for at, word in enumerate(name) if at not in extra)
    if "saints" in first.kinds or not any(map(is_distinctive, other)):
        return False
    # RUE DE LYON is not RUE GUSTAVE LYON.
    return len(other) > 1 or first.particle == other[0].particle


def may_add_forenames(pairing: Pairing, added: list[int]) -> bool:
    """RUE JULIEN LACROIX is more often missing from a register than listed as RUE LACROIX."""
    written, official = pairing.written, pairing.official
    is_slight = all(written[at].is_short or is_year(written[at]) for at in added)
    return (is_slight or len(official) > 1) and are_forenames(written, added, official)
