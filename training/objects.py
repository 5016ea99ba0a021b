"""Train the real-time profile, and replace its weights: python -m training.objects DATA

DATA holds the frame folders mosd_learn and tum_xyz. Needs PyTorch, and 8 GB of temporary files.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rgbd_segmentation.gmm.realtime.detector import WEIGHTS
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.runtime.allocator import keep_freed_memory
from training.confidence import fit_confidence
from training.examples import ADVANCED, EXAMPLE, GENERAL, examples, materials_from
from training.unet import TorchLayers, schedule, train

# Each phase's course, how many of its frames are added, the steps, and the share of the full rate.
_PHASES = ((GENERAL, 15_000, 20_000, 1.0), (ADVANCED, 6_000, 6_000, 0.35))
_REMEMBERED = 15_000  # A phase learns from this many of the latest frames.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--share", type=float, default=1.0, help="of the frames and steps, for a trial"
    )
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    keep_freed_memory()

    real = list(FrameFolder(arguments.data / "mosd_learn"))
    materials = materials_from(
        real, [frame.color for frame in FrameFolder(arguments.data / "tum_xyz")]
    )
    layers = TorchLayers()
    with tempfile.TemporaryFile() as file:
        for seed, (course, frames, steps, rate) in enumerate(_PHASES):
            count = round(arguments.share * frames)
            for example in tqdm(
                itertools.islice(examples(course, materials, real), count), "frames", count
            ):
                example.tofile(file)
            latest = np.memmap(file, EXAMPLE, "r")[-_REMEMBERED:]
            paces = tqdm(
                [rate * pace for pace in schedule(round(arguments.share * steps))], "steps"
            )
            for loss in train(layers, latest, paces, seed):
                paces.set_postfix(loss=loss, refresh=False)
    weights = layers.arrays()
    np.savez(arguments.out, **weights, confidence=fit_confidence(weights))


if __name__ == "__main__":
    main()
