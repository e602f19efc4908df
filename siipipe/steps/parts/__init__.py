"""What the steps call on the way. None of these is a step of its own."""
