"""Disjoint sets over 0..N-1, in which each set is named by its least member."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel

NONE = -1


@inline
def root(parents: np.ndarray, member: int) -> int:
    # Two hops nearly always arrive, and cost less than a branch that cannot be predicted.
    found = parents[parents[member]]
    while parents[found] != found:
        parents[found] = parents[parents[found]]
        found = parents[found]
    parents[member] = found
    return found


@inline
def join(parents: np.ndarray, a: int, b: int) -> None:
    a, b = root(parents, a), root(parents, b)
    parents[max(a, b)] = min(a, b)


@kernel
def number_sets(parents: np.ndarray) -> int:
    """Replace each parent by its set's number, and count the sets. NONE stays NONE."""
    count = 0
    for member in range(len(parents)):
        parent = parents[member]
        if parent == member:
            parents[member] = count
            count += 1
        elif parent != NONE:
            parents[member] = parents[parent]
    return count
