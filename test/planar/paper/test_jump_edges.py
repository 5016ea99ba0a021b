import cv2
import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.planar.paper.jump_edges import bridge, find_jump_edges, smallest_jump, thin

CAMERA = Camera(60, 40, fx=525, fy=525, cx=30, cy=20)


def step(share):
    metres = np.full(CAMERA.shape, 2, np.float32)
    metres[:, 30:] *= 1 + share
    return metres


def pieces(mask, connectivity):
    return cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)[0] - 1


def test_a_step_gives_one_line_from_border_to_border():
    edges = find_jump_edges(step(1.1 * smallest_jump(CAMERA)), CAMERA)
    assert (edges.sum(axis=1) == 1).all()
    assert edges[:, 29:31].sum() == 40
    assert not find_jump_edges(step(0.9 * smallest_jump(CAMERA)), CAMERA).any()


def test_a_disc_is_cut_off_from_the_wall_behind_it():
    metres = cv2.circle(step(0), (30, 20), 12, 1.0, cv2.FILLED)
    assert pieces(~find_jump_edges(metres, CAMERA), connectivity=4) == 2


def test_creases_and_spikes_are_no_edges():
    metres = (2 + 2 * np.abs(CAMERA.rays[..., 0]) * np.tan(np.radians(70))).astype(np.float32)
    metres[10, 10], metres[30, 45] = 5, 0
    assert not find_jump_edges(metres, CAMERA).any()


def test_thinning_leaves_the_middle_line():
    bar = np.zeros((9, 20), bool)
    bar[2:7] = True
    assert np.array_equal(np.argwhere(thin(bar)), [(4, column) for column in range(20)])


def test_thinning_keeps_shapes_and_holes():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(80, 80)), (0, 0), 2)
    blobs = np.pad(noise > 0, 2)
    lines = thin(blobs)
    assert lines.sum() < 0.4 * blobs.sum()
    assert (pieces(lines, 8), pieces(~lines, 4)) == (pieces(blobs, 8), pieces(~blobs, 4))


def test_bridging_closes_gaps_of_one_pixel_only():
    line = np.zeros((5, 12), bool)
    line[2] = [1, 1, 1, 0, 1, 1, 1, 0, 0, 1, 1, 1]
    assert np.argwhere(bridge(line) & ~line).tolist() == [[1, 3], [2, 3], [3, 3]]
