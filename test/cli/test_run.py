import os
import resource
import signal
import subprocess
import sys
import time
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from rgbd_segmentation import Segmenter
from rgbd_segmentation.recordings import folder
from rgbd_segmentation.recordings.images import encode, read_color, read_labels
from rgbd_segmentation.recordings.results import report
from test.cli.scenes import CAMERA, COMMAND, contents, frames, lengthen, records, write_scene
from test.recordings.bag_writer import writing


def labels(out, kind, name):
    return read_labels(out / kind / f"{name}.png", CAMERA.shape)


@pytest.mark.parametrize("pipeline", ["planar", "gmm"])
def test_files_hold_what_the_python_api_returns(rgbd_seg, scene, out, pipeline):
    outcome = rgbd_seg("run", scene, "--out", out, "--pipeline", pipeline, "--poses", "z-up")

    assert (outcome.status, outcome.err) == (0, "")
    assert "fx 262.5" in outcome.out
    segmenter = Segmenter(CAMERA, pipeline=pipeline)
    for index, (frame, record) in enumerate(zip(frames(), records(out), strict=True)):
        result = segmenter.process(frame.depth, frame.color, pose=frame.pose)
        assert result.planes
        assert bool(result.objects) == (pipeline == "gmm")
        assert (record["version"], record["frame"], record["name"]) == (1, index, frame.name)
        np.testing.assert_array_equal(labels(out, "planes", frame.name), result.plane_labels)
        np.testing.assert_array_equal(labels(out, "objects", frame.name), result.object_labels)
        written = record["planes"] + record["objects"]
        for values, region in zip(written, (*result.planes, *result.objects), strict=True):
            for name in ("kind", "shape"):
                assert values.pop(name, None) == getattr(region, name, None)
            assert len(values.pop("holes", ())) == len(getattr(region, "holes", ()))
            for name, value in values.items():
                rounding = 0.005 if name.endswith("_error") else 0
                np.testing.assert_allclose(value, getattr(region, name), atol=1e-4, rtol=rounding)


def test_version_1_keeps_its_fields(rgbd_seg, scene, out):
    rgbd_seg("run", scene, "--out", out, "--pipeline", "gmm")

    record = records(out)[0]
    shared = {"id", "pixel_count", "color"}
    assert record.keys() >= {"version", "frame", "name", "stamp", "planes", "objects"}
    assert record["objects"][0].keys() >= shared | {"support_id", "center", "rotation", "size"}
    plane = {"kind", "normal", "offset", "centroid", "area", "rms", "outline", "holes"}
    assert record["planes"][0].keys() >= shared | plane


def test_a_bag_gives_the_labels_of_its_frames_and_starts_afresh_when_time_jumps(
    rgbd_seg, scene, out, tmp_path
):
    with writing(tmp_path / "bag") as bag:
        bag.info("/depth/camera_info", 1, CAMERA)
        for number, frame in enumerate(2 * frames()):
            is_rewound = number >= len(frames())
            stamp = frame.stamp + (1 if is_rewound else 3)
            bag.image("/depth/image", stamp, frame.depth, delay=3 * is_rewound)

    assert rgbd_seg("run", scene, bag.path, "--out", out, "--poses", "off").status == 0

    expected = [record["planes"] for record in records(out / scene.name)]
    found = [record["planes"] for record in records(out / "bag")]
    before, after = found[: len(frames())], found[len(frames()) :]
    assert before == expected
    ids = [{plane.pop("id") for planes in half for plane in planes} for half in (before, after)]
    assert ids[0].isdisjoint(ids[1])
    assert after == before


def test_the_parameter_file_applies_and_flags_win_over_it(rgbd_seg, scene, out, tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text("/**:\n ros__parameters: {max_depth: 0.2, max_rate: 5, use_sim_time: true}")

    rgbd_seg("run", scene, "--out", out / "file", "--params", file)
    rgbd_seg("run", scene, "--out", out / "flag", "--params", file, "--max-depth", 9)

    assert not records(out / "file")[0]["planes"]
    assert records(out / "flag")[0]["planes"]
    file.write_text("max_dept: 2")
    rgbd_seg("run", scene, "--out", out, "--params", file).assert_fails(file, "mean max_depth?")


def test_earlier_results_are_replaced_only_on_request_and_by_real_ones(rgbd_seg, scene, out):
    rgbd_seg("run", scene, "--out", out)
    (out / "clouds/0000").mkdir(parents=True)
    mine = {"notes.txt", "planes/0001 edited.png", "clouds/0000/plane_1_cropped.ply"}
    for name in mine:
        (out / name).write_text("mine")
    before = contents(out)

    rgbd_seg("run", scene, "--out", out).assert_fails(out, "--overwrite")
    (scene / "color/0000.png").write_bytes(b"")
    rgbd_seg("run", scene, "--out", out, "--overwrite").assert_fails("0000.png")
    assert contents(out) == before

    assert rgbd_seg("run", scene / "depth/0002.png", "--out", out, "--overwrite").status == 0
    expected = {"planes/0002.png", "objects/0002.png", "frames.jsonl", "report.html"}
    assert contents(out).keys() == expected | mine


def test_overwrite_removes_the_video_and_the_clouds_of_an_earlier_run(rgbd_seg, scene, out):
    pytest.importorskip("open3d")
    for suffix in ("ply", "pcd"):
        flags = "--pipeline", "gmm", "--clouds", suffix, "--video"
        assert rgbd_seg("run", scene, "--out", out, "--overwrite", *flags).status == 0

    assert rgbd_seg("run", scene, "--out", out, "--overwrite").status == 0

    names = {"planes", "objects", "frames.jsonl", "report.html"}
    assert {path.name for path in out.iterdir()} == names


@pytest.mark.parametrize("earlier_flags", [(), ("--video",)])
def test_overwrite_keeps_the_users_own_video(rgbd_seg, scene, out, earlier_flags):
    rgbd_seg("run", scene, "--out", out, *earlier_flags)
    codec, size = cv2.VideoWriter.fourcc(*"mp4v"), (CAMERA.width, CAMERA.height)
    writer = cv2.VideoWriter(str(out / "overlay.mp4"), codec, 30, size)
    for frame in frames():
        writer.write(frame.color)
    writer.release()
    mine = (out / "overlay.mp4").read_bytes()

    assert rgbd_seg("run", scene, "--out", out, "--overwrite").status == 0
    before = contents(out)
    rgbd_seg("run", scene, "--out", out, "--overwrite", "--video").assert_fails("overlay.mp4")

    assert contents(out) == before
    assert before["overlay.mp4"] == mine


@pytest.mark.parametrize("name", ["report.html", "planes/0002.png", "clouds/0000/plane_1.ply"])
def test_overwrite_stops_at_a_users_file_that_is_in_the_way(rgbd_seg, scene, out, name):
    pytest.importorskip("open3d")
    rgbd_seg("run", scene / "depth/0000.png", "--out", out)
    (out / name).parent.mkdir(parents=True, exist_ok=True)
    (out / name).write_text("mine")

    outcome = rgbd_seg("run", scene, "--out", out, "--overwrite", "--clouds", "ply")

    outcome.assert_fails(name, "is not from an earlier run")
    assert (out / name).read_text() == "mine"


@pytest.mark.parametrize("name", [os.fsdecode("résultats".encode("latin-1")), "12:30"])
def test_any_folder_name_takes_a_video_and_clouds(scene, tmp_path, name):
    pytest.importorskip("open3d")
    command = [*COMMAND, "run", scene, "--out", name, "--video", "--clouds", "ply"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}

    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    out = (tmp_path / name).rename(tmp_path / "plain")
    assert cv2.VideoCapture(str(out / "overlay.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(frames())
    assert len(contents(out / "clouds/0003")) == len(records(out)[3]["planes"])


def test_ground_truth_is_never_overwritten(rgbd_seg, scene, out):
    rgbd_seg("run", scene, "--out", scene, "--overwrite").assert_fails("is a recording")

    (scene / "depth/0000.png").rename(scene / "color/0000-depth.png")
    rgbd_seg("run", scene / "color", "--out", scene / "color").assert_fails("is a recording")

    out.mkdir()
    (scene / "planes").rename(out / "planes")
    rgbd_seg("run", scene, "--out", out, "--overwrite").assert_fails("not from an earlier run")
    (out / "frames.jsonl").write_text("another program's\n")
    rgbd_seg("run", scene, "--out", out, "--overwrite").assert_fails("not from an earlier run")


def test_a_depth_unit_that_leaves_nothing_in_range_gets_a_note(rgbd_seg, scene, out):
    outcome = rgbd_seg("run", scene, "--out", out, "--depth-scale", 1)

    assert "is all outside min_depth to max_depth; check those and depth_scale" in outcome.err


def test_a_corrupt_image_ends_the_run_with_one_line_and_keeps_the_rest(rgbd_seg, scene, out):
    file = scene / "depth/0002.png"
    file.write_bytes(file.read_bytes()[:2000])

    rgbd_seg("run", scene, "--out", out).assert_fails(file, "corrupt")

    assert len(records(out)) == 2
    assert (out / "report.html").exists()


def test_a_jpeg_damaged_in_the_middle_ends_the_run_with_one_line(rgbd_seg, scene, out):
    (scene / "color/0001.png").unlink()
    jpeg, file = encode(frames()[1].color, ".jpg"), scene / "color/0001.jpg"
    file.write_bytes(jpeg[:3000] + jpeg[3512:])

    rgbd_seg("run", scene, "--out", out, "--pipeline", "gmm").assert_fails(file, "corrupt")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [((), [0, 2]), (("--video",), [0, 1, 2, 3]), (("--pipeline", "gmm"), [0, 1, 2, 3])],
)
def test_only_images_that_are_used_are_read(rgbd_seg, scene, out, monkeypatch, flags, expected):
    monkeypatch.setattr(report, "MAX_PICTURES", 2)
    monkeypatch.setattr(folder, "read_color", reader := Mock(wraps=read_color))

    assert rgbd_seg("run", scene, "--out", out, *flags).status == 0

    assert [int(call.args[0].stem) for call in reader.call_args_list] == expected


def test_unreadable_ground_truth_gets_a_note_and_stops_no_run(rgbd_seg, scene, out):
    (scene / "planes/0001.png").write_bytes(b"")

    outcome = rgbd_seg("run", scene, "--out", out)

    assert (outcome.status, len(records(out))) == (0, len(frames()))
    assert "planes/0001.png" in outcome.err


def test_numbers_may_be_typed_as_calibrations_and_cameras_give_them(rgbd_seg, scene, out):
    flags = "--distortion", "-.01", "-1e-05", "0", "0", "--video", "--video-rate", "7.5"

    assert rgbd_seg("run", scene, "--out", out, *flags).status == 0

    assert cv2.VideoCapture(str(out / "overlay.mp4")).get(cv2.CAP_PROP_FPS) == 7.5
    assert "[-0.01,-1e-05,0.0,0.0]" in (out / "report.html").read_text(encoding="utf-8")


def test_jobs_give_the_same_files_and_survive_a_bad_input(rgbd_seg, out, tmp_path):
    inputs = [write_scene(tmp_path / day / "scene") for day in ("monday", "tuesday")]

    rgbd_seg("run", tmp_path / "absent", *inputs, "--out", out / "2", "--jobs", 2).assert_fails(
        "absent"
    )
    rgbd_seg("run", *inputs, "--out", out / "1")

    for name in ("monday/scene", "tuesday/scene"):
        assert records(out / "2" / name) == records(out / "1" / name)
        assert contents(out / "2" / name / "planes") == contents(out / "1" / name / "planes")


def test_the_video_holds_every_overlay(rgbd_seg, scene, out):
    assert rgbd_seg("run", scene, "--out", out, "--video").status == 0

    video, segmenter = cv2.VideoCapture(str(out / "overlay.mp4")), Segmenter(CAMERA)
    for frame in frames():
        overlay = segmenter.process(frame.depth, frame.color).overlay()
        assert np.abs(video.read()[1][..., ::-1] - overlay.astype(int)).mean() < 5
    assert not video.read()[0]


@pytest.mark.parametrize("suffix", ["ply", "pcd"])
def test_clouds_hold_each_regions_points_and_colours(rgbd_seg, scene, out, suffix):
    open3d = pytest.importorskip("open3d")
    rgbd_seg("run", scene, "--out", out, "--clouds", suffix, "--pipeline", "gmm")

    frame = frames()[0]
    result = Segmenter(CAMERA, pipeline="gmm").process(frame.depth, frame.color)
    assert len(contents(out / "clouds/0000")) == len(result.planes) + len(result.objects)
    box = result.objects[0]
    cloud = open3d.io.read_point_cloud(str(out / f"clouds/0000/object_{box.id}.{suffix}"))
    np.testing.assert_allclose(cloud.points, result.points(box))
    x, y, z = result.points(box).T
    pixels = np.rint([y / z * CAMERA.fy + CAMERA.cy, x / z * CAMERA.fx + CAMERA.cx]).astype(int)
    photo = frame.color[tuple(pixels)]
    np.testing.assert_allclose(np.asarray(cloud.colors) * 255, photo, atol=0.5)


def test_a_missing_extra_gets_the_line_that_installs_it(rgbd_seg, scene, out, monkeypatch):
    for module in ("open3d", "rosbags.highlevel"):
        monkeypatch.setitem(sys.modules, module, None)
    (scene / "a.bag").touch()

    rgbd_seg("run", scene, "--out", out, "--clouds", "ply").assert_fails("-m pip install open3d")
    rgbd_seg("view", scene).assert_fails("-m pip install open3d")
    rgbd_seg("run", scene / "a.bag", "--out", out).assert_fails("-m pip install rosbags")
    assert not out.exists()


def assert_whole(out):
    assert not list(out.rglob(".*"))
    for file in out.glob("*/*.png"):
        read_labels(file, CAMERA.shape)
    assert (out / "frames.jsonl").read_text().endswith("}\n")
    assert all((out / "planes" / f"{record['name']}.png").exists() for record in records(out))


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_leaves_whole_files_and_a_report(scene, out, tmp_path, jobs):
    lengthen(scene, 5000)
    command = [*COMMAND, "run", scene, write_scene(tmp_path / "b"), "--out", out, f"--jobs={jobs}"]
    out /= scene.name
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while process.poll() is None and not (out / "planes/0003.png").exists():
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate()[1] == b"rgbd-seg: interrupted\n"

    assert process.returncode == 130
    assert_whole(out)
    assert (out / "report.html").read_text(encoding="utf-8").endswith("</html>\n")


def test_ctrl_c_stops_jobs_that_are_still_compiling(scene, out, tmp_path):
    command = [*COMMAND, "run", scene, write_scene(tmp_path / "b"), "--out", out, "--jobs=2"]
    cache = tmp_path / "empty"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        while process.poll() is None and not any(cache.glob("*/*/*")):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)

    assert process.returncode in (130, -signal.SIGINT)
    assert not out.exists()
    assert not any(cache.glob("*/shapes.outlines.*"))  # among the last to compile


def test_a_full_disk_leaves_whole_files_and_lines(rgbd_seg, scene, out):
    rgbd_seg("run", scene, "--out", out)  # so that nothing is left to compile
    lengthen(scene, 500)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        outcome = rgbd_seg("run", scene, "--out", out, "--overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    outcome.assert_fails("frames.jsonl: File too large")
    assert_whole(out)
    assert len(contents(out / "planes")) == len(records(out))


def test_every_real_folder_and_bag_runs(rgbd_seg, data, out):
    inputs = [file.parent for file in data.glob("*/camera.json")] + list(data.glob("*/*.bag"))
    pytest.importorskip("rosbags")

    assert rgbd_seg("run", *inputs, "--out", out).status == 0

    assert all(record["planes"] for path in inputs for record in records(out / path.name))
