import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.stream_messages import cloud_points
from rgbd_segmentation.files.pcd import decode_pcd
from rgbd_segmentation.recordings.inputs import open_recording
from test.recordings.samples import CAMERA

RNG = np.random.default_rng(0)
DEPTH = np.float32(RNG.integers(0, 4, CAMERA.shape))
COLOR = RNG.integers(0, 128, (*CAMERA.shape, 3), np.uint8)
POINTS = cloud_points(CAMERA, DEPTH, COLOR)


def header(encoding, fields="x y z rgb", sizes="4 4 4 4", types="F F F F", counts="1 1 1 1"):
    lines = f"FIELDS {fields}", f"SIZE {sizes}", f"TYPE {types}", f"COUNT {counts}"
    lines = "# .PCD v0.7", "VERSION 0.7", *lines, "WIDTH 64", "HEIGHT 48", f"DATA {encoding}\n"
    return "\n".join(lines).encode()


def as_text(packed):
    columns = [*(POINTS[axis].ravel() for axis in "xyz"), packed.ravel()]
    rows = (" ".join(map(str, row)) for row in zip(*columns, strict=True))
    return header("ascii") + "\r\n".join(rows).encode()


FILES = {
    "integer colours": as_text(POINTS["rgb"].view("u4")),
    "float colours": as_text(POINTS["rgb"]),
    "padded": header("binary", "x y z _ rgb _", "4 4 4 1 4 1", "F F F U F U", "1 1 1 4 1 12")
    + POINTS.tobytes(),
}


def assert_is_the_frame(frame):
    np.testing.assert_allclose(frame.camera.matrix, CAMERA.matrix, atol=1e-4)
    np.testing.assert_array_equal(np.nan_to_num(frame.depth), DEPTH)
    np.testing.assert_array_equal(frame.color, COLOR)


@pytest.mark.parametrize("form", FILES)
def test_a_folder_of_clouds_is_a_recording(tmp_path, form):
    for name in ("10.pcd", "9.PCD"):
        (tmp_path / name).write_bytes(FILES[form])

    first, second = open_recording(tmp_path)

    assert (first.name, second.name) == ("9", "10")
    assert second.camera is first.camera
    assert_is_the_frame(second)


def test_what_open3d_compresses_is_read(tmp_path):
    open3d, file = pytest.importorskip("open3d"), tmp_path / "cloud.pcd"
    xyz = np.column_stack([POINTS[axis].ravel() for axis in "xyz"]).astype(float)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz))
    cloud.colors = open3d.utility.Vector3dVector(COLOR.reshape(-1, 3) / 255)
    open3d.io.write_point_cloud(str(file), cloud, compressed=True)

    with pytest.raises(ValueError, match=r"cloud\.pcd: the cloud is unorganised"):
        open_recording(file)
    file.write_bytes(file.read_bytes().replace(b"WIDTH 3072\nHEIGHT 1", b"WIDTH 64\nHEIGHT 48"))
    assert_is_the_frame(*open_recording(file))


@pytest.mark.parametrize("form", FILES)
def test_a_cut_off_file_is_refused(form):
    with pytest.raises(ValueError, match="cut short"):
        decode_pcd(FILES[form][:-100])
    with pytest.raises(ValueError, match="not a PCD file"):
        decode_pcd(FILES[form][:60])


@given(st.binary(max_size=60))
def test_too_little_compressed_data_is_refused_whatever_it_says(body):
    with pytest.raises(ValueError, match="corrupt"):
        decode_pcd(header("binary_compressed") + struct.pack("<II", len(body), 16 * 3072) + body)
