"""What a pipeline hands back for one frame. The arrays are new, and the receiver's to keep.

Compiled stages read them, so they are C-ordered, and uint16, int64 or float64 as noted.
"""

from typing import NamedTuple

import numpy as np


class FoundPlanes(NamedTuple):
    """N planes, largest first. Each is one 4-connected region of pixels that have depth."""

    labels: np.ndarray  # HxW uint16 ids, 0 for none
    ids: np.ndarray  # N uint16
    normals: np.ndarray  # Nx3 unit vectors that face the camera
    offsets: np.ndarray  # N metres, with normal . p + offset = 0
    pixel_counts: np.ndarray  # N int64
    motion: np.ndarray | None  # 4x4, previous frame's points to this one's; None after a cut


class FoundObjects(NamedTuple):
    """N objects, largest first."""

    labels: np.ndarray  # HxW uint16 ids, 0 for none
    ids: np.ndarray  # N uint16
    pixel_counts: np.ndarray  # N int64
    support_ids: np.ndarray  # N plane ids, 0 for none
