"""Cleaning, identity, comparing versions, and the guard."""
