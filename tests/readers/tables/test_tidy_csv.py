"""The DuckDB route for tidy files gives what the row-by-row route gives."""

import random

from msgspec.structs import replace

from siipipe import sql
from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.reading import read_records
from siipipe.readers.tables import delimited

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
    return replace(reading, table=reading.labels), con.execute(
        f"FROM {reading.table} ORDER BY ordinal"
    ).fetchall()


def test_both_routes_agree(tmp_path, monkeypatch):
    chance, path, fast = random.Random(1), tmp_path / "t.csv", delimited.read_tidy_rows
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
            monkeypatch.setattr(delimited, "read_tidy_rows", recorded)
            found = outcome(con, path)
            monkeypatch.setattr(delimited, "read_tidy_rows", lambda *_: None)
            assert found == outcome(con, path), repr(text)
    assert sum(map(bool, taken)) > 30
