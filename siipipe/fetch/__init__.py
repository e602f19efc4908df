"""From an address or a path to one whole file."""
