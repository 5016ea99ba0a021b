"""Parameters of a stream of messages, which the node and the command line read from one file."""

from dataclasses import dataclass

from rgbd_segmentation.parameters import Checked, parameter


@dataclass(frozen=True)
class StreamParameters(Checked):
    """What a driver's messages leave unsaid."""

    depth_scale: float = parameter(
        0.001, "The length of one unit of integer depth, in metres.", limits=(1e-6, 1.0)
    )
    float_depth_scale: float = parameter(
        1.0,
        "The length of one unit of floating-point depth and of point clouds, in metres. It is "
        "0.001 for a camera that sends millimetres.",
        limits=(1e-6, 1.0),
    )
    lens: str = parameter(
        "auto",
        "Whether the images are raw, and use CameraInfo's K and D, or rectified, and use its P. "
        "With auto, an image is rectified if its topic's name contains rect.",
        choices=("auto", "raw", "rectified"),
    )
    color_extrinsics: tuple[float, ...] = parameter(
        (0.0,) * 6,
        "The transform from the depth frame to the colour frame: x y z in metres, then a rotation "
        "vector in radians. With zeros it is read from TF.",
    )


@dataclass(frozen=True)
class TfParameters(Checked):
    """The TF frames that say where the camera is."""

    world_frame: str = parameter(
        "",
        "A TF frame that stays put and has z up, such as odom. It gives the camera's pose, and "
        "the node publishes planes and objects in it. If empty, they stay in the optical frame.",
    )
    gravity_frame: str = parameter(
        "", "A TF frame whose z axis points up, such as base_link. If set, it replaces up."
    )
    base_frame: str = parameter(
        "base_footprint",
        "The TF frame on the floor under the robot. If TF has it, it gives the ground outputs up "
        "and the camera's height, and is the frame of ~/scan. If empty, none is looked for.",
    )


@dataclass(frozen=True)
class NodeParameters(TfParameters):
    """What only a live node has to decide."""

    max_rate: float = parameter(
        0.0,
        "The most frames to segment in a second. With 0, every frame is segmented.",
        limits=(0.0, 1000.0),
    )
    plane_slots: int = parameter(8, "How many ~/planes/cloud_N topics there are.", limits=(0, 64))
    cloud_colors: str = parameter(
        "id",
        "Whether clouds are coloured by id, as the overlay is, or from the colour image.",
        choices=("id", "photo"),
    )
    robot_height: float = parameter(
        1.8,
        "The robot passes under whatever is higher than this, so ~/scan leaves it out, in metres.",
        limits=(0.01, 100.0),
    )
    request_timeout: float = parameter(
        5.0,
        "How long ~/segment and ~/find_objects wait for a new frame before they fail, in seconds.",
        limits=(0.1, 3600.0),
    )
    reliability: str = parameter(
        "auto",
        "The QoS reliability with which the camera's topics are subscribed to. With auto, it "
        "matches their publishers.",
        choices=("auto", "reliable", "best_effort"),
    )
