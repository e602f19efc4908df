import pytest

from siipipe.fetch import download
from siipipe.fetch.contract import Limits
from siipipe.fetch.http import client


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "RETRY_PAUSES", (0.01, 0.01))
    monkeypatch.setattr(client, "POLL_PAUSES", (0.01,))
    (tmp_path / "out").mkdir()

    def run(source, headers=None, validators=None, **limits):
        options = {"limits": Limits(**limits), "headers": headers, "validators": validators}
        return download.fetch(source, tmp_path / "out", "p", base=tmp_path, **options)

    return run
