"""Lines and areas as shapely's objects."""

import shapely

from siipipe.links.arrays import Array


def shapes_of(texts: Array) -> Array:
    """Published outlines often cross themselves, and what they hold is undefined until mended."""
    shapes: Array = shapely.from_wkt(texts, on_invalid="fix")
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure")
    return shapes
