"""Which record is which, from one version to the next."""
