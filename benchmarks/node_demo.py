"""`make demo`: the demo camera and the node over ROS 2, with an animation of the overlay."""

import argparse
import statistics
from pathlib import Path

import PIL.Image
from sensor_msgs.msg import Image

from benchmarks.node_rig import listening, running
from rgbd_segmentation.ros.launching import ARGUMENTS, NAME, plan
from rgbd_segmentation.streams.images import decode_color
from rgbd_segmentation.streams.pairing import stamp_seconds

_SECONDS = 6.0
_FRAMES_PER_PICTURE = 3
_PICTURE_SIZE = (480, 480)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="*", metavar="NAME:=VALUE", help="launch arguments")
    parser.add_argument("--out", type=Path, default=Path("out/demo.gif"))
    options = parser.parse_args()
    arguments = dict(argument.partition(":=")[::2] for argument in options.arguments)
    for name in arguments.keys() - ARGUMENTS.keys():
        parser.error(f"{name} is not a launch argument")
    try:
        node, camera = plan(arguments | {"demo": "true", "rviz": "false"})
    except ValueError as error:
        parser.error(str(error))

    overlays: list[Image] = []
    with listening(node) as listener, running(node) as first, running(camera) as second:
        listener.create_subscription(Image, f"{NAME}/overlay", overlays.append, 10)
        listener.await_labels(first, second)
        listener.measure(1.0)
        del overlays[:-1]
        sent, latencies = listener.measure(_SECONDS)
        listener.spin_until(lambda: latencies and overlays, 60.0)

    if not (latencies and overlays):
        raise SystemExit(f"None of {sent} frames was answered within {_SECONDS:.0f} s.")
    write_animation(overlays[::_FRAMES_PER_PICTURE], options.out)
    print(f"Rate       {len(latencies) / _SECONDS:.1f} Hz ({len(latencies)} of {sent} frames)")
    print(f"Latency    {statistics.median(latencies) * 1000:.1f} ms, median, camera to labels")
    print(f"Animation  {options.out}")


def write_animation(overlays: list[Image], path: Path) -> None:
    """A GIF that plays at the speed of the stamps."""
    pictures = [PIL.Image.fromarray(decode_color(overlay)) for overlay in overlays]
    for picture in pictures:
        picture.thumbnail(_PICTURE_SIZE)
    seconds = stamp_seconds(overlays[-1]) - stamp_seconds(overlays[0])
    milliseconds = 1000 * seconds / max(1, len(pictures) - 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=milliseconds, loop=0)


if __name__ == "__main__":
    main()
