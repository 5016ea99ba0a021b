"""The planes of a frame, which another thread may still be finding."""

from concurrent.futures import Future
from typing import NamedTuple

from rgbd_segmentation.regions.found import FoundPlanes, Movement
from rgbd_segmentation.scene.analyser import Surroundings


class ComingPlanes(NamedTuple):
    """Ask for each as late as can be. The first is known early."""

    movement: Future[Movement]
    scene: Future[tuple[FoundPlanes, Surroundings]]
