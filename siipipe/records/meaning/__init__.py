"""Which fields give a record its name, address and category."""
