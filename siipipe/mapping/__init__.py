"""R2RML model to SQL to triples, and the difference of two graphs."""
