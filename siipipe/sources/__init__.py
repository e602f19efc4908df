"""Bytes in, records out: downloads, archives and one reader per format."""
