"""Su et al.'s stages on a thousand patches, returning to pixels only along borders."""

import numpy as np

import rgbd_segmentation.gmm.regions as area
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.frame import Frame
from rgbd_segmentation.gmm.cells import Grid
from rgbd_segmentation.gmm.energy import PUBLISHED_SMOOTHNESS
from rgbd_segmentation.gmm.groups import NONE
from rgbd_segmentation.gmm.layout import Layout, lay_out
from rgbd_segmentation.gmm.memory import SIGHTING, Past, Roster, carry_labels, overlaps
from rgbd_segmentation.gmm.mixtures import fit, samples_of, unfitted
from rgbd_segmentation.gmm.network import shipped_networks
from rgbd_segmentation.gmm.patch_cut import cut_patches
from rgbd_segmentation.gmm.pixel_cut import PixelCut
from rgbd_segmentation.gmm.seeds import Partition, grow_seeds
from rgbd_segmentation.gmm.things import camera_centres, is_object, support_ids
from rgbd_segmentation.graphcut.solver import create_solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes

_INERTIA = 1.5  # log-odds by which the previous frame's verdict on a border sways this one's
_SAMPLE_STRIDE = 3  # cells between the samples that the mixtures are fitted to


class RealtimeObjects:
    """Finds the objects in one camera's frames, in order."""

    def __init__(self, camera: Camera, parameters: Parameters) -> None:
        self._grid = Grid(camera)
        self._is_warm = parameters.warm_start
        self._smoothness = parameters.smoothness / PUBLISHED_SMOOTHNESS
        self._solver = create_solver(parameters.solver)
        self._pixel_cut = PixelCut(camera, self._grid.step, self._solver, self._smoothness)
        self._networks = shipped_networks()
        self._roster = Roster()
        self._past: Past | None = None

    def process(self, frame: Frame, planes: FoundPlanes) -> FoundObjects:
        """The objects in the next frame, which must have colour."""
        layout = lay_out(self._grid, frame, planes)
        cells, structure, patches, partition, patch_planes = layout
        support_count = len(structure.planes)
        past, history = self._recall(layout, planes.motion)
        hints = history if self._is_warm else history[:, :0]

        seeds, odds = self._seeds(layout, hints)
        mixtures, start = self._mixtures(layout, seeds, past, hints)
        labels = cut_patches(
            self._solver,
            partition,
            odds,
            seeds.of_patch,
            start,
            mixtures,
            support_count,
            cells.angle,
            self._smoothness,
        )
        regions = partition.merged(labels, len(mixtures))

        shares = _shares(regions, history)
        objects = np.flatnonzero(is_object(regions, support_count, shares @ (past.ids > 0) > 0.5))
        ids = np.zeros(len(mixtures), np.uint16)
        sightings = _sightings(regions.table[objects], structure.upright)
        ids[objects] = self._roster.identify(sightings, shares[objects], past.ids)
        cell_labels = regions.of_cell(patches)
        self._past = Past(cells.points[:, 2].copy(), cell_labels, ids, mixtures)

        image, counts = self._pixel_cut.label(frame, cells, cell_labels, ids, mixtures)
        supports = support_ids(partition, patch_planes, regions, structure, planes)
        objects = objects[np.argsort(-counts[objects], kind="stable")]
        objects = objects[counts[objects] > 0]
        return FoundObjects(image, ids[objects], counts[objects], supports[objects])

    def _recall(self, layout: Layout, motion: np.ndarray | None) -> tuple[Past, np.ndarray]:
        """The previous frame, and how many cells of each patch had each of its labels."""
        past, count = self._past, len(layout.partition.table)
        labels = None if past is None else carry_labels(past, layout.cells, self._grid, motion)
        if past is None or labels is None:
            self._roster.forget()
            nothing = np.zeros(0, np.uint16)
            return Past(nothing, nothing, nothing, unfitted(0)), np.zeros((count, 0), np.float32)
        self._roster.move(motion)
        return past, overlaps(layout.patches, count, labels, len(past.ids))

    def _seeds(self, layout: Layout, hints: np.ndarray) -> tuple[Partition, np.ndarray]:
        def judge(name: str, regions: Partition, pairs: np.ndarray, cues: np.ndarray) -> np.ndarray:
            odds = self._networks[name](cues)
            if name == "shape" and hints.size:
                shares = _shares(regions, hints)
                a, b = shares[pairs[:, 0]], shares[pairs[:, 1]]
                odds += _INERTIA * (a.sum(axis=1) * b.sum(axis=1) - 2 * (a * b).sum(axis=1))
            return odds

        return grow_seeds(layout.cells, layout.structure, layout.patches, layout.partition, judge)

    def _mixtures(
        self, layout: Layout, seeds: Partition, past: Past, hints: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each seed's mixtures, and the seed that continues each patch's previous label."""
        mixtures, start = unfitted(len(seeds.table)), seeds.of_patch
        if hints.size:
            shares = _shares(seeds, hints)
            is_old = shares.max(axis=1) > 0.5
            mixtures[is_old] = past.mixtures[shares.argmax(axis=1)[is_old]]
            heirs = (shares * seeds.table[:, area.COUNT, None]).argmax(axis=0).astype(np.int32)
            start = np.where(hints.any(axis=1), heirs[hints.argmax(axis=1)], start)
        cells = layout.cells
        depth = cells.points[::_SAMPLE_STRIDE, 2]
        labels = np.where(
            depth > 0, seeds.of_cell(layout.patches[::_SAMPLE_STRIDE]), np.int32(NONE)
        )
        fit(
            mixtures,
            samples_of(cells.colors[::_SAMPLE_STRIDE], depth),
            labels,
            2 if hints.size else 3,
        )
        return mixtures, start


def _shares(regions: Partition, history: np.ndarray) -> np.ndarray:
    """The share of each region's cells that had each previous label."""
    totals = np.zeros((len(regions.table), history.shape[1]), np.float32)
    patch, label = np.nonzero(history)
    np.add.at(totals, (regions.of_patch[patch], label), history[patch, label])
    return totals / np.maximum(regions.table[:, area.COUNT, None], 1)


def _sightings(table: np.ndarray, upright: np.ndarray) -> np.ndarray:
    sightings = np.zeros(len(table), SIGHTING)
    sightings["area"] = table[:, area.WIDTH] ** 2 / table[:, area.COUNT]
    sightings["centre"] = camera_centres(table, upright)
    sightings["color"] = table[:, area.COLOR : area.COLOR + 3] / table[:, area.COUNT, None]
    return sightings
