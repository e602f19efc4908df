"""Requests, and what their replies mean."""
