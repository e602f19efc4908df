"""Real consecutive downloads of London's cycle docks."""

import csv
import io
import json
import random
import re

from tests.city import City, kml
from tests.shared_files import CORPUS, needs_shared

pytestmark = needs_shared
HISTORY = CORPUS / "history/london_cycle_hire"
REPLACE_EACH_OTHER = {"32", "108", "862", "864", "865"}


def docks(city, path):
    records = map(json.loads, city.ok("inspect", path, "--json").out.splitlines())
    return {
        one["fields"]["id"]: one["fields"] | {"lon": one["lon"], "lat": one["lat"]}
        for one in records
    }


def exported(city, *arguments):
    features = city.ok("export", "p", "--format", "geojson", *arguments).json["features"]
    return {
        one["id"]: one["properties"]
        | dict(
            zip(
                ("lon", "lat"),
                (one["geometry"] or {"coordinates": [None] * 2})["coordinates"],
                strict=True,
            )
        )
        for one in features
    }


def test_the_outage_is_held_and_the_next_edition_runs(city):
    before, outage, after = sorted((CORPUS / "history/london_cycle_hire_outage").iterdir())
    city.define(source="docks.kml")
    city.run(before.read_bytes(), source="docks.kml")
    city.write("docks.kml", outage.read_bytes())
    assert "787 of 787" in city.fails("run", "p")
    assert len(city.values("a")) == 787
    assert "787 records: unchanged" in city.run(after.read_bytes(), source="docks.kml").out
    assert city.status()["state"] == "fine"


def test_the_editions_replay_with_the_manifests_changes(city):
    city.define('key = ["id"]')
    city.ok("import", "p", HISTORY)
    manifest = csv.DictReader(io.StringIO((CORPUS / "MANIFEST.tsv").read_text()), delimiter="\t")
    notes = [
        row["notable"] for row in manifest if row["file"].startswith("history/london_cycle_hire/")
    ]
    expected = [
        re.search(r"(\d+) added, (\d+) removed, (\d+) changed", note).groups() for note in notes[1:]
    ]
    versions = city.ok("history", "p", "--json").json
    assert [
        tuple(str(one[kind]) for kind in ("added", "removed", "modified")) for one in versions[1:]
    ] == expected
    for path, version in zip(sorted(HISTORY.iterdir()), versions, strict=True):
        assert version["version"] == path.stem.replace("Z", ".000")
        assert exported(city, "--as-of", version["time"]) == docks(city, path)
    city.ok("verify")


def keys_without_ids(city: City, download: dict) -> dict[str, str]:
    """Run a download with no `id`, and give each dock's inferred key."""
    plain = {id: {k: v for k, v in dock.items() if k != "id"} for id, dock in download.items()}
    city.run(
        kml([dock | {axis: dock[axis] or 0 for axis in ("lon", "lat")} for dock in plain.values()]),
        source="docks.kml",
    )
    by_content = {frozenset(dock.items()): key for key, dock in exported(city).items()}
    return {id: by_content[frozenset(dock.items())] for id, dock in plain.items()}


def test_real_edits_keep_their_keys_without_the_id(city):
    city.define(source="docks.kml")
    owners, last, kept_edits = {}, {}, []
    previous = {}
    for path in sorted(HISTORY.iterdir()):
        download = docks(city, path)
        keys = keys_without_ids(city, download)
        for id, key in keys.items():
            assert owners.setdefault(key, id) == id or {id, owners[key]} <= REPLACE_EACH_OTHER
            if id in previous and previous[id] != download[id]:
                kept_edits.append(key == last[id])
            elif id in last and id not in REPLACE_EACH_OTHER:
                assert key == last[id]
        last, previous = last | keys, download
    assert len(kept_edits) == 19
    assert sum(kept_edits) >= 17


def test_seeded_edits_keep_their_keys(city):
    chance = random.Random(1)
    city.define(source="docks.kml")
    download = {id: dock for id, dock in docks(city, min(HISTORY.iterdir())).items() if dock["lon"]}
    keys, kept = keys_without_ids(city, download), 0

    def rename(dock):
        return {"name": f"{dock['name']} {chance.choice(['North', 'East', '(new)'])}"}

    def move(dock):
        return {axis: round(dock[axis] + chance.uniform(-3e-4, 3e-4), 7) for axis in ("lon", "lat")}

    def lock(dock):
        return {"locked": "false" if dock["locked"] == "true" else "true"}

    edits = [[rename], [move], [lock], [move, lock], [rename, lock], [rename, move]]
    for _ in range(5):
        chosen = chance.sample(sorted(download), 200)
        for id in chosen:
            for edit in chance.choice(edits):
                download[id] = download[id] | edit(download[id])
        before, keys = keys, keys_without_ids(city, download)
        kept += sum(keys[id] == before[id] for id in chosen)
        assert not [id for id in keys if keys[id] != before[id] and keys[id] in before.values()]
    assert kept >= 990
