"""Finds the same place in two sources. `match.py` has the steps in order."""
