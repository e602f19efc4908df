"""Which records are in the register's town.

Every town has a VIA ROMA, so one name proves nothing. Where town names cannot be compared, the
evidence is how many of a group's distinct streets the register knows: most at home, few elsewhere.
"""

import re
from collections import Counter
from functools import cache
from itertools import combinations
from math import log
from typing import NamedTuple

from siipipe.streets.names.words import StreetWords, fold
from siipipe.table import Table

# The shares of streets that a register is expected to know in its own town, and in another.
_SHARE_AT_HOME = 0.8
_SHARE_ELSEWHERE = 0.25
# Odds needed to call a group at home, and to call elsewhere one that is presumed at home.
_ODDS_FOR_HOME = 20
_ODDS_FOR_ELSEWHERE = 1000
_MAX_SHARE_ELSEWHERE = 0.35
# A field holds towns if known ones, among its commonest values, fill this share of it.
_COMMONEST = 20
_MIN_TOWNS_SHARE = 0.15
_SAMPLE_ROWS = 1000

_TOWN_CODE = re.compile(r"[A-Z]?\d+")


class Evidence(NamedTuple):
    known: int
    streets: int

    @classmethod
    def of(cls, known: int, streets: int, register_size: int) -> "Evidence":
        """A register of ten streets cannot be expected to know more than ten."""
        return cls(known, max(known, min(streets, register_size)))

    @property
    def log_odds(self) -> float:
        for_home = log(_SHARE_AT_HOME / _SHARE_ELSEWHERE)
        against = log((1 - _SHARE_ELSEWHERE) / (1 - _SHARE_AT_HOME))
        return self.known * for_home - (self.streets - self.known) * against

    def shows_home(self, groups: int) -> bool:
        """Among many groups, one will look like home by chance, so more is asked of each."""
        return self.log_odds >= log(_ODDS_FOR_HOME * groups)

    def shows_elsewhere(self) -> bool:
        is_few = self.known < self.streets * _MAX_SHARE_ELSEWHERE
        return is_few and self.log_odds <= -log(_ODDS_FOR_ELSEWHERE)


def town_key(town: str | None, words: StreetWords) -> str:
    """Equal for `Firenze`, `50100 FIRENZE (FI)` and `Comune di Firenze`. Empty for no town."""
    text = fold(town or "").strip()
    if is_town_code(text):
        return text.lstrip("0")
    text = re.split(r"(?<=\w)\s*[(,]|(?<=[A-Z])\s+-\s", text)[0]
    fillers = words.particles | words.lists["town_prefixes"] | words.lists["town_endings"]
    parts = [part for part in re.findall(r"[^\W\d_]+", text) if part not in fillers]
    if len(parts) > 1 and len(parts[-1]) == 2:
        parts.pop()  # the province
    parts = list(dict.fromkeys(parts))  # a province may have its town's name
    return "".join("SAN" if part == "S" else words.spellings.get(part, part) for part in parts)


@cache
def towns_mentioned(file_name: str, words: StreetWords) -> set[str]:
    """The keys of the towns that a name such as `stradario_reggio_emilia` may hold."""
    parts = re.findall(r"[^\W\d_]+", file_name)
    runs = (parts[start:end] for start, end in combinations(range(len(parts) + 1), 2))
    return {town_key(" ".join(run), words) for run in runs} - {""}


def is_town_code(town: str) -> bool:
    return bool(_TOWN_CODE.fullmatch(town))


def can_compare(town: str, other: str) -> bool:
    """Whether two keys are both names, both cadastral codes or both ISTAT codes."""
    kinds = [(is_town_code(key), key.isdigit()) for key in (town, other)]
    return bool(town and other) and kinds[0] == kinds[1]


def town_column(rows: Table, home: str | None, words: StreetWords) -> str | None:
    """The field that holds towns, by its values: the register's town, or else well-known ones.

    Of a town's field and a province's, the town's has more different values.
    """
    home_key = town_key(home, words)
    known = {town_key(town, words) for town in words.lists["places"]} | {home_key}
    values = f"[{', '.join(rows.fields.values())}]::VARCHAR[]"
    step = rows.count() // _SAMPLE_ROWS + 1
    sample = rows.con.execute(f"SELECT {values} FROM {rows} WHERE ordinal % {step} = 0").fetchall()
    found = []
    for at, label in enumerate(rows.fields):
        counts = Counter(row[at] for (row,) in sample if row[at])
        towns: Counter[str] = Counter()
        for value, count in counts.most_common(_COMMONEST):
            if (key := town_key(value[:100], words)) and key in known:
                towns[key] += count
        has_several = len(counts) > 1 and home_key in towns if home_key else len(towns) >= 3
        if has_several and towns.total() >= max(3, counts.total() * _MIN_TOWNS_SHARE):
            found.append((len(counts), label))
    return max(found)[1] if found else None
