"""Portals and services that stand between an address and its data."""
