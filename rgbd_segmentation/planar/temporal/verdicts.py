"""How doubtful each plane is, steadied by what lay in its place in the previous frame."""

import numpy as np

from rgbd_segmentation.compiler.decorators import stage

CURVATURE_MEMORY = 0.6  # weight of earlier measurements in the verdict on a curve
CURVATURE_MARGIN = 1.3  # by which the score must pass 1 to change that verdict
SAME_SHARE = 0.6  # of their pixels that a new and an old plane must share, to have one score


@stage
def recall_curvature(planes: np.ndarray, old_planes: np.ndarray, overlaps: np.ndarray) -> None:
    """Give each plane that is much as it was its old score.

    Until the labels are revised a curve stays cut in the same way, so measuring adds nothing.
    """
    for new, plane in enumerate(planes):
        for old, old_plane in enumerate(old_planes):
            if overlaps[new][old] > SAME_SHARE * max(plane.pixels, old_plane.pixels):
                plane.nonplanarity, plane.stray = old_plane.nonplanarity, old_plane.stray
                plane.is_recalled = True


@stage
def weigh_doubt(planes: np.ndarray, old_planes: np.ndarray, overlaps: np.ndarray) -> None:
    """Blend in the scores of what lay there before, since a curve is cut differently each frame."""
    for new, plane in enumerate(planes):
        pixels = scores = shown = 0.0
        for old, old_plane in enumerate(old_planes):
            shared = overlaps[new][old]
            pixels, scores = pixels + shared, scores + shared * old_plane.steadied
            shown += shared * old_plane.is_shown
        plane.steadied, limit = plane.nonplanarity, 1.0
        if pixels > 0:
            share = min(2 * pixels / plane.pixels, 1)
            plane.steadied += CURVATURE_MEMORY * share * (scores / pixels - plane.nonplanarity)
            limit = CURVATURE_MARGIN ** (share if 2 * shown > pixels else -share)
        plane.doubt = plane.steadied / limit
