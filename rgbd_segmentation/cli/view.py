"""`rgbd-seg view`: step through a recording in an Open3D window."""

import os
import sys
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from rgbd_segmentation.cli.jobs import with_progress
from rgbd_segmentation.cli.messages import say
from rgbd_segmentation.cli.settings import read_settings
from rgbd_segmentation.recordings.playback import Segmented
from rgbd_segmentation.recordings.recording import Parts
from rgbd_segmentation.runtime.extras import require

_KEYS = "N: next frame. Space: play or pause. Q: quit. Drag to turn, scroll to zoom."
_NO_WINDOW = "Open3D cannot open a window; without a display, use run --clouds ply"
_FRAME_PERIOD = 1 / 30  # seconds


def main(arguments: Namespace) -> int:
    """Run the command, and return its exit status."""
    settings, (path,) = read_settings(arguments), arguments.input
    open3d = require("open3d")
    recording = settings.open(path)
    if not 0 <= arguments.frame < len(recording):
        raise ValueError(f"{path}: has frames 0 to {len(recording) - 1}, not {arguments.frame}")
    # Open3D would draw off screen, for ever.
    if sys.platform == "linux" and not (
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    ):
        raise OSError(_NO_WINDOW)
    # Earlier frames are segmented too, so that ids match those that `run` writes.
    results = settings.segment(recording, Parts(color_stride=0, truth=False))
    count = arguments.frame + 1
    reached = deque(with_progress(islice(results, count), path.resolve().name, count), maxlen=1)
    window = open3d.visualization.VisualizerWithKeyCallback()
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        title = f"rgbd-seg: {path.resolve().name}".encode(errors="replace").decode()
        if not window.create_window(title, 1280, 800):
            raise OSError(_NO_WINDOW)
        try:
            say(_KEYS)
            _Player(window, chain(reached, results)).run()
        finally:
            window.destroy_window()
    return 0


class _Player:
    """Keys only leave a mark, so that errors and Ctrl-C never have to cross Open3D's event loop."""

    def __init__(self, window: Any, results: Iterator[Segmented]) -> None:
        self._window, self._results = window, results
        self._is_playing, self._wants_next, self._is_aimed = False, True, False
        window.register_key_callback(ord("N"), self._step)
        window.register_key_callback(ord(" "), self._toggle)
        window.get_render_option().background_color = (0.1, 0.1, 0.12)
        window.get_render_option().point_size = 2

    def run(self) -> None:
        while self._window.poll_events():
            due = time.monotonic() + _FRAME_PERIOD
            if self._is_playing or self._wants_next:
                self._wants_next = False
                if segmented := next(self._results, None):
                    self._show(segmented)
            self._window.update_renderer()
            time.sleep(max(due - time.monotonic(), 0))

    def _step(self, _: object) -> None:
        self._wants_next, self._is_playing = True, False

    def _toggle(self, _: object) -> None:
        self._is_playing = not self._is_playing

    def _show(self, segmented: Segmented) -> None:
        frame, result, _ = segmented
        say(f"{frame.name}: {len(result.planes)} planes, {len(result.objects)} objects")
        self._window.clear_geometries()
        geometries = result.to_open3d()
        for geometry in geometries:
            self._window.add_geometry(geometry, reset_bounding_box=not self._is_aimed)
        if geometries and not self._is_aimed:
            self._look_from_the_camera()

    def _look_from_the_camera(self) -> None:
        view = self._window.get_view_control()
        viewpoint = view.convert_to_pinhole_camera_parameters()
        viewpoint.extrinsic = np.eye(4)
        view.convert_from_pinhole_camera_parameters(viewpoint, allow_arbitrary=True)
        self._is_aimed = True
