"""From an R2RML model, through SQL, to triples."""
