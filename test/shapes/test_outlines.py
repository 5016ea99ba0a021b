import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_segmentation import Camera, Parameters, Segmenter
from rgbd_segmentation.drawing.colors import colors_for
from rgbd_segmentation.regions.runs import find_runs
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.shapes.clouds import RegionPixels
from rgbd_segmentation.shapes.outlines import Borders, _count_sides
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from test.truth import plane_on

shapely = pytest.importorskip("shapely")


def in_pixels(ring):
    return np.round(100 * ring[:, :2], 6)


def polygon_of(mask):
    """A mask's polygon in pixels, through a camera that makes each a square centimetre."""
    camera = Camera(*mask.shape[::-1], fx=100, fy=100, cx=0, cy=0)
    frame = Frame(camera, Parameters(), np.ones(mask.shape), None)
    labels = mask.astype(np.uint16)
    labels.flags.writeable = False
    pixels = RegionPixels(frame, labels, colors_for(labels, labels).plane_palette)
    outline, holes, _, area = Borders(pixels, [1], np.array([[0, 0, -1.0]]), np.ones(1)).of(1)
    is_speckled = np.count_nonzero(np.diff(mask)) >= 24 * len(mask)
    assert is_speckled or 1e4 * area == pytest.approx(mask.sum(), rel=0.05, abs=0.51)
    return shapely.Polygon(in_pixels(outline), [*map(in_pixels, holes)])


@given(st.integers(0, 10**6), st.sampled_from([0.4, 1.0, 3.0]), st.floats(0.2, 0.6))
def test_any_region_gives_a_valid_polygon_near_its_pixels(seed, grain, share_missing):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((60, 80)), (0, 0), grain)
    blobs = (noise > np.quantile(noise, share_missing)).view(np.uint8)
    pieces = cv2.connectedComponents(blobs, connectivity=4)[1]
    mask = pieces == np.bincount(pieces.ravel())[1:].argmax() + 1

    polygon = polygon_of(mask)

    assert polygon.is_valid
    assert shapely.distance(polygon, shapely.points(np.argwhere(mask)[:, ::-1])).max() <= 2.5


@given(st.integers(0, 10**6))
def test_the_count_of_sides_is_the_borders_length(seed):
    labels = np.random.default_rng(seed).integers(0, 3, (7, 9), np.uint16)
    labels.flags.writeable = False
    masks = [np.pad(labels == label, 1) for label in (1, 2)]
    length = sum(np.diff(mask, axis=axis).sum() for mask in masks for axis in (0, 1))
    assert _count_sides(labels, find_runs(labels)) == length


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2)])
def test_the_thinnest_regions_have_an_area(shape):
    polygon = polygon_of(np.ones(shape, bool))
    assert polygon.is_valid
    assert polygon.area > 0


def test_a_frame_keeps_its_window_and_loses_its_specks():
    mask = np.ones((60, 80), bool)
    mask[10:30, 10:40] = mask[45:48, 60:63] = False
    polygon = polygon_of(mask)
    (window,) = polygon.interiors
    assert len(polygon.exterior.coords) == len(window.coords) == 5
    assert polygon.area == pytest.approx(60 * 80 - 20 * 30, rel=0.015)


def test_a_speckled_plane_has_the_outline_of_a_whole_one():
    mask = np.zeros((100, 200), bool)
    mask[10:90, 10:190] = np.random.default_rng(0).random((80, 180)) > 0.3
    mask[30:60, 50:100] = False
    pieces = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1]
    polygon = polygon_of(pieces == np.bincount(pieces.ravel())[1:].argmax() + 1)
    assert len(polygon.interiors) == 1
    assert len(polygon.exterior.coords) < 20
    assert polygon.area == pytest.approx(80 * 180 - 30 * 50, rel=0.04)


def test_a_table_has_its_outline_and_a_hole_for_the_lid():
    scene = SCENES["lid"]
    truth = Simulator(color=False).render(scene)
    result = Segmenter(truth.camera).process(truth.depth)
    table = plane_on(result, truth.planes == scene.plane_id("table"))

    (hole,) = table.holes
    for ring in (table.outline, hole):
        np.testing.assert_allclose(ring @ table.normal + table.offset, 0, atol=1e-9)
    outline, hole = (
        shapely.Polygon(ring @ table.rotation[:, :2]) for ring in (table.outline, hole)
    )
    assert outline.exterior.is_ccw
    assert not hole.exterior.is_ccw
    assert outline.area == pytest.approx(1.3 * 0.8, rel=0.03)
    assert outline.area - hole.area == pytest.approx(table.area, rel=0.02)
    assert len(table.outline) < 40
