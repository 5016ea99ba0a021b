import numpy as np

from rgbd_segmentation.gmm.bids import NO_BID, accept_bids, join_best


def test_each_member_takes_only_its_cheapest_link():
    links, costs = np.int32([[0, 2], [1, 2], [4, 3]]), np.float32([5, 1, 9])
    sets, count = join_best(5, links, costs)
    assert (sets.tolist(), count) == ([0, 1, 1, 2, 2], 3)


def test_members_kept_apart_are_not_joined_through_others():
    bids, parents = np.array([NO_BID, NO_BID, 0, 1]), np.int32([0, 1, 2, 2])
    assert accept_bids(bids, parents, 2) == 2
    assert parents.tolist() == [0, 1, 0, 0]
