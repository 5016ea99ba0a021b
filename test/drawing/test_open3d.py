import numpy as np
import pytest

from rgbd_segmentation import Segmenter
from test.cli.scenes import CAMERA, frames

open3d = pytest.importorskip("open3d")


def test_a_result_becomes_clouds_outlines_and_boxes():
    result = Segmenter(CAMERA, pipeline="gmm").process(frames()[0].depth, frames()[0].color)
    table, box = result.planes[0], result.objects[0]

    def of_type(name):
        return [each for each in result.to_open3d() if type(each).__name__ == name]

    clouds, outlines, boxes = map(of_type, ("PointCloud", "LineSet", "OrientedBoundingBox"))

    assert (len(outlines), len(boxes)) == (len(result.planes), len(result.objects))
    assert len(clouds) == len(outlines) + len(boxes)
    np.testing.assert_allclose(clouds[0].points, result.points(table))
    np.testing.assert_allclose(clouds[0].colors[0] * 255, table.color)
    assert len(outlines[0].lines) == sum(map(len, (table.outline, *table.holes)))
    assert boxes[0].volume() == pytest.approx(np.prod(box.size))
    np.testing.assert_allclose(boxes[0].center, box.center)


def test_an_empty_result_has_no_geometry():
    assert Segmenter(CAMERA).process(np.zeros(CAMERA.shape, np.uint16)).to_open3d() == []
