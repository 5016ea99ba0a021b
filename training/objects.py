"""Train the networks, and replace the shipped weights: python -m training.objects DATA/mosd_learn

Needs scikit-learn, about 4 GB of memory and three minutes.
"""

import argparse
import itertools
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from rgbd_segmentation.gmm.network import WEIGHTS, save_networks
from rgbd_segmentation.recordings.folder import FrameFolder
from training.boundaries import train_boundary_detectors
from training.collages import collage
from training.rendering import cluttered_frame
from training.seeds import lesson_from, train_seed_networks

SIMULATED, COLLAGES = 2000, 600  # frames, each made from its number as a seed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mosd_learn", type=Path, help="a frame folder with true objects")
    real = list(FrameFolder(parser.parse_args().mosd_learn))
    warnings.simplefilter("ignore", ConvergenceWarning)  # The number of epochs is fixed.

    simulated = map(cluttered_frame, range(SIMULATED))
    frames = itertools.chain(simulated, (collage(real, seed) for seed in range(COLLAGES)))
    frames = tqdm(frames, total=SIMULATED + COLLAGES)
    lessons = [lesson_from(frame, SIMULATED + n) for n, frame in enumerate(frames)]
    networks = train_seed_networks(lessons)
    networks |= train_boundary_detectors([*real[::3], *map(cluttered_frame, range(15))])
    save_networks(networks, WEIGHTS)


if __name__ == "__main__":
    main()
