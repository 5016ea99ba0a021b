"""The node at 30 Hz over ROS 2: share answered, latency, CPU, memory and start-up times.

Latency runs from before the camera publishes colour and depth until labels are received.
"""

import argparse
import ctypes
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.node_rig import Listener, listening, running
from rgbd_segmentation.ros.launching import NAME, plan, rviz_topics
from rgbd_segmentation.ros.outputs.publishers import topics

SUBSCRIBED = {"cloud": ["planes/cloud_0"], "rviz": rviz_topics()}
_WARM_UP = 3.0  # seconds


def cpu_seconds(child: subprocess.Popen) -> float:
    """User and system time of all a process's threads."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(child.pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def resident_megabytes(child: subprocess.Popen, kinds: str = "Anon|Shmem|File") -> float:
    """Resident memory: its own, what it shares through DDS, and its libraries' pages."""
    status = Path(f"/proc/{child.pid}/status").read_text()
    return sum(map(int, re.findall(rf"Rss(?:{kinds}):\s+(\d+)", status))) * 1024 / 1e6


@contextmanager
def streaming(
    folder: str, pipeline: str, subscribed: str, **environment: str
) -> Iterator[tuple[Listener, subprocess.Popen, float]]:
    """A listener, the node's process, and the seconds from its start to its first labels."""
    node, camera = plan({"demo": "true", "demo_folder": folder, "pipeline": pipeline})
    with listening(node) as listener, running(camera, stderr=subprocess.DEVNULL):
        for topic in SUBSCRIBED[subscribed]:
            message_type, _ = topics(plane_slots=8)[topic]
            listener.create_subscription(message_type, f"{NAME}/{topic}", id, 2, raw=True)
        listener.spin_until(lambda: listener.sent, 120.0)
        started = time.monotonic()
        with running(node, env=os.environ | environment) as child:
            listener.await_labels(child)
            yield listener, child, time.monotonic() - started


def stream_row(folder: str, pipeline: str, subscribed: str, seconds: float) -> str:
    with streaming(folder, pipeline, subscribed) as (listener, child, _):
        listener.measure(_WARM_UP)
        cpu, clock = cpu_seconds(child), time.monotonic()
        sent, latencies = listener.measure(seconds)
        share = (cpu_seconds(child) - cpu) / (time.monotonic() - clock)
        median, tail = np.percentile(latencies, [50, 99]) * 1000
        return (
            f"| {pipeline} | labels and {subscribed} | {len(latencies)} of {sent} | {median:.1f} "
            f"| {tail:.1f} | {share:.0%} | {resident_megabytes(child):.0f} |"
        )


def start_row(folder: str, pipeline: str) -> str:
    cells = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in ("first", "later"):
            with streaming(folder, pipeline, "cloud", NUMBA_CACHE_DIR=cache) as (_, child, seconds):
                cells.append(f"{seconds:.1f} | {resident_megabytes(child):.0f}")
    return f"| {pipeline} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default="", help="frames; by default the simulator")
    parser.add_argument("--pipelines", nargs="+", default=["planar", "gmm"])
    parser.add_argument("--subscribed", nargs="+", choices=SUBSCRIBED, default=list(SUBSCRIBED))
    parser.add_argument("--seconds", type=float, default=20.0)
    parser.add_argument("--starts", action="store_true", help="time start-up instead")
    options = parser.parse_args()
    if options.starts:
        lines = ["| Pipeline | First start, s | MB | Later start, s | MB |", "|---" * 5 + "|"]
        lines += [start_row(options.folder, pipeline) for pipeline in options.pipelines]
    else:
        header = "| Pipeline | Subscribed | Answered | Median ms | 99 % ms | Of a core | MB |"
        lines = [header, "|---" * 7 + "|"] + [
            stream_row(options.folder, pipeline, subscribed, options.seconds)
            for pipeline in options.pipelines
            for subscribed in options.subscribed
        ]
    print("\n".join(lines))


if __name__ == "__main__":
    main()
