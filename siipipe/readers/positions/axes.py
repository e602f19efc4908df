"""Whether a file has its two axes the wrong way round."""

from math import dist

import msgspec

from siipipe.errors import SiipipeError
from siipipe.readers.contract import ReadOptions
from siipipe.readers.positions.coordinates import Candidate, Order
from siipipe.readers.positions.projections import WORLD, Projection
from siipipe.table import Table

SAME_PLACE = 1e-3
_TOWN_DEGREES = 1.5  # data this near to the workspace's town is plainly about it


class Trial(msgspec.Struct, frozen=True):
    """A candidate, read into a table of its own."""

    candidate: Candidate
    table: Table
    usable: int
    middle: tuple[float, float]
    has_shapes: bool


def evidence_of_swap(
    trial: Trial, trials: list[Trial], projection: Projection | None, options: ReadOptions
) -> str | None:
    """Why the axes must be the other way round, if they must. A doubt is an error."""
    x, y = trial.middle
    as_given, swapped = (
        projection.to_degrees(*at) if projection else at for at in ((x, y), (y, x))
    )
    area = projection.area if projection else WORLD
    if not trial.usable or not area.holds(*swapped) or dist(as_given, swapped) < SAME_PLACE:
        return None
    if not area.holds(*as_given):
        return "as given, they are out of range"
    if (town := options.town and options.town()) is not None:
        near, far = sorted([dist(town, as_given), dist(town, swapped)])
        if near < _TOWN_DEGREES and far > max(2 * near, _TOWN_DEGREES):
            return (
                "that puts the data in the register's town" if dist(town, swapped) == near else None
            )
    order = trial.candidate.order
    mirrors = [other.candidate for other in trials if dist(other.middle, (y, x)) < SAME_PLACE]
    rival = max(mirrors, key=lambda candidate: candidate.order, default=None)
    if rival and rival.order > order:
        return f"{_names(rival)} says so"
    if rival and rival.order == order:
        raise _either_way(trial, as_given, swapped, f"{_names(rival)} has them the other way round")
    if projection and projection.x_is_north and order == Order.X_AND_Y:
        raise _either_way(trial, as_given, swapped, f"in {projection.name}, X is the northing")
    return None


def _either_way(
    trial: Trial, as_given: tuple[float, float], swapped: tuple[float, float], doubt: str
) -> SiipipeError:
    places = [f"latitude {lat:.4f}, longitude {lon:.4f}" for lon, lat in (as_given, swapped)]
    message = f"both orders of the axes fit: {_names(trial.candidate)} put the data at {places[0]},"
    advice = "Name the right fields in `lon` and `lat`."
    if len(trial.candidate.fields) == 2:
        x, y = trial.candidate.fields
        advice = f'Set lon = "{x}" and lat = "{y}" for the first, or the reverse for the second.'
    return SiipipeError(f"{message} but {doubt}, which gives {places[1]}. {advice}")


def _names(candidate: Candidate) -> str:
    return " and ".join(f"`{label}`" for label in candidate.fields) or "the geometries"
