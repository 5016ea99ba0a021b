"""Section 2.4: seed labels, from how mean-shift segments meet the dilated depth boundaries."""

import cv2
import numpy as np

from rgbd_segmentation.regions.components import connected_regions
from rgbd_segmentation.regions.disjoint_sets import NONE

DILATION = 3  # the paper's delta, in pixels
MOST_LABELS = 24  # each costs an expansion move over the whole image
_OPPOSED = 0.5  # a segment lies on both sides if it touches the other at least this much


def dilated(boundaries: np.ndarray, pixels: int = DILATION) -> np.ndarray:
    """A mask grown by a disc."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)
    return cv2.dilate(boundaries.astype(np.uint8), disc) > 0


def side_labels(band: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Label the pixels that line a band: each stretch of near side even, and of far side odd."""
    lining = dilated(band, 2) & ~band
    window = np.ones((4 * DILATION + 7,) * 2, np.uint8)
    is_far = 2 * depth > cv2.erode(depth, window) + cv2.dilate(depth, window)
    return np.where(lining, 2 * _components(np.where(lining, is_far, NONE)) + is_far, NONE)


def seed_labels(segments: np.ndarray, band: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Each pixel's seed label, numbered from 0 by size, or NONE where the cut must decide.

    The band cuts a segment into pieces, which give the paper's three patterns:
    1. Pieces on one side take that side's label.
    2. Of separate pieces on different sides, those of the side with more area take its label.
    3. A single piece that reaches round to both sides takes none.
    """
    pieces = _components(np.where(band, NONE, segments))
    is_free, is_lining = pieces != NONE, sides != NONE
    if not is_lining.any():
        return np.full(segments.shape, NONE, np.int32)
    areas = np.bincount(pieces[is_free])
    segment_of_piece = np.zeros(len(areas), np.int64)
    segment_of_piece[pieces[is_free]] = segments[is_free]
    boundary_of_side = np.zeros(sides.max() + 1, np.int64)
    boundary_of_side[sides[is_lining]] = _components(np.where(band | is_lining, 0, NONE))[is_lining]

    piece, side, contact = _tally(pieces[is_lining], sides[is_lining], None)
    best_side = _favourites(piece, side, contact, len(areas))
    is_alike = side % 2 == best_side[piece] % 2
    is_opposed = ~is_alike & (boundary_of_side[side] == boundary_of_side[best_side[piece]])
    alike, opposed = (np.bincount(piece, contact * on, len(areas)) for on in (is_alike, is_opposed))
    best_side[opposed >= _OPPOSED * alike] = NONE

    sided = np.flatnonzero(best_side != NONE)
    votes = _tally(segment_of_piece[sided], best_side[sided], areas[sided])
    winners = _favourites(*votes, segments.max() + 1)[segment_of_piece]
    return largest_labels(np.append(np.where(best_side == winners, winners, NONE), NONE)[pieces])


def largest_labels(labels: np.ndarray) -> np.ndarray:
    """Renumber the MOST_LABELS largest from 0, and make the rest NONE."""
    sizes = np.bincount(labels[labels != NONE])
    kept = np.argsort(-sizes, kind="stable")[: min(MOST_LABELS, np.count_nonzero(sizes))]
    ranks = np.full(len(sizes) + 1, NONE, np.int32)
    ranks[kept] = np.arange(len(kept))
    return ranks[labels]


def _components(kinds: np.ndarray) -> np.ndarray:
    """Number the 4-connected stretches of each kind."""
    return connected_regions(kinds + 1)[0] - 1


def _tally(
    owners: np.ndarray, choices: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct pairs of owner and choice, and each pair's total weight."""
    keys, pair = np.unique(owners.astype(np.int64) << 32 | choices, return_inverse=True)
    return keys >> 32, keys & 0xFFFFFFFF, np.bincount(pair, weights)


def _favourites(
    owners: np.ndarray, choices: np.ndarray, totals: np.ndarray, count: int
) -> np.ndarray:
    """Each owner's choice with the highest total, or NONE."""
    order = np.lexsort((-totals, owners))
    firsts = order[np.unique(owners[order], return_index=True)[1]]
    favourites = np.full(count, NONE)
    favourites[owners[firsts]] = choices[firsts]
    return favourites
