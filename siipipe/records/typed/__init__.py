"""The types of [publish]: SQL that reads a publisher's spelling into a canonical value."""
