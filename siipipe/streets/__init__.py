"""Address parsing, and matching against a street register."""
