import random

from siipipe import sql
from siipipe.records.merged import fewest_files, merge_if_many
from siipipe.records.stored import latest_sql
from siipipe.table import table_of_rows


def write_version(con, path, chance):
    """Gives its rows."""
    keys = map(str, chance.sample(range(12), chance.randint(0, 4)))
    rows = [(key, chance.choice(["added", "modified", "removed"]), path.stem) for key in keys]
    table = table_of_rows(con, dict.fromkeys(["key", "change", "version"], "VARCHAR"), rows)
    con.execute(f"COPY {table} TO {sql.literal(path)} {sql.PARQUET}")
    return rows


def test_merged_files_give_the_same_records_now_and_in_the_past(tmp_path):
    chance, folder, changes, states = random.Random(0), tmp_path / "merged", [], [{}]
    with sql.connect() as con:

        def state(paths):
            return sorted(con.execute(latest_sql(paths)).fetchall())

        for number in range(25):
            changes.append(tmp_path / f"{number:02}.parquet")
            states.append(states[-1] | {r[0]: r for r in write_version(con, changes[-1], chance)})
            needed = merge_if_many(con, changes, folder)
            assert len(needed) <= 8 and state(needed) == sorted(states[-1].values())
        for count in (3, 17, 22):
            assert state(fewest_files(changes[:count], folder)) == sorted(states[count].values())
    assert len(list(folder.iterdir())) == 2


def test_a_merged_file_is_not_used_once_it_or_its_sources_have_changed(tmp_path):
    changes, folder = [tmp_path / f"{n}.parquet" for n in range(9)], tmp_path / "merged"
    with sql.connect() as con:
        for number, path in enumerate(changes):
            write_version(con, path, random.Random(number))
        for damaged in (lambda merged: merged, lambda _: changes[4]):
            merged = merge_if_many(con, changes, folder)[1]
            assert fewest_files(changes, folder) == [changes[0], merged]
            damaged(merged).write_bytes(b"damaged")
            assert fewest_files(changes, folder) == changes
