"""Street matching: accuracy on the labelled files in ../shared, and speed on invented ones."""

import csv
import random
import time
import zlib
from collections.abc import Callable
from functools import cache
from itertools import compress, takewhile
from pathlib import Path

from rapidfuzz import fuzz, process

from siipipe.languages.language import DEFAULT_LANGUAGES
from siipipe.sql import connect
from siipipe.streets.addresses import LeadParser
from siipipe.streets.decisions import Decisions
from siipipe.streets.linking import ADDRESS_COLUMNS, link_addresses
from siipipe.streets.register import RegisterRow
from siipipe.streets.words import street_words
from siipipe.table import table_of_rows

STREETS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "streets"
SEEDS = range(10)
SAMPLE = 40
ITALIAN = street_words(DEFAULT_LANGUAGES)
FIRST_NAMES = ITALIAN.lists["first_names"]
parse_lead = LeadParser(ITALIAN).parse

Record = tuple[str, float | None, float | None]
Method = Callable[[list[RegisterRow], list[Record]], list[str | None]]


def timed_link(register: list[RegisterRow] | None, records: list[Record]) -> tuple[float, list]:
    with connect() as con:
        rows = ((at, address, None, lon, lat) for at, (address, lon, lat) in enumerate(records))
        addresses = table_of_rows(con, ADDRESS_COLUMNS, rows)
        start = time.perf_counter()
        table = link_addresses(addresses, register, None, Decisions())
        seconds = time.perf_counter() - start
        links = con.execute(f"SELECT street_code FROM {table} ORDER BY ordinal").fetchall()
    return seconds, [code for (code,) in links]


def siipipe(register: list[RegisterRow], records: list[Record]) -> list[str | None]:
    return timed_link(register, records)[1]


def street_of(address: str) -> str:
    """The rivals are given the address without its number and directions."""
    return parse_lead("".join(takewhile(lambda c: not c.isdigit(), address.upper()))).street


def exact(register: list[RegisterRow], records: list[Record]) -> list[str | None]:
    codes = {row.name: row.code for row in register}
    return [codes.get(street_of(address)) for address, *_ in records]


def fuzzy(scorer: Callable[..., float], cutoff: int) -> Method:
    def method(register: list[RegisterRow], records: list[Record]) -> list[str | None]:
        names = [row.name for row in register]

        @cache
        def best(street: str) -> str | None:
            found = process.extractOne(street, names, scorer=scorer, score_cutoff=cutoff)
            return found and register[found[2]].code

        return [best(street_of(address)) for address, *_ in records]

    return method


def precision_and_recall(pairs: list[tuple[str | None, str | None]]) -> str:
    right = sum(found == expected for found, expected in pairs if found)
    links, wanted = (sum(code is not None for code in side) for side in zip(*pairs, strict=True))
    return f"{right / links:.2%} / {right / wanted:.2%}"


def read_csv(name: str) -> list[dict[str, str]]:
    with (STREETS / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def accuracy() -> None:
    register = [
        RegisterRow(row["COD_TOP"], row["EXT_NAME"], None, None, None, None)
        for row in read_csv("firenze_register.csv")
    ]
    rows = read_csv("firenze_addresses.csv")
    records = [(row["address"], float(row["lon"]), float(row["lat"])) for row in rows]
    labels = [row["expected_code"] or None for row in rows]
    # A third of the streets, kept aside during tuning.
    aside = [zlib.crc32((r["expected_code"] or r["address"]).encode()) % 3 == 0 for r in rows]
    methods = {
        "siipipe": siipipe,
        "exact lookup": exact,
        "rapidfuzz `extractOne`, its defaults": fuzzy(fuzz.WRatio, 0),
        "rapidfuzz `token_sort_ratio` of 90 or more": fuzzy(fuzz.token_sort_ratio, 90),
    }
    print(f"| Precision / recall | All {len(rows)} | Kept aside ({sum(aside)}) | A tenth removed |")
    print("|---|---|---|---|")
    for name, method in methods.items():
        pairs = list(zip(method(register, records), labels, strict=True))
        thinned = []
        for seed in SEEDS:
            kept = random.Random(seed).sample(register, len(register) * 9 // 10)
            codes = {row.code for row in kept}
            expected = [label if label in codes else None for label in labels]
            thinned += zip(method(kept, records), expected, strict=True)
        cells = map(precision_and_recall, (pairs, list(compress(pairs, aside)), thinned))
        print(f"| {name} | {' | '.join(cells)} |")


def invented_register(size: int, rng: random.Random) -> list[RegisterRow]:
    """About three streets share each surname."""
    syllables = [consonant + vowel for consonant in "BCDFGLMNPRSTVZ" for vowel in "AEIOU"]
    endings = ["NI", "LLI", "TTI", "RDI", "SCHI"]
    surnames = [
        "".join(rng.choices(syllables, k=3)) + rng.choice(endings) for _ in range(size // 3)
    ]
    first_names, names = sorted(FIRST_NAMES), set()
    while len(names) < size:
        kind = rng.choice(["VIA", "VIA", "VIA", "VIALE", "PIAZZA"])
        names.add(f"{kind} {rng.choice(first_names)} {rng.choice(surnames)}")
    return [
        RegisterRow(f"S{n}", name, None, None, None, None) for n, name in enumerate(sorted(names))
    ]


def respelt(name: str, rng: random.Random) -> str:
    kind, first, surname = name.title().split()
    return rng.choice(
        [
            f"{kind} {first} {surname}",
            f"{kind} {first} {surname}",
            f"{kind} {first[0]}. {surname}",
            f"{kind} {surname} {first}",
            f"{kind} {first} {surname[:3]}{surname[4:]}",
        ]
    )


def speed() -> None:
    print("| Addresses | Spellings | Register | siipipe | Linked | Wrong | `extractOne` | Ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for count, distinct, size in (
        (113, 100, 1700),
        (100_000, 2000, 2000),
        (100_000, 20_000, 100_000),
    ):
        rng = random.Random(size)
        register = invented_register(size, rng)
        streets = [(respelt(row.name, rng), row.code) for row in rng.sample(register, distinct)]
        chosen = [streets[n % distinct] for n in range(count)]
        records = [
            (
                f"{street} {rng.randrange(1, 200)}{rng.choice(['', '', '/A', 'R'])}",
                11.2 + rng.random() / 10,
                43.7 + rng.random() / 10,
            )
            for street, _ in chosen
        ]
        seconds, codes = timed_link(register, records)
        linked = [found == code for found, (_, code) in zip(codes, chosen, strict=True) if found]
        assert len(linked) > 0.9 * count and sum(linked) > 0.995 * len(linked)
        start = time.perf_counter()
        fuzzy(fuzz.WRatio, 0)(register, records[:SAMPLE])
        rival = (time.perf_counter() - start) / SAMPLE * distinct
        print(
            f"| {count:,} | {distinct:,} | {size:,} | {seconds:.3f} s | {len(linked) / count:.1%}"
            f" | {linked.count(False)} | {rival:.1f} s | {rival / seconds:.0f}× |"
        )
    print(f"\n`extractOne` is timed on {SAMPLE} spellings, and charged once for each spelling.")


if __name__ == "__main__":
    if STREETS.is_dir():
        accuracy()
        print()
    speed()
