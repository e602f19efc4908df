"""The DuckDB route for tidy files gives what the row-by-row route gives."""

import random

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.sources import delimited
from siipipe.sources.contract import SOURCE_TABLE, ReadOptions
from siipipe.sources.reading import read_records

TIDY = ["7", "Città", "", " a ", "\xa0b\u3000", '"x, y"', '"say ""hi"""', '""', 'Bar "Sport"', "#1"]
UNTIDY = [
    "a\0b",
    "\x1a",
    "\ufeffa",
    ' "a"',
    '  "a,b"',
    '"a" ',
    '"a "b" c"',
    '"a\nb"',
    '"a\rb"',
    "a,b",
    "\n",
    '"a',
    "\\",
    "a\rb",
]


def outcome(con, path):
    try:
        reading = read_records(con, [path], ReadOptions())
    except SiipipeError as error:
        return str(error)
    return reading, con.execute(f"FROM {SOURCE_TABLE} ORDER BY ordinal").fetchall()


def test_both_routes_agree(tmp_path, monkeypatch):
    chance, path, fast = random.Random(1), tmp_path / "t.csv", delimited.store_tidy_rows
    taken = []

    def recorded(*arguments):
        taken.append(fast(*arguments))
        return taken[-1]

    with sql.connect() as con:
        for _ in range(150):
            width, end = chance.randint(1, 3), chance.choice(["\n", "\r\n", "\r"])
            rows = [["code", "name", "note"][:width]] + [
                [chance.choice(UNTIDY if chance.random() < 0.1 else TIDY) for _ in range(width)]
                for _ in range(chance.randint(0, 4))
            ]
            title = chance.choice(["", "", "\ufeff", f"Chargers{end}{end}", f'"A{end}title"{end}'])
            text = title + end.join(map(",".join, rows)) + chance.choice(["", end, end * 2])
            path.write_bytes(text.encode())
            monkeypatch.setattr(delimited, "store_tidy_rows", recorded)
            found = outcome(con, path)
            monkeypatch.setattr(delimited, "store_tidy_rows", lambda *_: False)
            assert found == outcome(con, path), repr(text)
    assert sum(taken) > 30
