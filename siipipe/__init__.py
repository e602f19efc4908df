"""siipipe keeps a city's knowledge graph true to its open-data files."""
