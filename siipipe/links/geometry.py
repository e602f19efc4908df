"""Lines and areas as shapely's objects."""

from typing import Any

import shapely
from numpy.typing import NDArray

Shapes = NDArray[Any]


def shapes_of(texts: NDArray[Any]) -> Shapes:
    """Published outlines often cross themselves, and what they hold is undefined until mended."""
    shapes: Shapes = shapely.from_wkt(texts, on_invalid="fix")
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure")
    return shapes
