"""Matching addresses, and reviewing the doubtful ones."""
