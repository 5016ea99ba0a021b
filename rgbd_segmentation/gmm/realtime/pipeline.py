"""Su et al.'s stages on a few hundred patches, returning to pixels only along borders."""

import math

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.simd.tiles import SIDE
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.gmm.energy import PUBLISHED_SMOOTHNESS
from rgbd_segmentation.gmm.mixtures import fit, samples_of, unfitted
from rgbd_segmentation.gmm.network import shipped_networks
from rgbd_segmentation.gmm.realtime.cells import Cells, Grid
from rgbd_segmentation.gmm.realtime.layout import Layout, Partition, lay_out
from rgbd_segmentation.gmm.realtime.memory import Past, Roster, carry_labels
from rgbd_segmentation.gmm.realtime.patch_cut import cut_patches
from rgbd_segmentation.gmm.realtime.pixel_cut import PixelCut
from rgbd_segmentation.gmm.realtime.regions import COUNT, LEAD, PAST
from rgbd_segmentation.gmm.realtime.seeds import grow_seeds
from rgbd_segmentation.gmm.realtime.supports import support_ids
from rgbd_segmentation.gmm.realtime.things import find_objects
from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes, no_objects
from rgbd_segmentation.regions.overlaps import overlaps
from rgbd_segmentation.sensor.frame import Frame

_SAMPLE_STRIDE = 3  # cells between the samples that the mixtures are fitted to
_NO_PAST = Past(
    np.zeros(0), np.zeros(0), np.zeros(0, np.uint16), np.zeros(0, np.int64), unfitted(0), 0
)


class RealtimeObjects:
    """Finds the objects in one camera's frames, in order."""

    def __init__(self, camera: Camera, parameters: Parameters) -> None:
        self._grid = Grid(camera)
        self._is_warm = parameters.warm_start
        self._smoothness = parameters.smoothness / PUBLISHED_SMOOTHNESS
        self._solver = create_solver(parameters.solver)
        pixel_count = camera.width * camera.height
        self._pixel_cut = PixelCut(self._grid, pixel_count, self._solver, self._smoothness)
        self._networks = shipped_networks()
        self._roster = Roster()
        self._past = _NO_PAST
        self._unknown = np.full(math.prod(self._grid.shape), NONE, np.int32)

    def prepare(self, frame: Frame) -> Cells | None:
        """The work that needs no planes."""
        if frame.color is None:
            raise ValueError("color is None; the gmm pipeline needs a colour image")
        return self._grid.cells(frame) if min(frame.camera.shape) >= SIDE else None

    def process(
        self, frame: Frame, cells: Cells | None, planes: FoundPlanes, _up: Vector
    ) -> FoundObjects:
        """The objects in the next frame."""
        if cells is None or not cells.points[:, 2].any():
            # A driver's empty frame says nothing of the scene, so the past is kept.
            return no_objects(frame.camera.shape)
        past, carried = self._recall(cells, planes.motion)
        hints = carried if self._is_warm else self._unknown
        layout = lay_out(cells, self._grid.sample(planes.labels), planes, hints, past.support_count)

        seeds, odds = grow_seeds(layout, lambda name, _, __, cues: self._networks[name](cues))
        mixtures = _fit_mixtures(layout, seeds, past)
        labels = cut_patches(self._solver, layout, odds, seeds, mixtures, self._smoothness)
        regions = layout.partition.merged(labels, len(mixtures))

        objects = find_objects(regions, layout, past.ids, self._networks["things"])
        cell_labels = regions.of_cell(layout.patches)
        ids = self._identify(layout, regions, objects, cell_labels, carried, past)
        supports = support_ids(layout, regions, planes, past.support_ids)
        image, counts = self._pixel_cut.label(frame, cells, cell_labels, ids, mixtures)

        depth, support_count = cells.points[:, 2].copy(), len(layout.structure.planes)
        self._past = Past(depth, cell_labels, ids, supports, mixtures, support_count)
        objects = objects[counts[objects] > 0]
        objects = objects[np.argsort(-counts[objects], kind="stable")]
        return FoundObjects(
            image,
            ids[objects],
            counts[objects],
            np.ones(len(objects)),
            support_ids=supports[objects],
        )

    def _recall(self, cells: Cells, motion: np.ndarray | None) -> tuple[Past, np.ndarray]:
        """The previous frame and each cell's label in it, unless that was another scene."""
        past = self._past
        carried = None if past is _NO_PAST else carry_labels(past, cells, self._grid, motion)
        if carried is None:
            self._roster.forget()
            return _NO_PAST, self._unknown
        if motion is not None:
            self._roster.move(motion)
        return past, carried

    def _identify(
        self,
        layout: Layout,
        regions: Partition,
        objects: np.ndarray,
        cell_labels: np.ndarray,
        carried: np.ndarray,
        past: Past,
    ) -> np.ndarray:
        """Each region's id, which is 0 unless it is among the objects."""
        ranks = np.full(len(regions.table) + 1, NONE, np.int32)
        ids = np.zeros(len(regions.table), np.uint16)
        ranks[objects] = np.arange(len(objects))
        shared = overlaps(ranks.take(cell_labels), len(objects), carried, len(past.ids))
        table, upright = regions.table[objects], layout.structure.upright
        ids[objects] = self._roster.identify(table, upright, shared, past.ids)
        return ids


def _fit_mixtures(layout: Layout, seeds: Partition, past: Past) -> np.ndarray:
    """A seed that continues a previous label starts from its mixtures, and needs fewer passes."""
    table, mixtures = seeds.table, unfitted(len(seeds.table))
    is_old = 2 * table[:, LEAD] > table[:, COUNT]
    mixtures[is_old] = past.mixtures[table[is_old, PAST].astype(int)]
    depth = layout.cells.points[::_SAMPLE_STRIDE, 2]
    labels = seeds.of_cell(layout.patches[::_SAMPLE_STRIDE])
    samples = samples_of(layout.cells.colors[::_SAMPLE_STRIDE], depth)
    fit(mixtures, samples, labels, passes=1 if is_old.any() else 2)
    return mixtures
