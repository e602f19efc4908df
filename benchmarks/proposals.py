"""Scores what `add` proposes against ../shared/cities/labels.json, which is model-labelled.

python -m benchmarks.proposals
"""

import json
import tomllib
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from siipipe import Workspace, sql
from siipipe.build.published import published_fields
from siipipe.build.recipe import todays_recipe
from siipipe.records.templates import template_fields

CITIES = Path(__file__).resolve().parents[2] / "shared/cities"
# For each measure, whether each case is right, by the case's name.
Scores = dict[str, dict[str, bool]]


def score(folder: Path) -> Scores:
    city, scores = Workspace.create(folder), defaultdict(dict)
    for number, expected in enumerate(json.loads((CITIES / "labels.json").read_text("utf-8"))):
        draft = city.add(f"p{number}", CITIES / expected["file"])
        assert draft.sample, draft.fault
        recipe = todays_recipe(city.folder.process(f"p{number}"))
        fields = {one.label: one for one in published_fields(recipe, draft.sample.labels)}
        settings = tomllib.loads(draft.text)
        for measure, case, is_right in [*_roles(settings, expected), *_types(fields, expected)]:
            scores[measure][f"{expected['file']} {case}"] = is_right
    return scores


def _roles(settings: dict, expected: dict):
    """A file with no name or street must be given none."""
    yield "language", "", settings.get("language") == expected["language"]
    for role, key in (("name", "name"), ("street", "address")):
        chosen = set(template_fields(settings.get(key)))
        yield role, "", bool(chosen & set(expected[role])) if expected[role] else not chosen
    if expected["schema_org"]:
        yield "class", "", settings["class"].removeprefix("schema:") in expected["schema_org"]


def _types(fields: dict, expected: dict):
    for label, accepted in expected["columns"].items():
        if "position" not in accepted:
            yield "fields published", label, label in fields
        if label in fields and "position" not in accepted:
            measure = "text columns" if "text" in accepted else "typed columns"
            yield measure, label, fields[label].type in accepted
    for label, (text, value) in expected["examples"].items():
        with sql.connect() as con:
            found = sql.scalar(con, f"SELECT {fields[label].reader.sql(sql.literal(text))}")
        # XSD has two spellings for each of these.
        yield "examples", label, found == value.replace("+00:00", "Z").removesuffix(".0")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        for measure, cases in score(Path(name)).items():
            print(f"{measure}: {sum(cases.values())} of {len(cases)}")
            print("".join(f"    {case}\n" for case in cases if not cases[case]), end="")
