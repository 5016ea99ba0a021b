"""Parameters of decoding and registration."""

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
