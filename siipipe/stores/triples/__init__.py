"""The triple store: embedded, or a SPARQL server."""
