"""A camera from `camera.json`."""

import json
from dataclasses import asdict
from pathlib import Path

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.recordings.files import blaming, write_whole


def read_camera(path: Path) -> Camera:
    """Read a file of `Camera` keywords."""
    with blaming(path):
        return Camera(**json.loads(path.read_text(encoding="utf-8-sig")))


def write_camera(path: Path, camera: Camera) -> None:
    """Write a camera's keywords as JSON."""
    write_whole(path, f"{json.dumps(asdict(camera), indent=2)}\n".encode())
