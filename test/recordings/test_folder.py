from dataclasses import replace

import cv2
import numpy as np
import pytest

from rgbd_segmentation.recordings.folder import FrameFolder, write_frame_folder
from rgbd_segmentation.recordings.options import InputOptions
from test.recordings.samples import CAMERA, numbered_frame, numbers_in, whole


def numbers(folder):
    return [numbers_in(frame) for frame in FrameFolder(folder)]


def test_written_frames_read_back_the_same(folder):
    assert FrameFolder(folder).camera == CAMERA
    for read, written in zip(FrameFolder(folder), map(numbered_frame, range(12)), strict=True):
        assert (read.name, read.stamp) == (written.name, pytest.approx(written.stamp))
        for kind in ("depth", "color", "planes", "objects", "labelled"):
            np.testing.assert_array_equal(getattr(read, kind), getattr(written, kind))
        np.testing.assert_allclose(read.pose, written.pose, atol=1e-7)


def test_unpadded_numbers_and_capital_extensions_pair_and_sort(folder):
    for file in list(folder.glob("depth/*")):
        file.rename(file.with_name(f"{int(file.stem)}.PNG"))

    assert numbers(folder) == [whole(number) for number in range(12)]


def test_the_folders_own_names_may_have_capitals(folder):
    for path in list(folder.iterdir()):
        path.rename(path.with_name(path.name.upper()))

    assert numbers(folder) == [whole(number) for number in range(12)]


def test_a_broken_link_is_not_passed_over(folder):
    (folder / "depth/0012.png").symlink_to("unmounted/0012.png")
    for table in folder.glob("*.txt"):
        table.unlink()

    with pytest.raises(FileNotFoundError, match=r"depth/0012\.png"):
        numbers(folder)


def test_a_folder_takes_only_one_camera(tmp_path):
    zoomed = replace(numbered_frame(1), camera=replace(CAMERA, fx=90))

    with pytest.raises(ValueError, match="the camera changes at frame 0001"):
        write_frame_folder(tmp_path, [numbered_frame(0), zoomed])


def test_stray_files_are_not_frames(folder):
    for name in ("depth/.DS_Store", "depth/._0003.png", "depth/0003.png.bak", "color/Thumbs.db"):
        (folder / name).write_text("stray")
    for name in ("color/cover.png", "depth/preview.png", "depth/0003 (copy).png"):
        (folder / name).write_bytes((folder / "color/0003.png").read_bytes())
    (folder / "depth/old.png").mkdir()

    assert numbers(folder) == [whole(number) for number in range(12)]


def test_tables_may_have_comments_commas_crlf_and_a_byte_order_mark(folder):
    for name in ("stamps.txt", "poses.txt"):
        lines = (
            (folder / name).read_text().replace(" ", ", ").replace(".000000000", "").splitlines()
        )
        text = "\ufeff# für später\r\n\r\n" + "  # a row\r\n".join(lines)
        (folder / name).write_bytes(text.encode())

    assert numbers(folder) == [whole(number) for number in range(12)]


def test_a_missing_colour_or_truth_image_shifts_nothing(folder, caplog):
    (folder / "color/0003.png").unlink()
    (folder / "planes/0003.png").unlink()

    assert numbers(folder)[3:5] == [whole(3, ("depth", "stamp", "pose")), whole(4)]
    assert "planes: has no image for 1 of 12 frames, such as 0003.png" in caplog.text
    with pytest.raises(ValueError, match=r"color/0003\.png: is missing; gmm needs colour"):
        FrameFolder(folder, InputOptions(needs_color=True))


@pytest.mark.parametrize(("pattern", "gone"), [("depth/0000.png", 0), ("*/0005.png", 5)])
def test_a_missing_frame_shifts_neither_stamps_nor_poses(folder, pattern, gone):
    for file in folder.glob(pattern):
        file.unlink()

    assert numbers(folder) == [whole(number) for number in range(12) if number != gone]


def test_lines_that_cannot_be_matched_to_frames_are_refused(folder):
    for file in folder.glob("*/0000.png"):
        file.unlink()

    with pytest.raises(ValueError, match=r"stamps\.txt: has 12 lines for 11 frames"):
        FrameFolder(folder)


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("depth/0002.png", png(np.ones(CAMERA.shape, np.uint8)), "is 8-bit; depth must be 16-bit"),
        (
            "depth/0002.png",
            png(np.ones((5, 7), np.uint16)),
            "is 7x5; the camera's images are 64x48",
        ),
        ("depth/0002.png", b"", "is corrupt"),
        ("color/0002.png", png(numbered_frame(2).color)[:-20], "corrupt or cut short"),
        ("planes/0002.png", png(numbered_frame(2).color), "labels must be grey"),
        ("depth/2.png", b"", "is the same frame as 0002.png"),
        ("stamps.txt", b"100,5\n", "line 1: '100,5' must be `seconds`"),
        ("poses.txt", b"\n1 2 3 4 5 6 7\n", "line 2: .* must have length 1"),
        ("stamps.txt", "100".encode("utf-16"), "save it as UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(folder, name, content, cause):
    (folder / name).write_bytes(content)

    with pytest.raises(ValueError, match=f"my café/{name}.*{cause}"):
        numbers(folder)
