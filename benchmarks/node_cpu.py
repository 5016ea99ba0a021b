"""The node's CPU time for a frame at 30 Hz, against a bare node's, as the median of several runs.

python -m benchmarks.node_cpu FRAME_FOLDER

The bare node takes the same depth, and sends ready-made labels and one cloud of the same sizes.
Each run starts the three in turns. All threads count, those of DDS too.
"""

import argparse
import signal
import statistics
import subprocess
import sys
from collections import defaultdict

from benchmarks.node import cpu_seconds
from benchmarks.node_rig import Listener, listening, running
from rgbd_segmentation.ros.launching import NAME, plan
from rgbd_segmentation.ros.outputs.publishers import topics

_TOPICS = topics(plane_slots=8)
_ONE_CLOUD = ["planes/cloud_0"]
# Each pipeline's outputs, beside the labels. A camera without TF gives no scan.
_CASES = {"planar": _ONE_CLOUD, "gmm": sorted(_TOPICS.keys() - {"planes/labels", "scan"})}
_WARM_UP = 2.0  # seconds
_DRAIN = 0.3  # seconds in which the last labels of the node before come in


def measure(
    listener: Listener, child: subprocess.Popen, outputs: list[str], seconds: float
) -> tuple[float, int]:
    """Milliseconds of CPU for each frame answered, and the mean bytes of the first output."""
    sizes = defaultdict(list)
    subscriptions = [
        listener.create_subscription(
            _TOPICS[topic][0],
            f"{NAME}/{topic}",
            lambda data, kept=sizes[topic]: kept.append(len(data)),
            2,
            raw=True,
        )
        for topic in outputs
    ]
    listener.spin_until(lambda: False, _DRAIN)
    listener.latencies.clear()
    listener.await_labels(child)
    listener.measure(_WARM_UP)
    before, answered = cpu_seconds(child), len(listener.latencies)
    listener.spin_until(lambda: False, seconds)
    each = (cpu_seconds(child) - before) / (len(listener.latencies) - answered)
    for subscription in subscriptions:
        listener.destroy_subscription(subscription)
    return 1000 * each, round(statistics.mean(sizes[outputs[0]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("--pipelines", nargs="+", choices=_CASES, default=list(_CASES))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=6.0)
    options = parser.parse_args()
    arguments = {"demo": "true", "demo_folder": options.folder}
    node, camera = plan(arguments)
    times = defaultdict(list)
    with listening(node) as listener, running(camera, stderr=subprocess.DEVNULL):
        for _ in range(options.runs):
            for pipeline in dict.fromkeys(["planar", *options.pipelines]):
                node, _ = plan(arguments | {"pipeline": pipeline})
                with running(node, stderr=subprocess.DEVNULL) as child:
                    each, size = measure(listener, child, _CASES[pipeline], options.seconds)
                times[pipeline].append(each)
                if pipeline == "planar":
                    sizes = [str(listener.label_bytes), str(size)]
            command = ["-m", "benchmarks.node_bare", node.remappings["depth/image"], *sizes]
            with subprocess.Popen([sys.executable, *command], stderr=subprocess.DEVNULL) as child:
                try:
                    times["bare"].append(measure(listener, child, _ONE_CLOUD, options.seconds)[0])
                finally:
                    child.send_signal(signal.SIGINT)  # so that it frees its shared memory
    print(
        "| Node | Subscribed | CPU ms a frame | Over the bare node | Range |\n" + "|---" * 5 + "|"
    )
    for name, values in times.items():
        ratios = [value / bare for value, bare in zip(values, times["bare"], strict=True)]
        print(
            f"| {name} | {'every output' if name == 'gmm' else 'labels and one cloud'} "
            f"| {statistics.median(values):.2f} | {statistics.median(ratios):.2f}x "
            f"| {min(ratios):.2f} to {max(ratios):.2f} |"
        )


if __name__ == "__main__":
    main()
