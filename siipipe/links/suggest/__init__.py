"""Finds the links that some datasets could have."""
