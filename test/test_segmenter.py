import gc
import re
import runpy
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from numba.core import event

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator

CAMERA = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)
BOTH = pytest.mark.parametrize("pipeline", ["planar", "gmm"])
BOX_VALUES = ("id", "pixel_count", "center", "rotation", "size")
PLANE_VALUES = (*BOX_VALUES, "normal", "offset", "centroid", "area", "rms", "kind", "outline")
OBJECT_VALUES = (
    *BOX_VALUES,
    "support_id",
    "shape",
    "is_complete",
    "confidence",
    "age",
    "plane_ids",
)


@pytest.fixture(scope="module")
def frames():
    return list(Simulator(CAMERA).frames(SCENES["room"], 5, rate=10))


def everything(result):
    values = [result.plane_labels, result.object_labels, result.object_mask, result.up]
    values += [result.ground, result.obstacles, result.drop_offs, result.background]
    values += [result.overlay()]
    for plane in result.planes:
        values += [getattr(plane, name) for name in PLANE_VALUES]
        values += [*plane.holes, result.points(plane)]
    for found in result.objects:
        values += [getattr(found, name) for name in OBJECT_VALUES]
    return [None if value is None else np.asarray(value).tobytes() for value in values]


@BOTH
def test_a_result_is_the_same_whenever_it_is_read_and_whatever_was_read_before(frames, pipeline):
    eager, lazy = (Segmenter(CAMERA, pipeline=pipeline) for _ in range(2))
    expected = [everything(eager.process(frame.depth, frame.color)) for frame in frames]

    lazy.compile()
    depth, color, results = np.empty_like(frames[0].depth), np.empty_like(frames[0].color), []
    for frame in frames:
        depth[:], color[:] = frame.depth, frame.color
        results.append(lazy.process(depth, color))
    depth[:] = color[:] = 0
    assert [everything(result) for result in reversed(results)] == expected[::-1]


@BOTH
def test_reset_gives_a_new_segmenters_answer(frames, pipeline):
    segmenter = Segmenter(CAMERA, pipeline=pipeline)
    first = everything(segmenter.process(frames[0].depth, frames[0].color))
    segmenter.process(frames[4].depth, frames[4].color)
    segmenter.reset()
    assert everything(segmenter.process(frames[0].depth, frames[0].color)) == first


def test_a_result_cannot_be_changed(frames):
    result = Segmenter(CAMERA, pipeline="gmm").process(frames[0].depth, frames[0].color)
    plane, found = result.planes[0], result.objects[0]
    arrays = [result.plane_labels, result.object_labels, result.object_mask, result.ground]
    arrays += [plane.normal, plane.centroid, plane.outline, found.center, found.rotation]
    assert not any(array.flags.writeable for array in arrays)
    for owner, name in ((plane, "offset"), (plane, "area"), (result, "planes")):
        with pytest.raises(AttributeError):
            setattr(owner, name, 0)
    result.points(plane)[:] = 0
    assert result.points(plane).any()


@BOTH
def test_a_dropped_result_is_freed_without_the_garbage_collector(frames, pipeline):
    segmenter = Segmenter(CAMERA, pipeline=pipeline)
    segmenter.compile()
    gc.disable()
    try:
        result = segmenter.process(frames[0].depth, frames[0].color)
        everything(result)
        depth = weakref.ref(result._frame.depth)
        for frame in frames[1:3]:
            result = segmenter.process(frame.depth, frame.color)
        assert depth() is None
    finally:
        gc.enable()


def test_compiling_leaves_the_garbage_collector_as_it_was():
    thresholds = gc.get_threshold()
    Segmenter(CAMERA).compile()
    assert gc.get_threshold() == thresholds


def count_late_compilations(pipeline):
    frames = list(Simulator(CAMERA).frames(SCENES["room"], 5, rate=10))
    segmenter = Segmenter(CAMERA, pipeline=pipeline)
    segmenter.compile()
    with event.install_recorder("numba:compiler_lock") as compilations:
        for frame in [*frames, frames[-1], frames[-1]]:
            everything(segmenter.process(frame.depth, frame.color))
            result = segmenter.process(frame.depth / 1000, frame.color, up=[0, -1, 0])
            everything(result)
        segmenter.reset()
        everything(segmenter.process(frame.depth * (result.object_labels == 0), frame.color))
    return len(compilations.buffer)


@BOTH
def test_nothing_is_left_to_compile_after_compile(pipeline):
    """In a process of its own, since other tests have loaded every kernel in this one."""
    code = "import runpy, sys; print(runpy.run_path(sys.argv[1])[sys.argv[2]](sys.argv[3]))"
    command = [sys.executable, "-c", code, __file__, "count_late_compilations", pipeline]
    assert subprocess.check_output(command, text=True).strip() == "0"


def test_a_failed_frame_leaves_no_work_with_the_second_thread(frames, monkeypatch):
    depth, color = frames[0].depth, frames[0].color
    segmenter = Segmenter(CAMERA, pipeline="gmm", threads=2)
    expected = everything(segmenter.process(depth, color))
    finish, ended = segmenter._planar.finish, []

    def finish_slowly(frame):
        time.sleep(0.1)
        ended.append(finish(frame))
        return ended[-1]

    monkeypatch.setattr(segmenter._planar, "finish", finish_slowly)
    monkeypatch.setattr(segmenter._gmm, "process", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        segmenter.process(depth, color)
    assert ended
    segmenter.reset()
    assert everything(segmenter.process(depth, color)) == expected


def test_an_error_on_the_second_thread_reaches_the_caller(frames, monkeypatch):
    segmenter = Segmenter(CAMERA, pipeline="gmm", threads=2)
    segmenter.process(frames[0].depth, frames[0].color)
    monkeypatch.setattr(segmenter._planar, "begin", Mock(side_effect=MemoryError))
    with pytest.raises(MemoryError):
        segmenter.process(np.zeros_like(frames[0].depth), frames[0].color)


@BOTH
@pytest.mark.parametrize("missing", [np.uint16(0), np.float32("nan"), np.inf, -1.0])
def test_an_empty_frame_gives_an_empty_result(pipeline, missing):
    color = np.zeros((*CAMERA.shape, 3), np.uint8)
    result = Segmenter(CAMERA, pipeline=pipeline).process(np.full(CAMERA.shape, missing), color)
    assert result.planes == result.objects == ()
    assert result.plane_labels.dtype == result.object_labels.dtype == np.uint16
    assert not result.plane_labels.any()
    assert not result.overlay().any()
    assert result.ground.shape == result.obstacles.shape == (0, 3)
    assert len(result.cloud(result.planes)) == 0


@BOTH
@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 700), (700, 3), (37, 29)])
def test_odd_image_sizes(pipeline, width, height):
    camera = Camera(width, height, 50, 50, width / 2, height / 2)
    depth, color = np.full(camera.shape, 900, np.uint16), np.zeros((height, width, 3), np.uint8)
    result = Segmenter(camera, pipeline=pipeline, min_plane_pixels=16).process(depth, color)
    everything(result)
    assert sum(plane.pixel_count for plane in result.planes) == (result.plane_labels > 0).sum()


def test_points_are_the_measured_pixels_of_a_region(frames):
    frame = frames[0]
    result = Segmenter(CAMERA, pipeline="gmm").process(frame.depth, frame.color)
    metres = frame.depth[..., None] / 1000
    points = np.dstack([CAMERA.rays * metres, metres])
    for regions, labels, is_own in (
        (result.planes, result.plane_labels, True),
        (result.objects, result.object_labels, result._objects.has_own_depth),
    ):
        assert {region.id for region in regions} == set(np.unique(labels)) - {0}
        for region in regions:
            found = result.points(region)
            assert found.dtype == np.float32
            np.testing.assert_allclose(
                found, points[(labels == region.id) & (frame.depth > 0) & is_own], atol=1e-5
            )


def test_bad_input_is_named_and_costs_nothing(frames):
    depth, color = frames[0].depth, frames[0].color
    segmenter, untouched = (Segmenter(CAMERA, pipeline="gmm") for _ in range(2))
    earlier = segmenter.process(depth, color)
    untouched.process(depth, color)
    for arguments, message in [
        ((depth[1:], color), r"\(239, 320\).*\(240, 320\)"),
        ((depth.astype(np.int32), color), "int32.*uint16"),
        ((depth, color, (0, 1)), r"up is \(0, 1\); it must be 3 numbers"),
        ((depth, color, (0, np.nan, 0)), "3 numbers"),
        ((depth, color, "0 1"), "3 numbers"),
        ((depth, color, None, -1), "camera_height is -1"),
        ((depth, color, None, None, np.eye(3)), r"pose has shape \(3, 3\)"),
        ((depth, color, None, None, 2 * np.eye(4)), "must hold a rotation"),
        ((depth, color, None, None, np.diag([1, 1, -1, 1])), "must hold a rotation"),
        ((depth, color, None, None, None, depth), "ignore is uint16; it must be bool"),
    ]:
        with pytest.raises(ValueError, match=message):
            segmenter.process(*arguments)
    result = segmenter.process(depth, color)
    assert everything(result) == everything(untouched.process(depth, color))
    for stranger in (earlier.planes[0], 1):
        with pytest.raises(ValueError, match="not one of this result's"):
            result.points(stranger)


def test_bad_parameters_are_named():
    with pytest.raises(ValueError, match="did you mean pipeline"):
        Segmenter(CAMERA, pipline="gmm")
    with pytest.raises(ValueError, match="camera is dict"):
        Segmenter({})


def test_planar_loads_neither_ros_nor_gmm():
    script = (
        "import sys; from rgbd_segmentation import Camera, Segmenter;"
        "Segmenter(Camera(64, 48, 50, 50, 32, 24));"
        "print({'rclpy', 'rgbd_segmentation.gmm', 'open3d'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_example_in_the_docs_runs(capsys):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})
    assert "floor" in capsys.readouterr().out


def test_a_second_thread_changes_no_object(frames):
    alone, shared = (Segmenter(CAMERA, pipeline="gmm", threads=threads) for threads in (1, 2))
    for frame in frames:
        expected = everything(alone.process(frame.depth, frame.color))
        assert everything(shared.process(frame.depth, frame.color)) == expected


@BOTH
def test_ignored_pixels_get_no_label_and_give_no_point(frames, pipeline):
    ignore = np.zeros(CAMERA.shape, bool)
    ignore[:, :160] = True
    result = Segmenter(CAMERA, pipeline=pipeline).process(
        frames[0].depth, frames[0].color, ignore=ignore
    )
    assert result.planes
    assert not (result.plane_labels | result.object_labels)[ignore].any()
    for points in (result.ground, result.obstacles, result.background):
        assert (points[:, 0] > 0).all()


def test_a_pose_gives_up(frames):
    result = Segmenter(CAMERA).process(frames[0].depth, pose=frames[0].pose)
    assert result.up == pytest.approx(frames[0].pose[2, :3], abs=0.02)


def test_a_second_caller_gets_an_error_and_harms_nothing(frames, monkeypatch):
    segmenter, depth, errors = Segmenter(CAMERA), frames[0].depth, []
    process = segmenter._planar.finish

    def interrupted(frame):
        with ThreadPoolExecutor(1) as other:
            errors.append(other.submit(segmenter.process, depth).exception())
        return process(frame)

    monkeypatch.setattr(segmenter._planar, "finish", interrupted)
    assert everything(segmenter.process(depth)) == everything(Segmenter(CAMERA).process(depth))
    assert "in use by another thread" in str(errors[0])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_two_threads_work_after_a_fork(frames):
    segmenter = Segmenter(CAMERA, pipeline="gmm", threads=2)
    segmenter.process(frames[0].depth, frames[0].color)
    arguments = frames[1].depth, frames[1].color
    child = get_context("fork").Process(target=segmenter.process, args=arguments, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_the_architecture_page_names_files_that_exist_and_its_kernel_runs(tmp_path):
    root = Path(__file__).parents[1]
    page = (root / "docs" / "architecture.md").read_text()
    files = [str(path) for path in (root / "rgbd_segmentation").rglob("*.py")]
    for name in re.findall(r"`([\w/]+\.py)`", page):
        assert any(file.endswith(f"/{name}") for file in files), name
    (tmp_path / "example.py").write_text(page.split("```python")[1].split("```")[0])
    runpy.run_path(tmp_path / "example.py")
