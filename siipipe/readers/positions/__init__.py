"""Each record's position, in WGS84."""
