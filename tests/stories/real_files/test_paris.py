"""Real versions, months or years apart, of Paris's bicycle stations and chargers."""

import pytest

from tests.shared_files import SHARED, needs_shared

pytestmark = needs_shared
PARIS = SHARED / "cities/paris"
VERSIONS = {
    "velib": ["velib-disponibilite-en-temps-reel.csv", "velib-later-edition.csv"],
    "belib": [
        "belib-statiques-other-edition.csv",
        "belib-points-de-recharge-pour-vehicules-electriques-donnees-statiques.csv",
    ],
}


@pytest.mark.parametrize("is_added", [False, True], ids=["only source", "add"])
@pytest.mark.parametrize("dataset", VERSIONS)
def test_the_guard_lets_real_news_pass(city, dataset, is_added):
    first, later = ((PARIS / name).read_bytes() for name in VERSIONS[dataset])
    city.write("source.csv", first)
    city.ok("add", "p", "source.csv") if is_added else city.define()
    city.run()
    assert "modified" in city.run(later).out
