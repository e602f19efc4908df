"""From a download's files to one table of text."""
