"""CPU time of each way into the node, beside the plain OpenCV call: python -m benchmarks.streams

A cell has our median in milliseconds, and its ratio to the peer's: under 1x, ours is faster.
Ours includes checking the message. Needs no ROS.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.stream_messages import (
    cloud,
    cloud_points,
    compressed,
    compressed_depth,
    image,
    info,
)
from rgbd_segmentation import Camera
from rgbd_segmentation.cli.messages import table
from rgbd_segmentation.evaluation.timing.turns import time_in_turns
from rgbd_segmentation.runtime.allocator import keep_freed_memory
from rgbd_segmentation.runtime.clock import fair_clock
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.streams.assembly import Assembler
from rgbd_segmentation.streams.images import COLOR_ENCODINGS, decode_color, decode_depth
from rgbd_segmentation.streams.parameters import StreamParameters

_SIZES = (320, 240), (640, 480), (1280, 720), (2048, 1536)
_TURNS = 9
_BASELINE = -0.025  # metres from the depth camera to the colour camera
_LENS = (0.1, -0.2, 0.001, 0.001, 0.05)


class Case(NamedTuple):
    """One input, and two ways to read it."""

    name: str
    ours: Callable[[], object]
    peer_name: str
    peer: Callable[[], object]


def raw_depth(depth: np.ndarray, metres: np.ndarray) -> Iterator[Case]:
    """Depth needs no conversion, so its peer is one copy."""
    for name, message, pixels in (
        ("16UC1", image(depth, "16UC1"), depth),
        ("mono16", image(depth, "mono16"), depth),
        ("32FC1", image(metres, "32FC1"), metres),
        ("64FC1", image(metres.astype(float), "64FC1"), metres.astype(float)),
        ("16UC1, padded rows", image(depth, "16UC1", padding=8), depth),
        ("16UC1, big-endian", image(depth, "16UC1", big_endian=True), depth),
    ):
        yield Case(f"depth {name}", partial(decode_depth, message), "a copy", pixels.copy)


def raw_color(color: np.ndarray) -> Iterator[Case]:
    """Every encoding. What the pixels show makes no difference to the time."""
    for encoding, (dtype, channels, conversion) in COLOR_ENCODINGS.items():
        pixels = np.resize(color, (*color.shape[:2], channels)).astype(dtype)
        ours = partial(decode_color, image(pixels, encoding))
        yield Case(f"colour {encoding}", ours, *_converter(pixels, conversion))


def _converter(pixels: np.ndarray, conversion: int | None) -> tuple[str, Callable[[], object]]:
    if pixels.dtype == np.uint8:
        if conversion is None:
            return "a copy", pixels.copy
        return "cvtColor", partial(cv2.cvtColor, pixels, conversion)
    narrowed = partial(cv2.convertScaleAbs, pixels, alpha=1 / 256)
    if conversion is None:
        return "convertScaleAbs", narrowed
    return "convertScaleAbs, cvtColor", lambda: cv2.cvtColor(narrowed(), conversion)


def compressed_images(depth: np.ndarray, metres: np.ndarray, color: np.ndarray) -> Iterator[Case]:
    """OpenCV has no RVL, so its peer reads the same depth from a PNG."""
    for codec in ("jpeg", "png"):
        file = cv2.imencode(f".{codec}", color)[1]
        ours = partial(decode_color, compressed(file, f"rgb8; {codec} compressed bgr8"))
        yield Case(f"compressed {codec}", ours, "imdecode", _reader(file))
    for encoding, pixels in (("16UC1", depth), ("32FC1", metres)):
        messages = {codec: compressed_depth(pixels, codec) for codec in ("png", "rvl")}
        data = messages["png"].data
        peer = _reader(np.frombuffer(data, np.uint8, offset=data.index(b"\x89PNG")))
        for codec, message in messages.items():
            ours = partial(decode_depth, message)
            yield Case(f"compressedDepth {codec} {encoding}", ours, "imdecode of PNG", peer)


def _reader(file: np.ndarray) -> Callable[[], object]:
    return partial(cv2.imdecode, file, cv2.IMREAD_UNCHANGED)


def clouds(camera: Camera, metres: np.ndarray, color: np.ndarray) -> Iterator[Case]:
    """Ours checks its fitted camera against each cloud. The peer only copies out the fields."""
    points = cloud_points(camera, metres, color)
    ours = partial(Assembler(StreamParameters()).assemble, cloud(points), None)
    yield Case("PointCloud2", ours, "two copies", lambda: [points[f].copy() for f in ("z", "rgb")])


def registration(camera: Camera, depth: np.ndarray, color: np.ndarray) -> Iterator[Case]:
    """Ours brings colour to depth, and the peer depth to colour. Both hide what is occluded."""
    register = getattr(getattr(cv2, "rgbd", cv2), "registerDepth", None)
    if register is None:  # Before OpenCV 5 it is in the contrib modules.
        return
    messages = image(depth, "16UC1", frame_id="depth"), image(color, "rgb8", frame_id="color")
    to_color, size = np.eye(4), (camera.width, camera.height)
    to_color[0, 3] = _BASELINE
    for name, lens in (("registration", ()), ("registration with distortion", _LENS)):
        assembler = Assembler(StreamParameters(color_extrinsics=(_BASELINE, 0, 0, 0, 0, 0)))
        assembler.depth_info = info(camera)
        assembler.color_info = info(replace(camera, distortion=lens))
        if problem := assembler.assemble(*messages).color_problem:
            raise SystemExit(problem)
        coefficients = np.array(lens or np.zeros(5))
        peer = partial(register, camera.matrix, camera.matrix, coefficients, to_color, depth, size)
        yield Case(name, partial(assembler.assemble, *messages), "registerDepth", peer)


def cases(width: int, height: int) -> Iterator[Case]:
    """Every input, showing the simulated room."""
    focal = 525 * width / 640
    camera = Camera(width, height, focal, focal, width / 2, height / 2)
    frame = Simulator(camera).render(SCENES["room"])
    metres = camera.to_metres(frame.depth)
    metres[frame.depth == 0] = np.nan
    yield from raw_depth(frame.depth, metres)
    yield from raw_color(frame.color)
    yield from compressed_images(frame.depth, metres, frame.color)
    yield from clouds(camera, metres, frame.color)
    yield from registration(camera, frame.depth, frame.color)


def measure(case: Case) -> str:
    """The table's cell."""
    contenders = {"ours": lambda _: case.ours(), "peer": lambda _: case.peer()}
    ours, peer = time_in_turns(contenders, [None], _TURNS, clock=fair_clock(1)).values()
    return f"{ours.median:.2f} ({ours.median / peer.median:.2f}x)"


def main() -> None:
    """Print the table."""
    keep_freed_memory()  # as the node does
    rows: dict[str, list[str]] = {}
    for size in _SIZES:
        for case in cases(*size):
            rows.setdefault(case.name, [case.name, case.peer_name]).append(measure(case))
    sizes = [f"{width}x{height}" for width, height in _SIZES]
    print(table(["ms (ours / peer)", "Peer", *sizes], list(rows.values())))


if __name__ == "__main__":
    main()
