"""Training the real-time boundary networks on the merges that they themselves lead to."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rgbd_segmentation import planar
from rgbd_segmentation.gmm.network import Network
from rgbd_segmentation.gmm.realtime.cells import Grid
from rgbd_segmentation.gmm.realtime.layout import Layout, Partition, lay_out
from rgbd_segmentation.gmm.realtime.regions import COUNT, POINT
from rgbd_segmentation.gmm.realtime.seeds import CUE_COUNTS, grow_seeds
from rgbd_segmentation.gmm.realtime.structure import Structure
from rgbd_segmentation.gmm.realtime.things import FEWEST_CELLS, region_cues
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.overlaps import overlaps
from rgbd_segmentation.sensor.frame import Frame
from training.fitting import Examples, fit_network

HIDDEN = {"local": (24, 12), "shape": (48, 16), "things": (24, 8)}
_FLUSH = 0.012  # metres, at a depth of 1 m
_KEPT = {"local": 0.2, "shape": 0.15}  # chance of keeping a border, per unit of its importance


class Lesson(NamedTuple):
    """A frame's patches, and how many cells of each lie on each true object."""

    layout: Layout
    truth: np.ndarray


def lesson_from(recorded: RecordedFrame, seed: int) -> Lesson:
    """Run the stages that come before the networks. Some frames lose planes, as noisy ones do."""
    camera, parameters = recorded.camera, Parameters()
    frame, grid = Frame(camera, parameters, recorded.depth, recorded.color), Grid(camera)
    cells, planes = grid.cells(frame), planar.create(camera, parameters).process(frame)
    random, cell_planes = np.random.default_rng(seed), grid.sample(planes.labels)
    if random.random() < 0.25:
        kept = planes.ids[random.random(len(planes.ids)) < 0.4]
        cell_planes = cell_planes * np.isin(cell_planes, kept)
    layout = lay_out(cells, cell_planes, planes, np.full_like(cells.donors, NONE), 0)
    is_measured = (layout.cells.points[:, 2] > 0) & (grid.sample(recorded.depth) > 0)
    truth = np.where(is_measured, grid.sample(recorded.objects).astype(np.int32), np.int32(NONE))
    count = len(layout.partition.table)
    return Lesson(layout, overlaps(layout.patches, count, truth, int(truth.max()) + 1))


def train_seed_networks(lessons: Sequence[Lesson]) -> dict[str, Network]:
    """Learn from the true merges first, and then from the regions that the networks make."""
    random = np.random.default_rng(0)
    networks: dict[str, Network] = {}
    # Each pass takes every `stride`th lesson, and is judged by the networks of the pass before.
    for stride, names in ((6, CUE_COUNTS), (3, CUE_COUNTS), (1, ["shape"])):
        examples = _examples(lessons[::stride], networks, random)
        for name in names:
            networks[name] = fit_network(examples[name], HIDDEN[name], epochs=20)
    things = Examples.joined([_region_examples(lesson, networks, random) for lesson in lessons])
    return {**networks, "things": fit_network(things, HIDDEN["things"], epochs=40)}


def _region_examples(
    lesson: Lesson, networks: dict[str, Network], random: np.random.Generator
) -> Examples:
    layout = lesson.layout
    seeds, _ = grow_seeds(layout, lambda name, _, __, cues: networks[name](cues))
    cells, sizes = _true_cells(seeds, lesson.truth), seeds.table[:, COUNT]
    is_kept = (sizes > FEWEST_CELLS / 2) & (random.random(len(sizes)) < sizes / 30)
    cues, is_furniture = region_cues(seeds, layout)
    is_kept &= ~is_furniture
    return Examples(cues.T[is_kept], 2 * cells[is_kept, 0] < cells[is_kept].sum(axis=1))


def _true_cells(regions: Partition, truth: np.ndarray) -> np.ndarray:
    cells = np.zeros((len(regions.table), truth.shape[1]), np.float32)
    np.add.at(cells, regions.of_patch, truth)
    return cells


def _examples(
    lessons: Iterable[Lesson], networks: dict[str, Network], random: np.random.Generator
) -> dict[str, Examples]:
    found: dict[str, list[Examples]] = {name: [] for name in CUE_COUNTS}

    def judge(
        lesson: Lesson, name: str, regions: Partition, pairs: np.ndarray, cues: np.ndarray
    ) -> np.ndarray:
        cells = _true_cells(regions, lesson.truth)
        owners = cells.argmax(axis=1)
        purity = cells.max(axis=1) / np.maximum(cells.sum(axis=1), 1)
        is_boundary = owners[pairs[:, 0]] != owners[pairs[:, 1]]
        # A mistake costs as many cells as the smaller region has.
        importance = np.sqrt(np.minimum(regions.table[pairs[:, 1], COUNT], 400))
        chance = _KEPT[name] * importance * (purity[pairs].min(axis=1) > 0.65)
        # The truth calls a table, its legs and the floor all 0, which says nothing of borders.
        is_known = owners[pairs].any(axis=1) | _is_flush(regions, pairs, lesson.layout.structure)
        is_kept = (random.random(len(pairs)) < chance) & is_known
        found[name].append(Examples(cues.T[is_kept], is_boundary[is_kept]))
        if networks:
            return networks[name](cues)
        return (np.where(is_boundary, 3, -3.5) + random.normal(0, 1, len(pairs))).astype(np.float32)

    for lesson in lessons:
        grow_seeds(lesson.layout, partial(judge, lesson))
    return {name: Examples.joined(parts) for name, parts in found.items()}


def _is_flush(regions: Partition, pairs: np.ndarray, structure: Structure) -> np.ndarray:
    """Which pairs are of a support and another region that lies in its plane."""
    is_flush = (pairs < len(structure.planes)).sum(axis=1) == 1
    support, region = pairs[is_flush].T
    table, upright = regions.table[region], structure.upright
    centres = (table[:, POINT : POINT + 3] / table[:, COUNT, None] - upright[:, 3]) @ upright[:, :3]
    normals, offsets = structure.equations[support, :3], structure.equations[support, 3]
    heights = (centres * normals).sum(axis=1) + offsets
    is_flush[is_flush] = np.abs(heights) < _FLUSH * np.maximum(centres[:, 2], 1) ** 2
    return is_flush
