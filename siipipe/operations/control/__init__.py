"""Deciding, checking and repairing."""
