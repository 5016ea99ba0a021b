"""Disjoint sets over 0..N-1, in which each set is named by its least member."""

import numpy as np

from rgbd_segmentation.gmm.casts import single, unsigned
from rgbd_segmentation.jit import inline, kernel

NONE = -1


@inline
def root(parents: np.ndarray, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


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


def join_best(
    count: int, links: np.ndarray, costs: np.ndarray, *, both_ways: bool
) -> tuple[np.ndarray, int]:
    """Join each of `count` members along its cheapest link. Returns their sets, and how many.

    `links` is Ex2 int32. Unless `both_ways`, only a link's second member may choose it.
    """
    parents = np.arange(count, dtype=np.int32)
    least = np.full(count, np.inf, np.float32)
    _join_best(links, costs, both_ways, least, parents.copy(), parents)
    return parents, number_sets(parents)


@kernel
def _join_best(
    links: np.ndarray,
    costs: np.ndarray,
    both_ways: bool,
    least: np.ndarray,
    best: np.ndarray,
    parents: np.ndarray,
) -> None:
    for link in range(len(links)):
        a, b = unsigned(links[link, 0]), unsigned(links[link, 1])
        cost = costs[link] if a != b else single(np.inf)
        best[b] = a if cost < least[b] else best[b]
        least[b] = min(cost, least[b])
        if both_ways:
            best[a] = b if cost < least[a] else best[a]
            least[a] = min(cost, least[a])
    for member in range(len(parents)):
        join(parents, member, best[member])
