"""Small simulated recordings, and readers of what the command makes of them."""

import functools
import json
import shutil
import sys

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.recordings.folder import write_frame_folder
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator

CAMERA = Camera(width=320, height=240, fx=262.5, fy=262.5, cx=159.5, cy=119.5)
COMMAND = [sys.executable, "-m", "rgbd_segmentation.cli"]
FRAME_COUNT = 4


@functools.cache
def frames():
    simulated = Simulator(CAMERA).frames(SCENES["box"], FRAME_COUNT)
    parts = ("depth", "color", "planes", "objects", "stamp", "pose")
    return [
        RecordedFrame(f"{number:04}", CAMERA, **{part: getattr(frame, part) for part in parts})
        for number, frame in enumerate(simulated)
    ]


def write_scene(path):
    write_frame_folder(path, frames())
    return path


def lengthen(scene, count):
    """Make a long recording from links to the first depth image."""
    for name in ("color", "planes", "objects"):
        shutil.rmtree(scene / name)
    for name in ("stamps.txt", "poses.txt"):
        (scene / name).unlink()
    for number in range(FRAME_COUNT, count):
        (scene / f"depth/{number:04}.png").symlink_to("0000.png")


def records(out):
    return [json.loads(line) for line in (out / "frames.jsonl").read_text().splitlines()]


def contents(folder):
    """Every file's bytes by name, hidden ones included."""
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
