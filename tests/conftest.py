import re

import pytest

from tests.city import REPOSITORY, City
from tests.loopback import serve
from tests.services.fixtures import luigid, mysql  # noqa: F401


@pytest.fixture
def city(tmp_path):
    return City(tmp_path / "city")


@pytest.fixture
def portal():
    with serve() as server:
        yield server


@pytest.fixture
def doc_example():
    """Finds the docs' TOML example that has some text, and gives it without its `source`."""

    def find(text):
        pages = "".join(page.read_text("utf-8") for page in sorted(REPOSITORY.glob("docs/*.md")))
        [example] = [code for code in re.findall(r"```toml\n(.*?)```", pages, re.S) if text in code]
        return re.sub(r"(?m)^source = .*", "", example)

    return find
