"""The links equal those of a first load of the same files, whatever came before."""

import random
import shutil

import pytest

from tests.city import City
from tests.stories.kills import killed_while_writing
from tests.stories.links.town import districts, links, publish, shops

SETTINGS = {
    "districts": "",
    "shops": """within = ["districts"]
        same_as = ["guide"]
        [publish]
        ZONA = { link = "districts" }""",
    "guide": 'same_as = ["shops"]',
}
# Before the registration, the patch, the summary, the file and the feed of the links.
KILL_POINTS = ["targets.json", "graph.json", "summary.json", ".links.ttl", ".links.json"]


class Story:
    def __init__(self, city, seed):
        self.city, self.chance = city, random.Random(seed)
        self.files = {"districts": districts(), "shops": shops(), "guide": shops("G", 0.0001)}

    def change(self, name):
        if name == "districts":
            keys = self.chance.choice([["west"], ["east"], ["west", "east"]])
            self.files[name] = districts(self.chance.uniform(11.2, 11.208), keys)
            return
        rows = self.chance.sample(shops(name[0].upper(), self.chance.random() / 5000), 6)
        rows[0]["NOME"] += " Lounge"
        rows[1]["lat"], rows[2]["ZONA"] = "43.704", "north"
        self.files[name] = rows

    def publish(self, city):
        for name, content in self.files.items():
            publish(city, name, content, SETTINGS[name])

    def go_on(self):
        changed = self.chance.sample(list(self.files), 2)
        for name in changed:
            self.change(name)
        self.publish(self.city)
        if self.chance.random() < 0.3:
            shutil.rmtree(self.city.root / "data/stores/same-place", ignore_errors=True)
        killed_while_writing(self.city, self.chance.choice(KILL_POINTS), changed[0])
        for name in reversed(changed):
            self.city.ok("run", name)


def tell_story(city, fresh_root, seed, turns):
    story = Story(city, seed)
    story.publish(city)
    city.ok("run", "--all")
    for turn in range(turns):
        story.go_on()
        fresh = City(fresh_root / f"fresh{turn}")
        story.publish(fresh)
        for name in story.files:
            fresh.ok("run", name)
        assert links(city) == links(fresh) != set()
        assert links(city, "guide") == links(fresh, "guide")
    city.ok("verify")


@pytest.mark.parametrize("seed", [1])
def test_the_links_equal_a_first_load(city, tmp_path, seed):
    tell_story(city, tmp_path, seed, turns=2)
