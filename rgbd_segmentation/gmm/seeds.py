"""Seeds: patches merged wherever the learned boundary probability shows no boundary."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.gmm.borders import Borders, merge_borders, with_bridges
from rgbd_segmentation.gmm.cells import Cells
from rgbd_segmentation.gmm.cues import ALL_CUES, LOCAL_CUES, border_cues
from rgbd_segmentation.gmm.groups import NONE, join_best
from rgbd_segmentation.gmm.regions import COUNT, SHEET, merge_regions
from rgbd_segmentation.gmm.structure import Structure


class Round(NamedTuple):
    """One pass, in which each region may join the neighbour that it most likely belongs to."""

    network: str
    weak: float  # log-odds above which a border that meets a strong one is a boundary too
    bridges: bool = False


# The surest merges come first, so that the doubtful ones are judged on whole faces.
ROUNDS = (
    Round("local", -2.5),
    Round("local", -2.2),
    Round("shape", -2.0),
    Round("shape", -1.2),
    Round("shape", -0.8, bridges=True),
    Round("shape", -0.3),
    Round("shape", 0.0),
    Round("shape", 0.0),
)
CUE_COUNTS = {"local": LOCAL_CUES, "shape": ALL_CUES}
STRONG = 0.0  # log-odds above which a border is a boundary by itself


class Partition(NamedTuple):
    """R regions, of which the first are the supports."""

    of_patch: np.ndarray  # each patch's region
    table: np.ndarray  # R rows, as regions.py lays them out
    borders: Borders

    def merged(self, into: np.ndarray, count: int) -> "Partition":
        """The partition after each region r has become part of `into[r]`."""
        table, borders = merge_regions(self.table, into, count), merge_borders(self.borders, into)
        return Partition(into.take(self.of_patch), table, borders)

    def of_cell(self, patches: np.ndarray) -> np.ndarray:
        """Each cell's region, or NONE, given its patch."""
        return np.append(self.of_patch, np.int32(NONE)).take(patches)


# Gives the log-odds of a boundary from a network's name, the partition, its pairs and their cues.
Judge = Callable[[str, Partition, np.ndarray, np.ndarray], np.ndarray]


def grow_seeds(
    cells: Cells,
    structure: Structure,
    patches: np.ndarray,
    partition: Partition,
    judge: Judge,
    rounds: tuple[Round, ...] = ROUNDS,
) -> tuple[Partition, np.ndarray]:
    """Merge patches into seeds. Also returns the log-odds on each border between patches."""
    support_count, verdicts = len(structure.planes), []
    for network, weak, bridges in rounds:
        count = len(partition.table)
        if bridges:
            regions = partition.of_cell(patches)
            borders = with_bridges(partition.borders, cells, regions, count, support_count)
            partition = partition._replace(borders=borders)
        table, borders = partition.table, partition.borders
        cue_count = CUE_COUNTS[network]
        pairs, cues = border_cues(table, borders, structure.upright, support_count, cue_count)
        odds = judge(network, partition, pairs, cues)
        verdicts.append(odds)

        larger, smaller = pairs.T
        is_sheet = 2 * table[:, SHEET] > table[:, COUNT]
        is_kept = (smaller < support_count) | ((larger < support_count) & is_sheet[smaller])
        costs = np.where(is_kept | _hysteresis(pairs, odds, weak, count), np.float32(np.inf), odds)
        partition = partition.merged(*join_best(count, pairs, costs, both_ways=False))
    return partition, verdicts[0]


def _hysteresis(pairs: np.ndarray, odds: np.ndarray, weak: float, count: int) -> np.ndarray:
    """The boundaries: strong borders, and weak ones that meet a strong one around a region."""
    is_anchored = np.zeros(count, bool)
    is_anchored[pairs[odds > STRONG]] = True
    return (odds > weak) & (is_anchored[pairs[:, 0]] | is_anchored[pairs[:, 1]])
