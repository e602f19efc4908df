"""A quick part of the simulated publisher's histories. `histories.py` tells them all."""

from collections import Counter

from tests.publisher.histories import is_sound, tell_history
from tests.shared_files import needs_shared


@needs_shared
def test_no_iri_passes_to_another_thing_and_things_keep_theirs():
    histories = [tell_history(seed) for seed in range(6)]
    counts = sum((history.counts for history in histories), Counter())
    assert counts["survivors"] > 300
    assert is_sound(counts), [note for history in histories for note in history.notes]
