"""Objects from colour and depth, by the GMM graph cut of Su, Qian, Pi and Wang."""

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.gmm.realtime import RealtimeObjects
from rgbd_segmentation.parameters import Parameters


def create(camera: Camera, parameters: Parameters) -> RealtimeObjects:
    """The object finder that `parameters.profile` names."""
    return RealtimeObjects(camera, parameters)
