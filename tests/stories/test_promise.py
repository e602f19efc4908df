"""The graph equals a first load of the same file, whatever came before."""

import random
import shutil

import pytest

from siipipe.build import graph_folder
from tests.city import City, places, table

MODELS = ["serviceX.ttl", "km4cityX.ttl"]
STREETS = "COD_TOP,EXT_NAME\nS1,VIA DEL PRUNO\nS2,VIA DEL NOCE\n"
TEXTS = ["Off", 'a "quoted" \\ text', "due\nrighe", "tab\there", "città \u2028 🔌", "\\u0041", ""]


class Story:
    def __init__(self, city, seed):
        self.city, self.chance = city, random.Random(seed)
        self.rows, self.gone, self.model, self.is_held = places(12), [], MODELS[0], False

    def edit(self):
        row = self.chance.choice(self.rows)
        row[self.chance.choice(["STATO", "NOME"])] = self.chance.choice(TEXTS)

    def move(self):
        row = self.chance.choice(self.rows)
        row["INDIRIZZO"], row["lon"] = "Via del Noce 1", f"{float(row['lon']) + 0.0005:.5f}"

    def remove(self):
        if len(self.rows) > 8:
            self.gone.append(self.rows.pop(self.chance.randrange(len(self.rows))))

    def bring_back(self):
        self.rows += self.gone[-1:]
        del self.gone[-1:]

    def change_model(self):
        self.model = MODELS[1 - MODELS.index(self.model)]

    def hold_or_release(self):
        self.city.ok("release" if self.is_held else "hold", "p")
        self.is_held = not self.is_held

    def delete_a_store(self):
        stores = sorted((self.city.root / "data/stores").glob("*/"))
        shutil.rmtree(self.chance.choice([*stores, self.city.root / "data/stores"]), True)

    def publish(self, city):
        city.write("streets.csv", STREETS)
        city.define(f'key = ["ID"]\nmodel = "{self.model}"\nstreets = "streets.csv"')
        city.run(table(self.chance.sample(self.rows, len(self.rows))))

    def go_on(self):
        events = [self.edit, self.move, self.remove, self.bring_back, self.change_model]
        for event in self.chance.choices([*events, self.hold_or_release, self.delete_a_store], k=2):
            event()
        self.publish(self.city)


@pytest.mark.parametrize("seed", range(6))
def test_the_graph_equals_a_first_load(city, tmp_path, monkeypatch, seed):
    if seed % 2:  # compare only the changed records' triples, as for a large file
        monkeypatch.setattr(graph_folder, "FEW_RECORDS", -100)
    story = Story(city, seed)
    story.publish(city)
    for turn in range(7):
        story.go_on()
        if turn == 6 and story.is_held:
            story.hold_or_release()
        if not story.is_held:
            fresh = City(tmp_path / f"fresh{turn}")
            story.publish(fresh)
            assert city.graph() == city.current() == fresh.graph()
            assert city.current("Strade") == fresh.current("Strade")
    city.ok("verify")


def test_a_triple_that_records_share_goes_with_the_last_of_them(city, monkeypatch):
    monkeypatch.setattr(graph_folder, "FEW_RECORDS", -100)
    city.write("streets.csv", STREETS)
    city.define('key = ["ID"]\nmodel = "km4cityX.ttl"\nstreets = "streets.csv"')
    for in_noce, roads in ((2, 2), (1, 2), (0, 1), (1, 2)):
        rows = places(6)
        city.run(
            table([row | {"INDIRIZZO": "Via del Noce"} for row in rows[:in_noce]] + rows[in_noce:])
        )
        assert len(city.values("a km4c:Road; a")) == roads
        assert city.graph() == city.current()
