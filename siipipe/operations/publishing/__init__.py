"""What the public addresses show: only what is live."""
