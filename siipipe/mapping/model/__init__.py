"""R2RML models: reading them, and making one from a template."""
