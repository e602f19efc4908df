from types import SimpleNamespace

import pytest

from tests.city import City
from tests.clients import published
from tests.console.visitor import serving
from tests.loopback import serve


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """`serve --public` on that workspace. Tests leave it as it is."""
    city = City(tmp_path_factory.mktemp("site"))
    with serve() as portal:
        published.build(city, portal)
    with serving(city, "--public") as address:
        yield SimpleNamespace(city=city, address=address, portal=portal.url())
