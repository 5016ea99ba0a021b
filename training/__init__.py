"""Scripts that reproduce the shipped weights."""
