"""The web console: thin pages over the functions that the commands call."""
