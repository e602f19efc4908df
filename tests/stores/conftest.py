import pytest

from siipipe import sql
from tests.services.fixtures import on_servers, workspace_with


@pytest.fixture
def con():
    with sql.connect() as connection:
        yield connection


@pytest.fixture(params=["embedded", *on_servers("mariadb")])
def database_workspace(request, tmp_path):
    url = "" if request.param == "embedded" else request.getfixturevalue("mysql").url
    return workspace_with(tmp_path, database=url)
