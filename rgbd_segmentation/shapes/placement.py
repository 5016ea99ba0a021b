"""Which objects are reported, and what their boxes are made from, from frame to frame."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.runtime.threads import NO_HELPERS, Helpers
from rgbd_segmentation.scene.extents import find_extents
from rgbd_segmentation.scene.samples import ObjectSampler, Samples
from rgbd_segmentation.scene.supports import SUPPORT, Support, possible_supports, up_from_objects
from rgbd_segmentation.scene.survey import Surveyor
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.shapes.following import WATCH, follow, start_watch
from rgbd_segmentation.shapes.snapshots import Placed, Snapshot

_STILL = np.eye(4)
_PER_OBJECT = "ids", "pixel_counts", "confidences", "ages"  # of FoundObjects
_CENTER_REACH = 3.0  # radii of the silhouette, within which of the middle a box's centre lies


class Placement(NamedTuple):
    """The objects that are reported. It holds no earlier frame alive."""

    objects: FoundObjects
    placed: tuple[Placed, ...] = ()  # one for each
    supports: tuple[Support, ...] = ()


class _Watched(NamedTuple):
    snapshot: Snapshot
    watch: np.record  # a WATCH


class _Scene(NamedTuple):
    """What one frame's objects share."""

    supports: tuple[Support, ...]
    table: np.ndarray  # the same, as SUPPORT records
    up: np.ndarray
    step: np.ndarray  # the camera's, since the previous frame


class ObjectPlacer:
    """Follows one camera's objects, once they have their ids."""

    def __init__(
        self, camera: Camera, parameters: Parameters, helper: Helpers = NO_HELPERS
    ) -> None:
        self._helper = helper
        self._surveyor = Surveyor(camera, samples=160 * 120, by_border=False, gain=0.6)
        workspace = parameters.workspace
        self._workspace = np.reshape(workspace, (2, 3)) if any(workspace) else None
        self._watched: dict[int, _Watched] = {}

    def update(
        self, frame: Frame, planes: FoundPlanes, objects: FoundObjects, up: Vector
    ) -> Placement:
        """Take in the next frame. `up` is zeros if it is unknown."""
        previous, self._watched = {} if planes.motion is None else self._watched, {}
        if not len(objects.ids):
            return Placement(objects)
        ids, extents = objects.ids.tolist(), self._helper.submit(find_extents, frame, objects)
        sampler = ObjectSampler(frame, planes, objects)

        @cache
        def samples(row: int) -> Samples:
            return sampler.sample(ids[row], int(objects.pixel_counts[row]), extents.result()[row])

        vertical = np.array(up)
        if not any(up):
            known = [
                previous[label].snapshot.samples if label in previous else samples(row)
                for row, label in enumerate(ids)
            ]
            vertical = up_from_objects(planes, objects, known)
        supports = possible_supports(planes, objects, vertical)
        step = _STILL if planes.motion is None else planes.motion
        z_axes, is_own = np.tile(vertical, (len(ids), 1)), objects.has_own_depth
        surveys = self._surveyor.update(frame, objects.labels, objects.ids, z_axes, step, is_own)
        scene = _Scene(supports, np.array([*supports], SUPPORT), vertical, step)
        rows = zip(ids, extents.result(), surveys["x_axis"], strict=True)
        for row, (label, extent, x_axis) in enumerate(rows):
            sample = partial(samples, row)
            self._watched[label] = _watch(previous.get(label), sample, extent, x_axis, scene)
        placed = [Placed(s, watch["look"]["motion"].copy()) for s, watch in self._watched.values()]
        placement = Placement(objects, tuple(placed), supports)
        if self._workspace is None:
            return placement
        return _inside(placement, self._workspace, _STILL if frame.pose is None else frame.pose)


def _watch(
    old: _Watched | None,
    sample: Callable[[], Samples],
    extent: np.record,
    x_axis: np.ndarray,
    scene: _Scene,
) -> _Watched:
    """An object keeps its snapshot while it looks the same, and else gets a new one."""
    first = None
    if old:
        has_changed, is_still = follow(old.watch, extent, x_axis, scene.table, scene.step)
        if not (has_changed or _has_new_supports(old, scene.supports)):
            return old
        first = (old.snapshot.first or old.snapshot) if is_still else None
    new = _Watched(
        Snapshot(sample(), scene.supports, x_axis, scene.up, first), np.empty(1, WATCH)[0]
    )
    start_watch(new.watch, new.snapshot.samples, extent, x_axis, scene.table)
    return new


def _has_new_supports(watched: _Watched, supports: tuple[Support, ...]) -> bool:
    """Whether an object with no plane beside it may now be seen to stand on one."""
    if watched.watch["neighbour"]:
        return False
    known = {support.id for support in watched.snapshot.supports}
    return any(not (each.id in known or each.is_on_object) for each in supports)


def _inside(placement: Placement, workspace: np.ndarray, pose: np.ndarray) -> Placement:
    """The objects whose boxes have their centres in the workspace."""

    def clearance(point: np.ndarray) -> float:
        point = pose[:3, :3] @ point + pose[:3, 3]
        return np.minimum(point - workspace[0], workspace[1] - point).min()

    def is_inside(placed: Placed) -> bool:
        # Only an object near the workspace's border needs its box now.
        edges, middle = placed.snapshot.samples.edges, placed.snapshot.samples.middle
        rim = edges["ray"] * np.where(edges["depth"], edges["depth"], middle[2])[:, None]
        radius = np.linalg.norm(rim - middle, axis=1).max()
        rough = clearance(placed.carried(middle))
        is_plain = abs(rough) > _CENTER_REACH * radius
        return (rough if is_plain else clearance(placed.estimate(()).box.center)) >= 0

    objects, is_kept = placement.objects, np.array([*map(is_inside, placement.placed)])
    if is_kept.all():
        return placement
    new_labels = np.zeros(int(objects.ids.max()) + 1, np.uint16)
    new_labels[objects.ids] = objects.ids * is_kept
    objects = objects._replace(
        labels=new_labels.take(objects.labels),
        **{name: getattr(objects, name)[is_kept] for name in _PER_OBJECT},
    )
    placed = [each for each, keep in zip(placement.placed, is_kept, strict=True) if keep]
    return Placement(objects, tuple(placed), placement.supports)
