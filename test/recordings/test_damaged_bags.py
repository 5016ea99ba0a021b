import shutil

import numpy as np
import pytest

from rgbd_segmentation.recordings.inputs import open_recording
from test.recordings.bag_writer import FORMATS, writing
from test.recordings.samples import CAMERA

DEPTH, INFO = "/depth/image", "/depth/camera_info"
# Noise does not compress, so a share of the file holds that share of the frames.
IMAGES = np.random.default_rng(0).integers(1, 2**16, (60, *CAMERA.shape), np.uint16)
STORAGES = [
    *((kind, None) for kind in FORMATS),
    ("ros1", "LZ4"),
    ("mcap", "STORAGE"),
    ("mcap", "FILE"),
    ("sqlite3", "MESSAGE"),
    ("sqlite3", "FILE"),
]


def write(path, kind, compression=None, images=IMAGES, start=1):
    """The bag's path, and that of its one file."""
    with writing(path, kind, compression) as bag:
        for number, image in enumerate(images):
            bag.info(INFO, start + number / 10, CAMERA)
            bag.image(DEPTH, start + number / 10, image)
    files = [bag.path] if kind == "ros1" else bag.path.glob(f"{path.name}*")
    return bag.path, *files


def depths(path):
    return [frame.depth for frame in open_recording(path)]


@pytest.mark.parametrize(("kind", "compression"), STORAGES)
@pytest.mark.parametrize(("share", "fewest"), [(0.9999, 40), (0.83, 20)])
def test_a_cut_off_bag_gives_its_whole_frames(tmp_path, caplog, kind, compression, share, fewest):
    path, file = write(tmp_path / "bag", kind, compression)
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])

    found = depths(path)

    # Compression loses the whole of the block that was cut.
    assert len(found) >= (fewest if compression else 60 * share - 4)
    np.testing.assert_array_equal(found, IMAGES[: len(found)])
    assert "bag is cut off" in caplog.text


def test_a_database_cut_inside_a_page_gives_no_image_that_ends_in_zeros(tmp_path):
    path, file = write(tmp_path / "bag", "sqlite3", images=IMAGES[:6])
    whole = file.read_bytes()
    for missing in range(100, 13000, 1300):
        file.write_bytes(whole[:-missing])
        found = depths(path)
        np.testing.assert_array_equal(found, IMAGES[: len(found)])


@pytest.mark.parametrize("kind", FORMATS)
def test_a_bag_with_no_whole_frame_is_refused_as_cut_off(tmp_path, kind):
    path, file = write(tmp_path / "bag", kind, images=IMAGES[:1])
    file.write_bytes(file.read_bytes()[:300])

    with pytest.raises(ValueError, match=r"bag.*: bag is cut off or corrupt"):
        depths(path)


@pytest.mark.parametrize(("kind", "compression"), STORAGES[4:])
def test_neither_the_metadata_nor_the_way_of_naming_matters(tmp_path, caplog, kind, compression):
    path, file = write(tmp_path / "bag", kind, compression, IMAGES[:2])
    (path / "metadata.yaml").write_text("")

    for name in (path, file, path / "metadata.yaml"):
        np.testing.assert_array_equal(depths(name), IMAGES[:2])
    assert not caplog.text


def test_the_parts_of_a_split_bag_are_read_in_order_but_two_bags_are_a_choice(tmp_path):
    (folder := tmp_path / "drive").mkdir()
    for number in (9, 10):
        _, file = write(tmp_path / f"part{number}", "mcap", None, IMAGES[[number]], start=number)
        shutil.copy(file, folder / f"drive_{number}.mcap")

    np.testing.assert_array_equal(depths(folder), IMAGES[9:11])
    shutil.copy(file, folder / "other.mcap")
    with pytest.raises(ValueError, match="holds several bags"):
        depths(folder)


@pytest.mark.parametrize("kind", FORMATS)
def test_malformed_images_are_skipped_with_a_note(tmp_path, caplog, kind):
    with writing(tmp_path / "bag", kind) as bag:
        bag.info(INFO, 1, CAMERA)
        short = bag.header(1, "camera"), *CAMERA.shape, "16UC1", 0, 128, np.zeros(7, np.uint8)
        bag.add(DEPTH, 1, bag.new("sensor_msgs/Image", *short))
        bag.image(DEPTH, 1.1, IMAGES[1])
        bag.add_serialized(DEPTH, 1.2, "sensor_msgs/msg/Image", b"\0\1\0\0 no image")
        bag.image(DEPTH, 1.3, IMAGES[3])

    assert [frame.name for frame in open_recording(bag.path)] == ["000001", "000003"]
    assert "2 of 4 depth images were skipped: image 1 of /depth/image: depth data" in caplog.text
