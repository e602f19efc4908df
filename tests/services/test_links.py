"""Links follow both sides, through killed runs, on each triple server."""

import pytest

from tests.city import City
from tests.services.fixtures import TRIPLE_SERVERS, server_settings
from tests.stories.links.test_promise import tell_story
from tests.stories.links.town import links

pytestmark = pytest.mark.services


@pytest.mark.parametrize("triples", TRIPLE_SERVERS)
def test_the_links_equal_a_first_load(tmp_path, mysql, triples):
    city = City(tmp_path / "city", **server_settings(mysql, triples))
    tell_story(city, tmp_path, seed=2, turns=1)
    before = links(city)
    city.ok("reload", "shops")
    assert links(city) == before
    city.ok("remove", "shops")
    assert links(city) == links(city, "guide") == set()
    city.ok("verify")
