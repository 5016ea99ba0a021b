"""Train the real-time profile, and replace its weights: python -m training.objects DATA

DATA holds the frame folders mosd_learn and tum_xyz. Needs PyTorch, and 6 GB of temporary files.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rgbd_segmentation.gmm.realtime.detector import WEIGHTS
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.runtime.allocator import keep_freed_memory
from training.confidence import fit_confidence
from training.examples import EXAMPLE, write_examples
from training.unet import TorchLayers, schedule, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--frames", type=int, default=15_000, help="to learn from")
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    keep_freed_memory()

    real = list(FrameFolder(arguments.data / "mosd_learn"))
    photographs = [frame.color for frame in FrameFolder(arguments.data / "tum_xyz")]
    layers = TorchLayers()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "examples")
        write_examples(path, arguments.frames, real, photographs)
        steps = tqdm(schedule(arguments.steps), "steps")
        for loss in train(layers, np.memmap(path, EXAMPLE, "r"), steps):
            steps.set_postfix(loss=loss, refresh=False)
    weights = layers.arrays()
    np.savez(arguments.out, **weights, confidence=fit_confidence(weights))


if __name__ == "__main__":
    main()
