"""Parameters of a stream of messages, which the node and the command line read from one file."""

from dataclasses import dataclass

from rgbd_segmentation.parameters import Checked, parameter


@dataclass(frozen=True)
class StreamParameters(Checked):
    """What a driver's messages leave unsaid."""

    depth_scale: float = parameter(0.001, "Metres per unit of integer depth.", limits=(1e-6, 1.0))
    lens: str = parameter(
        "auto",
        "raw images use K and D, rectified ones P. auto: rectified if the topic's name has rect.",
        choices=("auto", "raw", "rectified"),
    )
    color_extrinsics: tuple[float, ...] = parameter(
        (0.0,) * 6,
        "Takes depth points to the colour frame: x y z in metres, then a rotation vector in "
        "radians. Zeros: from TF.",
    )


@dataclass(frozen=True)
class NodeParameters(Checked):
    """What only a live node has to decide."""

    max_rate: float = parameter(
        0.0, "Frames a second to segment at most. 0: every frame.", limits=(0.0, 1000.0)
    )
    plane_slots: int = parameter(8, "How many ~/planes/cloud_N topics there are.", limits=(0, 64))
    cloud_colors: str = parameter(
        "id", "Colour clouds by id, as the overlay is, or from the photo.", choices=("id", "photo")
    )
    gravity_frame: str = parameter(
        "", "A TF frame whose z points up, such as base_link. It replaces up. Empty: none."
    )
    reliability: str = parameter(
        "auto",
        "Of the camera subscriptions. auto matches the publishers.",
        choices=("auto", "reliable", "best_effort"),
    )
