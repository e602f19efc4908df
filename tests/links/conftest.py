import pytest

from siipipe import sql


@pytest.fixture
def con():
    with sql.connect() as connection:
        yield connection
