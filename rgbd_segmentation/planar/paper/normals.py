"""Measured normals (section III-A), and the grid of normals that are the labels (III-B)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


def measure_normals(metres: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """3xHxW float32 unit normals with z <= 0, from each pixel's four neighbours.

    A pixel stands in for a neighbour that has no depth. The normal is 0 where that is not enough.
    """
    points = np.stack([rays[..., 0] * metres, rays[..., 1] * metres, metres])
    around = np.pad(points, ((0, 0), (1, 1), (1, 1)))
    above, below, left, right = (
        np.where(side[2] > 0, side, points)
        for side in (
            around[:, :-2, 1:-1],
            around[:, 2:, 1:-1],
            around[:, 1:-1, :-2],
            around[:, 1:-1, 2:],
        )
    )
    normals = np.cross(below - above, right - left, axis=0)
    lengths = np.linalg.norm(normals, axis=0)
    lengths[(lengths == 0) | (metres == 0)] = np.inf
    normals /= np.where(normals[2] > 0, -lengths, lengths)
    return np.ascontiguousarray(normals, np.float32)


@dataclass(frozen=True)
class LabelGrid:
    """Normals evenly spaced in azimuth and in elevation above the image plane.

    Elevation 0 cannot be seen and is left out. The pole is a single label.
    """

    azimuths: int = 32
    elevations: int = 8

    def __len__(self) -> int:
        return self.pole + 1

    @property
    def pole(self) -> int:
        """The last label, whose normal points straight back along the optical axis."""
        return self.azimuths * (self.elevations - 1)

    @cached_property
    def normals(self) -> np.ndarray:
        """Each label's unit normal, Lx3 float32."""
        rings, spokes = np.divmod(np.arange(len(self)), self.azimuths)
        elevation, azimuth = (rings + 1) * self._ring_step, spokes * self._spoke_step
        flat = np.cos(elevation)
        normals = flat * np.cos(azimuth), flat * np.sin(azimuth), -np.sin(elevation)
        return np.column_stack(normals).astype(np.float32)

    def nearest(self, directions: np.ndarray) -> np.ndarray:
        """The int32 label at the smallest angle from each of (3, ...) directions with z <= 0."""
        x, y, z = directions
        spokes = np.rint(np.arctan2(y, x) / self._spoke_step)
        outward = x * np.cos(spokes * self._spoke_step) + y * np.sin(spokes * self._spoke_step)
        rings = np.maximum(np.rint(np.arctan2(np.abs(z), outward) / self._ring_step) - 1, 0)
        labels = rings.astype(np.int32) * self.azimuths + spokes.astype(np.int32) % self.azimuths
        return np.minimum(labels, self.pole)

    @property
    def _ring_step(self) -> float:
        return np.pi / 2 / self.elevations

    @property
    def _spoke_step(self) -> float:
        return 2 * np.pi / self.azimuths
