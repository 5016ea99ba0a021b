"""Vectors, rigid motions, plane equations, polygons and least squares, for kernels."""
