"""The command against the real node, on a bag recorded from `demo_camera`."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image

from benchmarks.node_rig import listening, running
from rgbd_segmentation.recordings.images import read_labels
from rgbd_segmentation.ros.launching import NAME, Process
from rgbd_segmentation.streams.images import decode_depth
from rgbd_segmentation.streams.pairing import stamp_seconds
from test.recordings.bag_writer import writing

TOPICS = {
    "color/camera_info": CameraInfo,
    "depth/camera_info": CameraInfo,
    "color/image": Image,
    "depth/image": Image,
}
KINDS = ("planes", "objects")
CAMERA = Process(NAME, "demo_camera", "recorded", {"rate": 10.0}, {})
NODE = Process(NAME, "segmentation_node", "", {"pipeline": "gmm"}, {name: name for name in TOPICS})
FRAME_COUNT = 5
PATIENCE = 600  # seconds, for compiling on a loaded machine


def record(listener):
    """The serialised messages of the first whole frames, by stamp and topic."""
    frames = {}
    for topic, kind in TOPICS.items():

        def keep(data, topic=topic, kind=kind):
            frames.setdefault(stamp_seconds(deserialize_message(data, kind)), {})[topic] = data

        listener.create_subscription(kind, f"/recorded/{topic}", keep, 10, raw=True)

    def whole():
        return sorted(item for item in frames.items() if len(item[1]) == len(TOPICS))

    with running(CAMERA):
        listener.spin_until(lambda: len(whole()) >= FRAME_COUNT, PATIENCE)
    return dict(whole()[:FRAME_COUNT])


def play_to_node(listener, frames):
    """The node's labels by kind. Each frame waits for the last one's, so none is dropped."""
    labels = {kind: [] for kind in KINDS}
    for kind, found in labels.items():
        listener.create_subscription(Image, f"{NAME}/{kind}/labels", found.append, 10)
    senders = {topic: listener.create_publisher(kind, topic, 10) for topic, kind in TOPICS.items()}
    with running(NODE):
        listener.spin_until(
            lambda: all(s.get_subscription_count() for s in senders.values()), PATIENCE
        )
        listener.spin_until(lambda: False, 2)  # for the node to find this side too
        for count, messages in enumerate(frames.values(), 1):
            for topic, sender in senders.items():
                sender.publish(messages[topic])
                listener.spin_until(lambda: False, 0.05)
            listener.spin_until(lambda n=count: min(map(len, labels.values())) == n, 60)
    return labels


def test_a_bag_gives_the_labels_that_the_node_gave(rgbd_seg, out, tmp_path):
    with listening(NODE) as listener:
        frames = record(listener)
        published = play_to_node(listener, frames)
    with writing(tmp_path / "bag") as bag:
        for stamp, messages in frames.items():
            for topic, data in messages.items():
                bag.add_serialized(
                    f"/{topic}", stamp, f"sensor_msgs/msg/{TOPICS[topic].__name__}", data
                )

    assert rgbd_seg("run", bag.path, "--out", out, "--pipeline", "gmm").status == 0

    for kind in KINDS:
        files = sorted((out / kind).iterdir())
        assert len(files) == FRAME_COUNT
        for file, labels in zip(files, map(decode_depth, published[kind]), strict=True):
            assert labels.any()
            np.testing.assert_array_equal(read_labels(file, labels.shape), labels)
