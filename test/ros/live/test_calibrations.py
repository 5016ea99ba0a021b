from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo

from rgbd_segmentation.ros.inputs.calibrations import CalibrationReader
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
