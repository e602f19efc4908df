"""From a recipe and files to records, and on to triples. Run, preview and export share it."""
