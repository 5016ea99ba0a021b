"""Each fast stage against a slow and obvious one."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_segmentation import Camera, Parameters
from rgbd_segmentation.frame import Frame
from rgbd_segmentation.planar.borders import Claims
from rgbd_segmentation.planar.cells import Cells
from rgbd_segmentation.planar.elimination import eliminate
from rgbd_segmentation.planar.grid import cell_on_ray
from rgbd_segmentation.planar.layout import Layout
from rgbd_segmentation.planar.noise import LEVEL, PIXEL, bin_of
from rgbd_segmentation.planar.surfaces import SURFACE
from rgbd_segmentation.simulation.simulator import KINECT

LENS = replace(KINECT, distortion=(0.2, -0.3, 0.002, -0.001, 0.1))


def measured(camera, metres):
    cells = Cells(camera)
    cells.measure(Frame(camera, Parameters(), metres, None))
    return cells


def test_patches_are_least_squares_fits_through_the_lens():
    rng = np.random.default_rng(0)
    w = 0.8 + LENS.rays @ (0.3, -0.4) + rng.normal(0, 0.002, LENS.shape)
    has_depth = rng.random(LENS.shape) < np.linspace(0.5, 1.5, LENS.width)
    cells = measured(LENS, has_depth / w)
    for row, column in rng.integers(0, 60, (50, 2)):
        block = np.s_[8 * row : 8 * row + 8, 8 * column : 8 * column + 8]
        rays, values = LENS.rays[block][has_depth[block]], w[block][has_depth[block]]
        fit, error, *_ = np.linalg.lstsq(np.c_[rays, np.ones(len(rays))], values, rcond=None)
        patch = cells.patches[(row + 1) * cells.grid.stride + column + 1]
        assert [patch[name] for name in "xyw"] == pytest.approx(
            [*rays.mean(0), values.mean()], abs=2e-5
        )
        assert [patch["a"], patch["b"]] == pytest.approx(fit[:2], abs=2e-3)
        assert patch["scatter"] == pytest.approx(error[0] / len(rays), rel=0.02)


@pytest.mark.parametrize("power", [0, 1, 2])
@pytest.mark.parametrize("dropout", [0, 0.15])
def test_noise_and_its_growth_with_depth_are_recovered(power, dropout):
    rng = np.random.default_rng(1)
    w = 0.7 + KINECT.rays @ (0.1, 0.8)
    noisy = w + 0.004 * w**power * rng.standard_normal(w.shape)
    table = measured(KINECT, (rng.random(w.shape) >= dropout) / noisy).noise.table
    for level in (0.45, 0.95):
        sigma = np.sqrt(table[bin_of(level)])
        assert sigma[PIXEL] == pytest.approx(0.004 * level**power, rel=0.15)
        assert sigma[LEVEL] == pytest.approx(0.004 * level**power / 8, rel=0.4)


def test_a_ray_finds_its_cell_from_anywhere():
    grid, rng = Cells(LENS).grid, np.random.default_rng(2)
    for row, column, start_row, start_column in rng.integers(1, 61, (200, 4)):
        cell = row * grid.stride + column
        x, y = float(grid.lens["x"][cell]), float(grid.lens["y"][cell])
        assert cell_on_ray(grid, x, y, start_row, start_column) == cell


def test_elimination_solves_least_squares():
    table = np.random.default_rng(3).normal(size=(40, 7))
    sums = np.triu(table.T @ table)
    eliminate(sums)
    fit, error, *_ = np.linalg.lstsq(table[:, :6], table[:, 6], rcond=None)
    assert sums[:6, 6] == pytest.approx(fit)
    assert sums[6, :6].sum() == pytest.approx((table[:, 6] ** 2).sum() - error[0])


@pytest.mark.parametrize("seed", range(8))
def test_components_of_masks_match_opencv(seed):
    camera, rng = Camera(96, 64, 100, 100, 48, 32), np.random.default_rng(seed)
    fields = [cv2.GaussianBlur(rng.normal(size=camera.shape), (0, 0), 2.5 + seed) for _ in range(4)]
    labels, cells = np.argmax(fields, axis=0), measured(camera, np.ones(camera.shape))
    tiles = np.pad(labels, 8).reshape(10, 8, 14, 8).swapaxes(1, 2).reshape(-1, 64)
    claims = Claims.with_room(len(tiles))
    claims.counts[:] = 3
    for index in range(3):
        claim = claims.claims[:, index]
        claim["mask"] = np.packbits(tiles == index + 1, bitorder="little").view(np.int64)
        claim["label"], claim["weight"] = index + 1, 1
    layout = Layout(cells, min_pixels=1)
    layout.connect(np.zeros(4, SURFACE), claims)
    layout.keep_apart()
    planes = layout.list_planes()
    planes["id"], planes["is_shown"] = np.arange(len(planes)) + 1, True
    found = layout.found(planes, None).labels

    expected = np.zeros_like(labels)
    for label in (1, 2, 3):
        parts = cv2.connectedComponents(np.uint8(labels == label), connectivity=4)[1]
        expected += np.where(parts > 0, parts + 1000 * label, 0)
    pairs = np.unique(np.stack([found.ravel(), expected.ravel()]), axis=1)
    assert pairs.shape[1] == len(np.unique(found)) == len(np.unique(expected))
    assert np.array_equal(np.bincount(found.ravel())[1:], planes["pixels"])
