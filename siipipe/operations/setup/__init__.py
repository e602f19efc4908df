"""Making and trying out processes."""
