"""A recipe's street register and boundary: where they come from, and the links to them."""
