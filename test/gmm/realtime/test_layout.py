"""The running sums, against the same values worked out from the cells."""

from collections import Counter

import numpy as np
import pytest

import rgbd_segmentation.gmm.realtime.borders as edge
import rgbd_segmentation.gmm.realtime.regions as area
import rgbd_segmentation.gmm.realtime.shapes as shape
from rgbd_segmentation import Parameters, planar
from rgbd_segmentation.gmm.realtime.cells import Grid
from rgbd_segmentation.gmm.realtime.layout import lay_out
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.overlaps import overlaps
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator

GRID, SCENE = Grid(KINECT), SCENES["curved"]


@pytest.fixture(scope="module")
def truth():
    return Simulator().render(SCENE)


@pytest.fixture(scope="module")
def layout(truth):
    frame = Frame(KINECT, Parameters(), truth.depth, truth.color)
    cells, planes = GRID.cells(frame), planar.create(KINECT, Parameters()).process(frame)
    return lay_out(cells, GRID.sample(planes.labels), planes, np.full_like(cells.donors, NONE), 0)


@pytest.fixture(scope="module")
def true_cells(truth, layout):
    """How many measured cells of each patch lie on each true object."""
    labels = np.where(layout.cells.points[:, 2] > 0, GRID.sample(truth.objects), np.int32(NONE))
    count = len(layout.partition.table)
    return overlaps(layout.patches, count, labels.astype(np.int32), len(SCENE.solids) + 1)


@pytest.fixture(scope="module")
def objects(layout, true_cells):
    return layout.partition.merged(true_cells.argmax(axis=1).astype(np.int32), true_cells.shape[1])


def test_patches_are_small_and_keep_to_one_object(layout, true_cells):
    free = true_cells[len(layout.structure.planes) :]
    assert 6 < free.sum(axis=1).mean() < 25
    assert free.max(axis=1).sum() > 0.95 * free.sum()


def test_the_upright_frame_stands_on_the_table(truth, layout):
    upright = layout.structure.upright
    assert upright[:, :3] @ upright[:, :3].T == pytest.approx(np.eye(3), abs=1e-5)
    assert upright[2, :3] == pytest.approx(truth.up, abs=0.01)


def test_merged_sums_describe_the_merged_cells(layout, objects):
    label, upright = SCENE.object_id("drum"), layout.structure.upright
    is_own = (objects.of_cell(layout.patches) == label) & (layout.cells.points[:, 2] > 0)
    points = layout.cells.points[is_own] @ upright[:, :3].T + upright[:, 3]
    row = objects.table[label]
    assert row[area.COUNT] == is_own.sum()
    assert row[area.POINT : area.POINT + 3] == pytest.approx(points.sum(axis=0), rel=1e-4)
    reaches = row[[area.TOP, area.UNDERSIDE, area.AHEAD, area.BEHIND]]
    assert reaches == pytest.approx(
        [points[:, 2].max(), -points[:, 2].min(), points[:, 0].max(), -points[:, 0].min()], abs=1e-5
    )
    assert area.camera_centre(objects.table, label, upright) == pytest.approx(
        layout.cells.points[is_own].mean(axis=0), abs=1e-4
    )


def test_merged_borders_equal_borders_measured_afresh(layout, objects):
    labels = objects.of_cell(layout.patches)
    image = labels.reshape(GRID.shape)
    pairs = [
        *zip(image[1:].flat, image[:-1].flat, strict=True),
        *zip(image.T[1:].flat, image.T[:-1].flat, strict=True),
    ]
    lengths = Counter(
        tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1] and NONE not in pair
    )
    merged = dict(zip(map(tuple, objects.borders.ends), objects.borders.sums, strict=True))
    assert {ends: sums[edge.LENGTH] for ends, sums in merged.items()} == lengths
    for ends, sums in zip(*edge.measure_borders(layout.cells, labels, labels), strict=True):
        assert merged[tuple(ends)][edge.SIDES :] == pytest.approx(sums[edge.SIDES :], abs=0.01)


@pytest.mark.parametrize(("name", "outward"), [("drum", 1), ("ball", 1), ("bowl", -1)])
def test_the_axis_of_a_round_thing_is_found(truth, layout, objects, name, outward):
    shapes = np.zeros((1, shape.COLUMNS))
    label = SCENE.object_id(name)
    upright = layout.structure.upright
    shape.describe(objects.table, label, shapes, 0)
    assert shapes[0, shape.AXIS : shape.AXIS + 2] == pytest.approx(
        upright[:2, :3] @ truth.boxes[label].center, abs=0.02
    )
    assert np.sign(shapes[0, shape.ROUNDNESS + 1]) == outward
