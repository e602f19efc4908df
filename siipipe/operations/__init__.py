"""What a person can ask for, other than a run."""
