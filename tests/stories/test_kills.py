"""A quick, seeded part of `python -m tests.stories.kills`."""

import random

import pytest

from siipipe.steps.chain import STEPS
from tests.stories import kills


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    return kills.first_loads(tmp_path_factory.mktemp("fresh"))


@pytest.mark.parametrize(("number", "step"), list(enumerate(STEPS)))
def test_a_kill_after_each_step(tmp_path, graphs, number, step):
    kills.survive(tmp_path, graphs, kills.at_boundary(step, "after"), number % 3 != 1, number % 2)


@pytest.mark.parametrize("seed", range(4))
def test_a_kill_at_a_random_moment(tmp_path, graphs, seed):
    kills.survive(tmp_path, graphs, kills.at_random(random.Random(seed)), seed % 2, seed > 1)


@pytest.mark.parametrize("folder", ["data/state", "records-1", "Triple/feed"])
def test_a_kill_while_a_file_is_written(tmp_path, graphs, folder):
    kills.survive(tmp_path, graphs, kills.while_writing(folder), True, False)
