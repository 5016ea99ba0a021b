"""The node's memory and latency over a long stream at 30 Hz."""

import argparse

import numpy as np

from benchmarks.node import SUBSCRIBED, cpu_seconds, resident_megabytes, streaming

_WARM_UP = 60.0  # seconds
_ROWS = 10
_KINDS = "Anon|Shmem"  # The kernel evicts libraries' pages, which would hide a leak.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default="", help="frames; by default the simulator")
    parser.add_argument("--pipeline", default="planar")
    parser.add_argument("--subscribed", choices=SUBSCRIBED, default="cloud")
    parser.add_argument("--minutes", type=float, default=20.0)
    options = parser.parse_args()
    with streaming(options.folder, options.pipeline, options.subscribed) as (listener, child, _):
        listener.measure(_WARM_UP)
        warm = resident_megabytes(child, _KINDS)
        print(f"{warm:.1f} MB after warm-up\n")
        print(
            "| Minute | Answered | Median ms | CPU ms a frame | Growth, MB |\n" + "|---" * 5 + "|"
        )
        for row in range(1, _ROWS + 1):
            cpu = cpu_seconds(child)
            sent, latencies = listener.measure(options.minutes * 60 / _ROWS)
            print(
                f"| {options.minutes * row / _ROWS:g} | {len(latencies)} of {sent} "
                f"| {np.median(latencies) * 1000:.1f} "
                f"| {(cpu_seconds(child) - cpu) / len(latencies) * 1000:.1f} "
                f"| {resident_megabytes(child, _KINDS) - warm:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
