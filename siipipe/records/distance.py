"""Distances on the Earth, flat enough to judge whether a record has moved."""

import math

METRES_PER_DEGREE = 111_195


def distance_m(lon1: float, lat1: float, lon2: float, lat2: float) -> float:
    east = ((lon2 - lon1 + 180) % 360 - 180) * math.cos(math.radians((lat1 + lat2) / 2))
    return METRES_PER_DEGREE * math.hypot(east, lat2 - lat1)
