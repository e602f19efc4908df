import pytest

from tests.city import City


@pytest.fixture
def city(tmp_path):
    return City(tmp_path / "city")
