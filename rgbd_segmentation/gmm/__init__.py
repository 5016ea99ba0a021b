"""Objects from colour and depth, by the GMM graph cut of Su, Qian, Pi and Wang."""

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.gmm.paper.method import PaperObjects
from rgbd_segmentation.gmm.realtime.pipeline import RealtimeObjects
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.runtime.threads import Helpers


def create(
    camera: Camera, parameters: Parameters, helper: Helpers
) -> RealtimeObjects | PaperObjects:
    """The object finder that `parameters.profile` names."""
    if parameters.profile == "paper":
        return PaperObjects(camera, parameters)
    return RealtimeObjects(camera, parameters, helper)
