from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import Segmenter
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from test.truth import pixels_of, plane_on, true_result


@pytest.fixture(scope="module")
def truth():
    return Simulator().render(SCENES["room"])


def test_plane_statistics_equal_numpys(truth):
    result = true_result(truth)
    for plane in result.planes:
        points = result.points(plane).astype(float)
        distances = points @ plane.normal + plane.offset
        np.testing.assert_allclose(plane.centroid, points.mean(axis=0), atol=1e-5)
        assert plane.rms == pytest.approx(np.sqrt(np.mean(distances**2)), rel=1e-3)


@pytest.mark.parametrize("distortion", [(), (-0.25, 0.05, 0.002, 0.0), (0.25, -0.1, 0.0, 0.0)])
def test_areas_are_within_five_percent(distortion):
    camera, scene = replace(KINECT, distortion=distortion), SCENES["lid"]
    simulator = Simulator(camera, color=False)
    for name, area, shown in (
        ("table", 1.3 * 0.8, scene.without("lid")),
        ("lid", 0.36 * 0.26, scene),
    ):
        truth = simulator.render(shown)
        result = Segmenter(camera).process(truth.depth)
        plane = plane_on(result, truth.planes == scene.plane_id(name))
        assert plane.area == pytest.approx(area, rel=0.05)


def test_a_cloud_holds_each_regions_points_label_and_colour(truth):
    result = true_result(truth)
    regions = [*result.planes[:3], *result.objects[:2]]
    cloud, photo = result.cloud(regions), result.cloud(regions, photo=True)

    points = np.column_stack([cloud[axis] for axis in "xyz"])
    counts = [len(result.points(region)) for region in regions]
    np.testing.assert_array_equal(points, np.concatenate([result.points(r) for r in regions]))
    np.testing.assert_array_equal(cloud["label"], np.repeat([r.id for r in regions], counts))
    id_colors = np.repeat([region.color for region in regions], counts, axis=0)
    for rows, colors in ((cloud, id_colors), (photo, truth.color[pixels_of(points, KINECT)])):
        np.testing.assert_array_equal(rows["rgb"].copy().view("u4"), colors @ [65536, 256, 1])
        assert np.isfinite(rows["rgb"]).all()


def test_depth_that_only_bridges_a_gap_gives_no_label_and_no_point(truth):
    depth = truth.depth.copy()
    depth[::2] = depth[:, ::2] = 0
    result = Segmenter(truth.camera).process(depth)
    assert not result.plane_labels[depth == 0].any()
    counts = [plane.pixel_count for plane in result.planes]
    assert counts == sorted(counts, reverse=True)
    assert counts == [len(result.points(plane)) for plane in result.planes]
    assert sum(counts) == np.count_nonzero(result.plane_labels) > 0.8 * np.count_nonzero(depth)
