import struct

import pytest
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image

from rgbd_segmentation.ros.inputs.serialised import CalibrationReader, read_image
from rgbd_segmentation.streams.pairing import stamp_seconds


def test_a_calibration_is_one_object_until_it_changes():
    got, info = [], CameraInfo(width=4)
    read = CalibrationReader(lambda *given: got.append(given))
    info.header.stamp.sec, info.header.stamp.nanosec = 1_800_000_000, 999_999_999
    first = serialize_message(info)
    read(first)
    read(first[:4] + bytes(8) + first[12:])
    info.width = 5
    read(serialize_message(info))
    stamps, infos = zip(*got, strict=True)
    assert stamps == (stamp_seconds(info), 0, stamp_seconds(info))
    assert infos[0] is infos[1]
    assert [each.width for each in infos] == [4, 4, 5]


@pytest.mark.parametrize("frame", ["", "a", "ab", "abc", "kamera_vorn_\u00fc"])
@pytest.mark.parametrize("encoding", ["rgb8", "16UC1", "mono16", "yuv422_"])
@pytest.mark.parametrize("pixels", [b"", bytes(range(30))])
def test_an_image_reads_as_rclpy_reads_it(frame, encoding, pixels):
    image = Image(height=2, width=5, encoding=encoding, is_bigendian=1, step=15, data=pixels)
    image.header.frame_id, image.header.stamp.sec, image.header.stamp.nanosec = frame, -7, 999

    assert read_image(serialize_message(image)) == image


def test_a_big_endian_sender_is_understood():
    data = struct.pack(">4xiII2s2xIII6sBxII2s", 3, 4, 2, b"a", 1, 2, 6, b"mono8", 0, 2, 2, b"xy")
    image = read_image(data)

    assert (image.header.stamp.sec, image.header.frame_id, image.width) == (3, "a", 2)
    assert (image.encoding, image.step, bytes(image.data)) == ("mono8", 2, b"xy")
