import pytest

from rgbd_segmentation.recordings.calibration import write_camera
from rgbd_segmentation.recordings.folder import write_frame_folder
from rgbd_segmentation.recordings.images import write_image
from rgbd_segmentation.recordings.inputs import open_recording
from rgbd_segmentation.recordings.options import InputOptions
from rgbd_segmentation.recordings.recording import Parts
from rgbd_segmentation.recordings.tables import format_pose
from test.recordings.samples import CAMERA, numbered_frame, numbers_in, whole

TUM_PARTS = ("depth", "color", "stamp", "pose")


@pytest.fixture
def tum(tmp_path):
    """Four frames as TUM lays them out, with the third's colour and the first's pose missing."""
    write_camera(tmp_path, CAMERA)
    lists = dict.fromkeys(("depth", "rgb", "groundtruth"), "# timestamp filename\n")
    for number, frame in enumerate(map(numbered_frame, range(4))):
        for kind, image, delay in (("depth", frame.depth, 0), ("rgb", frame.color, 0.012)):
            stamp = f"{frame.stamp + delay:.6f}"
            if (kind, number) != ("rgb", 2):
                (tmp_path / kind).mkdir(exist_ok=True)
                write_image(tmp_path / kind / f"{stamp}.png", image)
                lists[kind] += f"{stamp} {kind}/{stamp}.png\n"
        if number:
            lists["groundtruth"] += f"{frame.stamp - 0.004} {format_pose(frame.pose)}\n"
    for kind, text in lists.items():
        (tmp_path / f"{kind}.txt").write_text(text)
    return tmp_path


def test_tum_frames_are_joined_by_stamp(tum):
    assert [numbers_in(frame) for frame in open_recording(tum)] == [
        whole(0, ("depth", "color", "stamp")),
        whole(1, TUM_PARTS),
        whole(2, ("depth", "stamp", "pose")),
        whole(3, TUM_PARTS),
    ]


def test_tum_colour_is_read_only_for_the_frames_asked_for(tum):
    frames = open_recording(tum).frames(Parts(color_stride=3))

    assert [numbers_in(frame).get("color") for frame in frames] == [0, None, None, 3]


def test_a_tum_pose_that_is_no_rotation_is_refused_with_its_file_and_stamp(tum):
    (tum / "groundtruth.txt").write_text("100.1 0 0 0 0 0 0 0\n")

    with pytest.raises(ValueError, match=r"groundtruth.txt, near 100.1: .* must have length 1"):
        list(open_recording(tum))


def test_tum_frames_without_colour_are_skipped_aloud_where_it_is_needed(tum, caplog):
    frames = open_recording(tum, InputOptions(needs_color=True))

    assert [numbers_in(frame)["color"] for frame in frames] == [0, 1, 3]
    assert "skipping 1 depth images" in caplog.text


def test_the_tum_layout_gives_the_depth_unit_but_never_the_intrinsics(tum):
    (tum / "camera.json").unlink()
    with pytest.raises(ValueError, match="give --camera FILE, or --fx F --fy F --cx C --cy C"):
        open_recording(tum)

    flags = {"fx": 60, "fy": 60, "cx": 31.5, "cy": 23.5}
    camera = open_recording(tum, InputOptions(None, flags, fallback_depth_scale=0.001)).camera
    assert (camera.fx, camera.depth_scale) == (60, 0.0002)


def test_frames_that_lack_some_poses_make_a_folder_that_opens(tum, caplog):
    write_frame_folder(tum / "copy", open_recording(tum))

    assert numbers_in(list(open_recording(tum / "copy"))[3]) == whole(3, TUM_PARTS[:3])
    assert "poses.txt: is left out" in caplog.text


def test_a_listed_image_that_is_missing_is_named(tum):
    (tum / "rgb/100.112000.png").unlink()

    with pytest.raises(FileNotFoundError, match=r"rgb/100\.112000\.png"):
        list(open_recording(tum))


def test_one_image_finds_its_folders_camera(folder):
    options = InputOptions(color_image=folder / "color/0004.png")

    (frame,) = open_recording(folder / "depth/0004.png", options)

    assert (frame.name, frame.camera, numbers_in(frame)) == (
        "0004",
        CAMERA,
        {"depth": 4, "color": 4},
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "no such file or folder"),
        ("color", "is not a recording"),
        ("stamps.txt", "is not a recording"),
        ("color/0001.png", "is 8-bit with 3 channels; depth must be 16-bit"),
    ],
)
def test_what_is_no_recording_is_refused(folder, name, cause):
    with pytest.raises(ValueError, match=f"{name}: {cause}"):
        open_recording(folder / name)
