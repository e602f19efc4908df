"""`add` alone, on twenty real files whose fields are model-labelled."""

from benchmarks.proposals import score
from tests.shared_files import needs_shared

LEAST = {
    "fields published": 0.95,
    "typed columns": 0.95,
    "text columns": 0.99,
    "examples": 1,
    "language": 1,
    "name": 0.9,
    "street": 0.9,
    "class": 0.8,
}


@needs_shared
def test_add_reaches_each_share(tmp_path):
    scores = score(tmp_path)
    for measure, least in LEAST.items():
        wrong = [case for case, is_right in scores[measure].items() if not is_right]
        assert 1 - len(wrong) / len(scores[measure]) >= least, (measure, wrong)
