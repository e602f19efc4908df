"""Scores pairs with two small neural networks, whose weights are in `weights.json`.

The first sees a pair alone. The second also sees its rivals: what else either place could be.
A score is the log of the odds that the two are one place.
"""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from siipipe.links.arrays import Array, Columns
from siipipe.links.same_place.evidence import EVIDENCE

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
HOPELESS = -4.0  # a pair that scores less alone is forgotten


class Network(msgspec.Struct, frozen=True):
    """One hidden layer of rectifiers."""

    hidden: list[list[float]]  # a row for each input
    hidden_bias: list[float]
    output: list[float]
    output_bias: float

    def score(self, inputs: Array) -> Array:
        hidden = np.maximum(inputs @ np.array(self.hidden) + self.hidden_bias, 0)
        # Rounded, since the last digits depend on how many rows are scored together.
        scores: Array = np.round(hidden @ np.array(self.output) + self.output_bias, 3)
        return scores


class Weights(msgspec.Struct, frozen=True):
    credit: str
    alone: Network
    among_rivals: Network


@cache
def shipped_weights() -> Weights:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Weights)


def inputs_alone(pairs: Columns) -> Array:
    return np.column_stack([pairs[name] for name in EVIDENCE])


def score_alone(pairs: Columns, network: Network) -> Array:
    """Without two names, only the spot and the house speak, and that takes a plain rule."""
    same_house = pairs["same_house"] * pairs["same_street"]
    unnamed = 4.5 - pairs["metres"] / 5 + 3 * (same_house - pairs["other_house"] - pairs["names"])
    return np.where(pairs["names"] == 2, network.score(inputs_alone(pairs)), unnamed)


def best_rivals(places: Array, scores: Array) -> Array:
    """For each pair, the row of the best other pair of the same place, or its own if none."""
    order = np.lexsort((-scores, places))
    rows = np.arange(len(order))
    is_best = np.diff(places[order], prepend=~places[order][:1]) != 0
    best = np.maximum.accumulate(np.where(is_best, rows, 0))
    second = np.where(np.append(is_best[1:], True)[: len(rows)], rows, rows + 1)
    rivals = np.empty_like(order)
    rivals[order] = order[np.where(is_best, second, best)]
    return rivals


def inputs_among_rivals(pairs: Columns, rivals: list[Array]) -> Array:
    """`rivals` has `best_rivals` for each side."""
    sides = [_rivalry(pairs, pairs[side], rival) for side, rival in zip("ab", rivals, strict=True)]
    own = ("distance", "outer_covered", "inner_covered", "same_letters", "same_house")
    rivalry = [pairs["alone"].clip(max=10), np.maximum(*sides), np.minimum(*sides)]
    return np.column_stack(rivalry + [pairs[name] for name in own])


def _rivalry(pairs: Columns, places: Array, rival: Array) -> Array:
    def lead(values: Array) -> Array:
        ahead: Array = np.maximum(values[rival] - values, 0)
        return ahead

    score = pairs["alone"].clip(max=8)
    place = np.unique(places, return_inverse=True)[1]
    # A mall's or a campus's name is part of many names around it.
    namesakes = np.bincount(place, pairs["inner_covered"] > 0.6)[place]
    return np.column_stack(
        [
            np.where(rival == np.arange(len(rival)), 0, score[rival] - HOPELESS),
            np.log1p(namesakes),
            lead(score),
            lead(-pairs["distance"]),
            lead(pairs["outer_covered"]),
            lead(pairs["inner_covered"]),
        ]
    )
