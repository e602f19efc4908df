"""Distances on the Earth, flat enough to judge whether a record has moved."""

import math

METRES_PER_DEGREE = 111_195


def distance_m(lon1: float, lat1: float, lon2: float, lat2: float) -> float:
    east = ((lon2 - lon1 + 180) % 360 - 180) * math.cos(math.radians((lat1 + lat2) / 2))
    return METRES_PER_DEGREE * math.hypot(east, lat2 - lat1)


def distance_sql(lon1: str, lat1: str, lon2: str, lat2: str) -> str:
    """`distance_m` as SQL."""
    east = f"(({lon2} - {lon1} + 540) % 360 - 180) * cos(radians(({lat1} + {lat2}) / 2))"
    return f"({METRES_PER_DEGREE} * sqrt(pow({east}, 2) + pow({lat2} - {lat1}, 2)))"
