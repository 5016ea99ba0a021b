"""Other libraries read our clouds, given only the message's field list and bytes."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from std_msgs.msg import Header

from rgbd_segmentation import Segmenter
from rgbd_segmentation.records import FIELD_TYPES
from rgbd_segmentation.ros.outputs.arrays import cloud_message
from test.ros.live.bench import CAMERA, FRAME

# What pcl::fromROSMsg does: copy the field list and the bytes, and convert.
PCL_READER = """
#include <pcl/point_types.h>
#include <pcl/conversions.h>
#include <iostream>
#include <iterator>
int main(int count, char **words) {
  pcl::PCLPointCloud2 blob;
  blob.point_step = atoi(words[1]);
  for (int i = 2; i < count; i += 3)
    blob.fields.push_back({words[i], unsigned(atoi(words[i + 1])), uint8_t(atoi(words[i + 2])), 1});
  blob.data.assign(std::istreambuf_iterator<char>(std::cin), {});
  blob.height = 1, blob.row_step = blob.data.size(), blob.width = blob.row_step / blob.point_step;
  pcl::PointCloud<pcl::PointXYZRGBL> cloud;
  pcl::fromPCLPointCloud2(blob, cloud);
  for (auto &p : cloud) printf("%f %f %f %d %d %d %u\\n", p.x, p.y, p.z, p.r, p.g, p.b, p.label);
}
"""


@pytest.fixture(scope="module")
def cloud():
    """A message, and its rows of x y z r g b label."""
    result = Segmenter(CAMERA).process(FRAME.depth)
    rows = [
        np.column_stack([result.points(p), np.tile([*p.color, p.id], (p.pixel_count, 1))])
        for p in result.planes
    ]
    return cloud_message(result.cloud(result.planes), Header()), np.concatenate(rows)


def test_pcl_reads_points_colours_and_labels(cloud, tmp_path):
    headers = sorted(Path("/usr/include").glob("pcl-*"))
    if not (headers and shutil.which("c++")):
        pytest.skip("needs libpcl-dev and a C++ compiler")
    message, expected = cloud
    reader = tmp_path / "reader"
    build = ["c++", "-w", "-xc++", "-", "-o", reader, f"-I{headers[-1]}", "-I/usr/include/eigen3"]
    subprocess.run([*build, "-lpcl_common"], input=PCL_READER, text=True, check=True)
    fields = [str(word) for f in message.fields for word in (f.name, f.offset, f.datatype)]
    command = [reader, str(message.point_step), *fields]
    lines = subprocess.check_output(command, input=message.data.tobytes()).splitlines()
    np.testing.assert_allclose(np.loadtxt(lines), expected, atol=1e-5)


def test_open3d_reads_points_colours_and_labels(cloud, tmp_path):
    open3d = pytest.importorskip("open3d")
    message, expected = cloud
    types = [FIELD_TYPES[field.datatype] for field in message.fields]
    header = f"""VERSION 0.7
FIELDS {" ".join(field.name for field in message.fields)}
SIZE {" ".join(str(dtype.itemsize) for dtype in types)}
TYPE {" ".join(dtype.kind.upper() for dtype in types)}
COUNT {" ".join(str(field.count) for field in message.fields)}
WIDTH {message.width}
HEIGHT {message.height}
POINTS {message.width}
DATA binary
"""
    file = tmp_path / "cloud.pcd"
    file.write_bytes(header.encode() + message.data.tobytes())
    points = open3d.t.io.read_point_cloud(str(file)).point
    found = np.hstack([points[name].numpy() for name in ("positions", "colors", "label")])
    np.testing.assert_allclose(found, expected, atol=1e-6)
