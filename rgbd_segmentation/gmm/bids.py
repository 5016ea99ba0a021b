"""Merging in which every member picks its cheapest partner at once, as in Boruvka's algorithm."""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.gmm.casts import signed
from rgbd_segmentation.regions.disjoint_sets import number_sets, root

NO_BID = np.iinfo(np.int64).max
_PARTNER_BITS, _COST_STEPS = 24, 4096


def join_best(count: int, links: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, int]:
    """Join each of `count` members along the cheapest of the links that have it second.

    `links` is Ex2 int32 and `costs` float32, at least 0. Returns the sets, and how many.
    """
    parents, bids = np.arange(count, dtype=np.int32), np.full(count, NO_BID)
    _bid_all(links, costs, bids)
    return parents, accept_bids(bids, parents, 0)


@inline
def bid(bids: np.ndarray, member: int, partner: int, cost: float) -> None:
    """Offer a member a partner. Cost and partner share a word, so the least needs no branch."""
    bids[member] = min(bids[member], signed(cost * _COST_STEPS) << _PARTNER_BITS | partner)


@kernel
def accept_bids(bids: np.ndarray, parents: np.ndarray, apart: int) -> int:
    """Join each member to its cheapest partner, clear the bids, and number and count the sets.

    The first `apart` members stay in different sets, and so keep their numbers.
    """
    for member in range(len(parents)):
        if bids[member] != NO_BID:
            a, b = root(parents, member), root(parents, bids[member] & (1 << _PARTNER_BITS) - 1)
            if max(a, b) >= apart:
                parents[max(a, b)] = min(a, b)
            bids[member] = NO_BID
    return number_sets(parents)


@kernel
def _bid_all(links: np.ndarray, costs: np.ndarray, bids: np.ndarray) -> None:
    for link in range(len(links)):
        bid(bids, links[link, 1], links[link, 0], costs[link])
