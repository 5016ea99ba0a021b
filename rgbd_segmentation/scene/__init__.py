"""What the planes mean: which way is up, their kinds, the ground, and supports."""
