"""The Numba dialect that kernels are written in, and its compile cache."""
