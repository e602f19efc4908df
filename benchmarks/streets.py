"""Street matching: accuracy on the labelled files in ../shared, and speed on invented ones."""

import csv
import random
import time
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from rapidfuzz import fuzz, process

from siipipe.languages.language import DEFAULT_LANGUAGES, Language
from siipipe.sql import connect
from siipipe.streets.decisions import Decisions
from siipipe.streets.linking import ADDRESS_COLUMNS, link_addresses
from siipipe.streets.names.words import street_words
from siipipe.streets.register import RegisterRow, street_languages
from siipipe.table import table_of_rows

SHARED = Path(__file__).resolve().parents[2] / "shared"
CITIES = {
    "Barcelona": "ca_barcelona",
    "Berlin": "de_berlin",
    "Madrid": "es_madrid",
    "Paris": "fr_paris",
    "San Francisco": "en_sanfrancisco",
}
FOLDS = 10
SAMPLE = 40
ITALIAN = street_words(DEFAULT_LANGUAGES)
FIRST_NAMES = ITALIAN.lists["first_names"]

Record = tuple[str, float | None, float | None]
# From a register, the records, and the street that siipipe's parser finds in each, to their codes.
Method = Callable[[list[RegisterRow], list[Record], list[str]], list[str | None]]


def timed_link(
    register: list[RegisterRow] | None,
    records: list[Record],
    column: str = "street_code",
    languages: tuple[Language, ...] = (),
) -> tuple[float, list]:
    with connect() as con:
        rows = ((at, address, None, lon, lat) for at, (address, lon, lat) in enumerate(records))
        addresses = table_of_rows(con, ADDRESS_COLUMNS, rows)
        start = time.perf_counter()
        table = link_addresses(addresses, register, None, Decisions(), languages=languages)
        seconds = time.perf_counter() - start
        links = con.execute(f"SELECT {column} FROM {table} ORDER BY ordinal").fetchall()
    return seconds, [value for (value,) in links]


def streets_of(register: list[RegisterRow], records: list[Record]) -> list[str]:
    """The other methods are given each address without its number and directions."""
    languages = street_languages(register)
    return timed_link(None, records, "coalesce(street, '')", languages)[1]


def siipipe(register: list[RegisterRow], records: list[Record], _: list[str]) -> list[str | None]:
    return timed_link(register, records)[1]


def exact(register: list[RegisterRow], _: list[Record], streets: list[str]) -> list[str | None]:
    codes = {row.name.upper(): row.code for row in register}
    return [codes.get(street) for street in streets]


def fuzzy(scorer: Callable[..., float], cutoff: int) -> Method:
    def method(register: list[RegisterRow], _: list[Record], streets: list[str]) -> list:
        names = [row.name.upper() for row in register]

        @cache
        def best(street: str) -> str | None:
            found = process.extractOne(street, names, scorer=scorer, score_cutoff=cutoff)
            return found and register[found[2]].code

        return [best(street) for street in streets]

    return method


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def labelled(city: str) -> tuple[list[RegisterRow], list[Record], list[str]]:
    if city == "Florence":
        streets = read_csv(SHARED / "corpus/streets/firenze_register.csv")
        pairs = [(row["COD_TOP"], row["EXT_NAME"]) for row in streets]
        rows = read_csv(SHARED / "corpus/streets/firenze_addresses.csv")
        records = [(row["address"], float(row["lon"]), float(row["lat"])) for row in rows]
    else:
        folder = SHARED / "addresses" / CITIES[city]
        pairs = [(row["code"], row["name"]) for row in read_csv(folder / "register.csv")]
        rows = read_csv(folder / "addresses.csv")
        records = [(row["address"], None, None) for row in rows]
    register = [RegisterRow(code, name, None, None, None, None) for code, name in pairs]
    return register, records, [row["expected_code"] for row in rows]


def precision_and_recall(method: Method, city: str) -> tuple[float, float]:
    """Each tenth of the register is removed in turn, so every street is missing once."""
    register, records, labels = labelled(city)
    streets = streets_of(register, records)
    right = links = wanted = 0
    for fold in range(FOLDS):
        kept = [row for row in register if zlib.crc32(row.code.encode()) % FOLDS != fold]
        codes, found = {row.code for row in kept}, method(kept, records, streets)
        right += sum(code == label for code, label in zip(found, labels, strict=True))
        links += sum(code is not None for code in found)
        wanted += sum(label in codes for label in labels)
    return right / links, right / wanted


def accuracy() -> None:
    methods = {
        "siipipe": siipipe,
        "exact lookup": exact,
        "rapidfuzz": fuzzy(fuzz.token_sort_ratio, 90),
    }
    print(f"| City | {' | '.join(f'{name} precision | recall' for name in methods)} |")
    print("|---" * 7 + "|")
    for city in ["Florence", *CITIES]:
        shares = [
            share for method in methods.values() for share in precision_and_recall(method, city)
        ]
        print(f"| {city} | {' | '.join(f'{share:.2%}' for share in shares)} |", flush=True)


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
        sample = [street.upper() for street, _ in streets[:SAMPLE]]
        start = time.perf_counter()
        fuzzy(fuzz.WRatio, 0)(register, [], sample)
        rival = (time.perf_counter() - start) / SAMPLE * distinct
        print(
            f"| {count:,} | {distinct:,} | {size:,} | {seconds:.3f} s | {len(linked) / count:.1%}"
            f" | {linked.count(False)} | {rival:.1f} s | {rival / seconds:.0f}× |"
        )
    print(f"\n`extractOne` is timed on {SAMPLE} spellings, and charged once for each spelling.")


if __name__ == "__main__":
    if SHARED.is_dir():
        accuracy()
        print()
    speed()
