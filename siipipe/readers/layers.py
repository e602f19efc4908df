"""Chooses among the sheets, layers and files of one download."""

import re
from collections.abc import Callable
from pathlib import PurePath

import msgspec

from siipipe.errors import SiipipeError, did_you_mean
from siipipe.readers.raw import RawReading
from siipipe.readers.words import any_of
from siipipe.sql import Connection

_DOCUMENTATION = re.compile(any_of("tables", "documentation"), re.IGNORECASE)
BYTES_PER_VALUE = 10  # to compare a sheet or a layer with a file
_TIMES_LARGER = 20  # a table this many times the size of all the others is plainly the data


class Layer(msgspec.Struct, frozen=True):
    name: str
    read: Callable[[Connection], RawReading]
    size: int  # roughly in bytes; 0 if it holds nothing
    has_positions: bool = False
    is_hidden: bool = False


def choose_layer(layers: list[Layer], wanted: str | None) -> tuple[Layer, list[str]]:
    """The layer to read, and a warning if others with content were passed over."""
    if wanted is not None:
        return _named(layers, wanted), []
    filled = [layer for layer in layers if layer.size] or layers[:1]
    chosen = _transit_stops(filled) or _plain_choice(filled)
    if chosen is None:
        raise SiipipeError(
            f"there are several tables: {_names(filled)}."
            f' Choose one with the `layer` setting, such as layer = "{filled[0].name}".'
        )
    if others := [layer for layer in filled if layer is not chosen]:
        return chosen, [f"read `{chosen.name}` and not {_names(others)}; `layer` chooses another"]
    return chosen, []


def _named(layers: list[Layer], wanted: str) -> Layer:
    folded = wanted.strip().casefold()
    matches = [layer for layer in layers if layer.name.strip().casefold() == folded] or [
        layer for layer in layers if PurePath(layer.name).stem.casefold() == folded
    ]
    if len(matches) != 1:
        advice = did_you_mean(wanted, (layer.name for layer in layers))
        raise SiipipeError(f"`layer` is `{wanted}`, which does not name one table here. {advice}")
    return matches[0]


def data_layers(layers: list[Layer]) -> list[Layer]:
    """Without hidden sheets and documentation, unless there is nothing else."""
    main = [layer for layer in layers if not (layer.is_hidden or _DOCUMENTATION.search(layer.name))]
    return main or layers


def _plain_choice(layers: list[Layer]) -> Layer | None:
    largest, *rest = sorted(data_layers(layers), key=lambda layer: layer.size, reverse=True)
    if any(layer.has_positions for layer in rest):
        return None
    if largest.has_positions or largest.size >= _TIMES_LARGER * sum(layer.size for layer in rest):
        return largest
    return None


def _transit_stops(layers: list[Layer]) -> Layer | None:
    """Of a GTFS feed's tables, only the stops are places."""
    by_name = {layer.name: layer for layer in layers}
    return by_name.get("stops.txt") if "stop_times.txt" in by_name else None


def _names(layers: list[Layer]) -> str:
    return ", ".join(f"`{layer.name}`" for layer in layers)
