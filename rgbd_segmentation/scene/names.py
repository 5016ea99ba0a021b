"""The kinds of plane, in the order of their codes. Importing this needs no Numba."""

KINDS = ("unknown", "floor", "support", "wall", "ceiling", "other")
