"""Moved to scene/survey.py."""

from rgbd_segmentation.scene.survey import Surveyor

__all__ = ["Surveyor"]
