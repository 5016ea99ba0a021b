"""Folders as other programs save them."""

import json

import cv2
import numpy as np
import pytest

from rgbd_segmentation.recordings.calibration import write_camera
from rgbd_segmentation.recordings.inputs import open_recording
from rgbd_segmentation.recordings.names import Numbering
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts
from rgbd_segmentation.streams.parameters import StreamParameters
from test.recordings.samples import CAMERA, numbered_frame, numbers_in, whole

BOTH = ("depth", "color")


def save(path, image):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, image)
    else:
        cv2.imwrite(str(path), image[..., ::-1] if image.shape[2:] == (3,) else image)


def write(folder, depth, color=None, count=3):
    """Save frames under names in which {n} is the number, and {m} and {word} go with it."""
    write_camera(folder, CAMERA)
    for n in range(count):
        fields, frame = {"n": n, "m": 7 * n, "word": ["bowl", "cup", "mug"][n]}, numbered_frame(n)
        save(folder / depth.format(**fields), frame.depth)
        if color:
            save(folder / color.format(**fields), frame.color)


def numbers(path, **options):
    return [numbers_in(frame) for frame in open_recording(path, InputOptions(**options))]


@pytest.mark.parametrize(
    ("depth", "color"),
    [
        ("depth/{n}.png", "rgb/{n:06}.png"),
        ("Depths/{n}.tiff", "images/{n}.ppm"),
        ("{n:04}-depth.png", "{n:04}-color.png"),
        ("frame-{n:06}.depth.pgm", "frame-{n:06}.colour.png"),
        ("depth_{n}.npy", "color_{n}.png"),
        ("frames/depthImage{n}.png", "frames/rgbImage{n}.png"),
        ("images/{n}_depth.png", "images/{n}.png"),
        ("{word}_objects_depth.png", "{word}_objects_rgb.png"),
        ("depth_images/d_{n}.png", "color_images/c_{n}.png"),
        ("aligned_depth_to_color/{n}.png", "color/{n}.png"),
        ("depth/{n}_158{m}3.png", "color/{n}_158{m}1.png"),
    ],
)
def test_a_folder_needs_no_renaming(tmp_path, caplog, depth, color):
    write(tmp_path, depth, color)

    assert numbers(tmp_path) == [whole(number, BOTH) for number in range(3)]
    assert not caplog.text


def test_one_depth_and_one_colour_image_are_a_frame(tmp_path, caplog):
    write(tmp_path, "depth.png", "rgb.png", count=1)

    assert numbers(tmp_path) == [whole(0, BOTH)]
    assert numbers(tmp_path / "depth.png") == [whole(0, ["depth"])]
    assert "rgb.png: is not used; give it as --color" in caplog.text


def test_pictures_of_depth_and_label_images_are_passed_over(tmp_path):
    write(tmp_path, "{n}_depth.npy", "{n}_color.png")
    for name in ("depth", "depth_colormap", "label_color", "mask"):
        for number in range(3):
            save(tmp_path / f"{number}_{name}.png", numbered_frame(9).color)

    assert numbers(tmp_path) == [whole(number, BOTH) for number in range(3)]


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        ("{n}_depth.png", "{n}_depth_filled.png", 3),
        ("raw_depth/{n}.png", "filled_depth/{n}.png", 3),
        ("depth.png", "depth_filled.png", 1),
    ],
)
def test_two_sets_of_depth_images_are_the_users_choice(tmp_path, one, other, count):
    write(tmp_path, one, count=count)
    write(tmp_path, other, count=count)

    with pytest.raises(ValueError, match="several sets of depth images; choose one with") as error:
        numbers(tmp_path)
    pattern = other.replace("{n}", "*")
    assert repr(pattern) in str(error.value)
    assert len(numbers(tmp_path, depth_files=pattern)) == count


@pytest.mark.parametrize(
    ("name", "shape", "cause"),
    [
        ("rgb/9.png", CAMERA.shape, "pair with no depth image"),
        ("rgb/0.png", (96, 128), "is 128x96, but depth is 64x48"),
        ("rgb/0.bmp", CAMERA.shape, "is not read"),
    ],
)
def test_unusable_colour_gets_a_note_or_stops_gmm(tmp_path, caplog, name, shape, cause):
    write(tmp_path, "depth/{n}.png")
    assert len(numbers(tmp_path, needs_color=True)) == 3
    save(tmp_path / name, np.zeros((*shape, 3), np.uint8))

    assert numbers(tmp_path)[0] == whole(0, ["depth"])
    assert cause in caplog.text
    with pytest.raises(ValueError, match=f"{cause}.*--no-color"):
        numbers(tmp_path, needs_color=True)


@pytest.mark.parametrize(
    ("name", "depth", "scale"),
    [
        ("depth.npy", np.full((*CAMERA.shape, 1), 1.5), 1),
        ("depth.npy", np.full(CAMERA.shape, 1500, ">i4"), 1),
        ("depth.tif", np.full(CAMERA.shape, 1500, np.float32), 0.001),
    ],
)
def test_depth_of_other_types_comes_out_in_its_unit(tmp_path, name, depth, scale):
    write_camera(tmp_path, CAMERA)
    save(tmp_path / name, depth)

    options = InputOptions(stream=StreamParameters(float_depth_scale=scale))
    (frame,) = open_recording(tmp_path, options)

    assert frame.camera.to_metres(frame.depth) == pytest.approx(np.full(CAMERA.shape, 1.5))


def test_a_pickle_is_not_loaded(tmp_path):
    np.save(tmp_path / "depth.npy", np.array({"depth": 1}))

    with pytest.raises(ValueError, match=r"depth\.npy: is not a whole \.npy file of plain numbers"):
        numbers(tmp_path)


def test_each_frame_of_a_bop_scene_has_its_own_camera(tmp_path):
    write(tmp_path, "depth/{n:06}.png")
    (tmp_path / "camera.json").unlink()
    scene = {n: {"cam_K": [60, 0, 30 + n, 0, 60, 23, 0, 0, 1], "depth_scale": 1} for n in range(9)}
    (tmp_path / "scene_camera.json").write_text(json.dumps(scene))

    assert [frame.camera.cx for frame in open_recording(tmp_path)] == [30, 31, 32]


def test_unreadable_truth_can_be_passed_over_with_one_note(folder, caplog):
    for name in ("0002", "0003"):
        (folder / f"objects/{name}.png").write_bytes(b"")

    frames = list(open_recording(folder).frames(Parts(skips_bad_truth=True)))

    assert [frame.name for frame in frames if frame.planes is None] == ["0002", "0003"]
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    "names",
    [
        "take1.8 take1.9 take1.11",
        "1.1 1.2 1.9 1.10 1.11 2.0 2.1",
        "take1.5 take1.10 take1.15",
        "0.0 0.25 0.5 0.75 1.0",
        "0.05 0.1 0.15 0.2",
        "1305031102.175304 1305031102.2 1305031102.21121",
        "1.55 2.1 3.125",
    ],
)
def test_names_sort_as_counters_or_as_seconds(names):
    ordered = names.split()
    keys = list(map(Numbering(ordered).key, ordered))

    assert keys == sorted(set(keys))


@pytest.mark.parametrize(
    ("name", "count", "fx", "metres"),
    [
        ("bop_scene", 1, 542.06, 0.75),
        ("polylidar_floor", 7, 307.85, 2.2),
        ("stairs_openni", 1, 262.5, 0.69),
    ],
)
def test_recordings_open_as_their_authors_saved_them(data, name, count, fx, metres):
    frames = list(open_recording(data / "as_saved" / name, InputOptions(needs_color=True)))

    assert len(frames) == count
    assert all(frame.color.std() > 10 for frame in frames)
    assert frames[0].camera.fx == pytest.approx(fx, abs=0.01)
    depth = frames[0].camera.to_metres(frames[0].depth)
    assert np.median(depth[depth > 0]) == pytest.approx(metres, rel=0.2)
