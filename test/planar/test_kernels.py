"""Each fast stage against a slow and obvious one."""

from dataclasses import replace

import cv2
import numba
import numpy as np
import pytest

from rgbd_segmentation import Camera, Parameters
from rgbd_segmentation.compiler.simd.batches import read, write
from rgbd_segmentation.compiler.simd.tables import column
from rgbd_segmentation.geometry.least_squares import add_equations, eliminate
from rgbd_segmentation.planar.assemble.assembler import PlaneAssembler, found_planes
from rgbd_segmentation.planar.measure.fitter import CellFitter
from rgbd_segmentation.planar.measure.grid import batches
from rgbd_segmentation.planar.measure.surfaces import SURFACE, add_patches, solve
from rgbd_segmentation.planar.refine.candidates import (
    INLIER,
    LOOSE,
    SURROUNDED,
    Candidates,
    _list_candidates,
)
from rgbd_segmentation.planar.refine.pieces import Pieces, PixelLabels, cut_into_pieces
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import LEVEL, PIXEL, bin_of
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from rgbd_segmentation.tracking.cell_lookup import CellLookup, cells_seeing
from rgbd_segmentation.tracking.motion import CameraMotion

LENS = replace(KINECT, distortion=(0.2, -0.3, 0.002, -0.001, 0.1))


def measured(camera, metres):
    fitter = CellFitter(camera)
    return fitter.with_new_noise(fitter.fit(Frame(camera, Parameters(), metres, None)))


def test_patches_are_least_squares_fits_through_the_lens():
    rng = np.random.default_rng(0)
    w = 0.8 + LENS.rays @ (0.3, -0.4) + rng.normal(0, 0.002, LENS.shape)
    blocks = rng.random((LENS.height // 5, LENS.width // 5)) < np.linspace(0.7, 1.3, 128)
    has_depth = blocks.repeat(5, axis=0).repeat(5, axis=1)  # too wide to be bridged
    grid = measured(LENS, has_depth / w)
    for row, place in rng.integers(0, 60, (50, 2)):
        block = np.s_[8 * row : 8 * row + 8, 8 * place : 8 * place + 8]
        rays, values = LENS.rays[block][has_depth[block]], w[block][has_depth[block]]
        if len(rays) < 30:
            continue
        fit, error, *_ = np.linalg.lstsq(np.c_[rays, np.ones(len(rays))], values, rcond=None)
        cell = (row + 1) * grid.stride + place + 1
        patch = {name: column(grid.patches, name)[cell] for name in [*"xywab", "scatter"]}
        assert [patch[name] for name in "xyw"] == pytest.approx(
            [*rays.mean(0), values.mean()], abs=2e-5
        )
        assert [patch["a"], patch["b"]] == pytest.approx(fit[:2], abs=2e-3)
        assert patch["scatter"] == pytest.approx(error[0] / len(rays), rel=0.02)


@pytest.mark.parametrize("power", [0, 1, 2])
def test_noise_and_its_growth_with_depth_are_recovered(power):
    rng = np.random.default_rng(1)
    w = 0.7 + KINECT.rays @ (0.1, 0.8)
    noisy = w + 0.004 * w**power * rng.standard_normal(w.shape)
    table = measured(KINECT, 1 / noisy).noise
    for level in (0.45, 0.95):
        sigma = np.sqrt(table[:, int(bin_of(level))])
        assert sigma[PIXEL] == pytest.approx(0.004 * level**power, rel=0.15)
        assert sigma[LEVEL] == pytest.approx(0.004 * level**power / 8, rel=0.4)


@numba.njit
def look_up(lookup, rays, cells):
    write(cells, 0, cells_seeing(lookup, (read(rays[0], 0), read(rays[1], 0), read(rays[2], 0))))


@pytest.mark.parametrize("camera", [KINECT, LENS, replace(KINECT, distortion=(-0.15, 0, 0, 0))])
def test_a_ray_finds_the_cell_that_sees_it(camera):
    stride, rng = CellFitter(camera).stride, np.random.default_rng(2)
    places = rng.integers(-3, (83, 63), (64, 2))
    is_seen = ((places >= 0) & (places < (80, 60))).all(axis=1)
    pixels = 8 * places + 3.5 + rng.uniform(-1, 1, (64, 2)) * (1 if camera.distortion else 3.9)
    rays, cells = np.float32([*camera.rays_at(pixels).T, np.ones(64)]), np.zeros(64, np.int32)
    rays[:, :5] *= -1  # behind the camera
    is_seen[:5] = False
    look_up(CellLookup.of(camera, 8), 2 * rays, cells)
    assert np.array_equal(cells, is_seen * ((places + 1) @ (1, stride)))


@numba.njit
def fit_all(grid, owners, surfaces):
    for start in batches(grid):
        add_patches(surfaces, owners, grid.patches, start, read(owners, start) != 0)
    for surface in surfaces:
        solve(surface)


def test_batches_of_patches_add_up_to_a_weighted_fit_of_their_pixels():
    rng = np.random.default_rng(4)
    w = 0.8 + KINECT.rays @ (0.3, -0.4) + 0.05 * KINECT.rays[..., 0] ** 2
    grid = measured(KINECT, 1 / w)
    owners, surfaces = np.zeros(len(grid.valid), np.int32), np.zeros(4, SURFACE)
    inner = np.arange(62 * 82).reshape(62, 82)[1:-1, 1:-1]
    owners[inner] = rng.integers(0, 3, inner.shape)
    owners[inner[-1, -2:]] = 3  # small, and far from the image's centre
    fit_all(grid, owners, surfaces)

    of_pixel = inner.repeat(8, axis=0).repeat(8, axis=1)
    for label in (1, 2, 3):
        mask = owners[of_pixel] == label
        roots = np.sqrt(column(grid.patches, "level_weight")[of_pixel[mask]])[:, None]
        rows = np.c_[KINECT.rays[mask], np.ones(mask.sum()), w[mask]] * roots
        fit = np.linalg.lstsq(rows[:, :3], rows[:, 3], rcond=None)[0]
        assert [surfaces[label][name] for name in "abc"] == pytest.approx(fit, abs=1e-4)
        assert surfaces[label]["pixels"] == mask.sum()


def test_candidates_are_the_labels_around_each_cell():
    grid, rng = measured(KINECT, np.ones(KINECT.shape)), np.random.default_rng(5)
    labels = rng.choice(np.int32([0, 1, 2, 3]), len(grid.valid), p=[0.2, 0.6, 0.1, 0.1])
    candidates, start = Candidates.with_room(), 300
    size = _list_candidates(grid, labels, start, -2, candidates)

    expected = set()
    for lane in range(1, 64):
        around = labels[start + lane + grid.around].tolist()
        for label in set(around) - {0}:
            reach = LOOSE if around.count(label) >= SURROUNDED else INLIER
            expected.add((lane, start + lane + grid.around[around.index(label)], reach))
    assert sorted(candidates.records[:size][["lane", "anchor", "reach"]].tolist()) == sorted(
        expected
    )


@numba.njit
def add_columns(sums, t):
    terms = read(t[0], 0), read(t[1], 0), read(t[2], 0), read(t[3], 0), read(t[4], 0)
    add_equations(sums, (*terms, read(t[5], 0), read(t[6], 0)))


def test_elimination_solves_least_squares():
    table, sums = np.random.default_rng(3).integers(-9, 9, (64, 7)), np.zeros((7, 7))
    add_columns(sums, np.ascontiguousarray(table.T, np.float32))
    assert np.array_equal(sums[:6], np.triu(table.T @ table)[:6])
    eliminate(sums, 6)
    fit, error, *_ = np.linalg.lstsq(table[:, :6], table[:, 6], rcond=None)
    assert sums[:6, 6] == pytest.approx(fit)
    assert sums[6, :6].sum() == pytest.approx((table[:, 6] ** 2).sum() - error[0])


@pytest.mark.parametrize("seed", range(8))
def test_components_of_masks_match_opencv(seed):
    camera, rng = Camera(96, 64, 100, 100, 48, 32), np.random.default_rng(seed)
    fields = [cv2.GaussianBlur(rng.normal(size=camera.shape), (0, 0), 2.5 + seed) for _ in range(4)]
    labels, grid = np.argmax(fields, axis=0), measured(camera, np.ones(camera.shape))
    pieces = Pieces.with_room(len(grid.valid))
    cut_into_pieces(grid, np.float32(labels), pieces)
    assembler = PlaneAssembler(min_pixels=1, merges=False)
    assembly = assembler.assemble(grid, PixelLabels(pieces, np.zeros(4, SURFACE)))
    planes = assembly.planes
    planes["id"], planes["is_shown"] = np.arange(len(planes)) + 1, True
    found = found_planes(camera, grid, assembly, CameraMotion(np.eye(4), None, None)).labels

    expected = np.zeros_like(labels)
    for label in (1, 2, 3):
        parts = cv2.connectedComponents(np.uint8(labels == label), connectivity=4)[1]
        expected += np.where(parts > 0, parts + 1000 * label, 0)
    pairs = np.unique(np.stack([found.ravel(), expected.ravel()]), axis=1)
    assert pairs.shape[1] == len(np.unique(found)) == len(np.unique(expected))
    assert np.array_equal(np.bincount(found.ravel())[1:], planes["pixels"])


@pytest.mark.parametrize(("width", "focal"), [(160, 131), (240, 225), (320, 280), (640, 525)])
def test_the_edges_of_a_room_do_not_pass_for_noise_in_a_small_image(width, focal):
    camera = Camera(width, width * 3 // 4, focal, focal, width / 2, width * 3 / 8)
    depth = Simulator(camera, color=False).render(SCENES["room"]).depth
    level = np.sqrt(measured(camera, depth).noise[LEVEL, int(bin_of(0.6))])
    assert 0.0005 < level < 0.0025  # 0.0011 on a bare wall
