"""The shapes of object, in the order of their codes. Importing this needs no Numba."""

SHAPES = ("other", "box", "cylinder", "sphere")
OTHER, BOX, CYLINDER, SPHERE = range(len(SHAPES))
