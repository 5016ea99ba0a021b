"""Small models of how Nav2's costmap layers and octomap_server mark and clear.

They follow nav2_costmap_2d's voxel_layer.cpp and observation_buffer.cpp, nav2_voxel_grid's
voxel_grid.hpp, and octomap_server.cpp, with the defaults of Jazzy. Each covers a square about the
world's origin, and takes clouds in the optical frame with the camera's pose.
"""

import math

import numpy as np

HALF_WIDTH = 7.0  # metres


def to_world(points, pose):
    return points @ pose[:3, :3].T + pose[:3, 3]


def column_centres(is_marked, resolution):
    """The Nx2 world positions of a 2D map's marked cells."""
    return (np.argwhere(is_marked) + 0.5) * resolution - HALF_WIDTH


class VoxelLayer:
    """nav2_costmap_2d::VoxelLayer. With one tall voxel, it clears as the 2D ObstacleLayer does."""

    def __init__(self, settings, resolution=0.05):
        self._settings, self._resolution = settings, resolution
        self._origin = np.array([-HALF_WIDTH, -HALF_WIDTH, settings.get("origin_z", 0.0)])
        self._voxel = np.array([resolution, resolution, settings.get("z_resolution", 0.2)])
        side, levels = round(2 * HALF_WIDTH / resolution), settings.get("z_voxels", 10)
        assert levels <= 16, "a column is 16 bits"
        self._is_marked = np.zeros((side, side, levels), bool)

    def update(self, clouds, pose):
        """Take one frame's clouds, by topic. All sources clear before any marks."""
        sources = [self._settings[name] for name in self._settings["observation_sources"].split()]
        observed = [(source, self._buffered(source, clouds, pose)) for source in sources]
        for source, points in observed:
            if source.get("clearing", False):
                self._clear(source, points, pose[:3, 3])
        for source, points in observed:
            if source.get("marking", True):
                self._mark(source, points, pose[:3, 3])

    def lethal(self):
        is_lethal = self._is_marked.sum(axis=2) > self._settings.get("mark_threshold", 0)
        return column_centres(is_lethal, self._resolution)

    def _buffered(self, source, clouds, pose):
        assert source["data_type"] == "PointCloud2"
        return _between(to_world(clouds[source["topic"]], pose), source, highest=0.0)

    def _mark(self, source, points, sensor):
        points = _between(points, self._settings, highest=2.0)
        distances = np.linalg.norm(points - sensor, axis=1)
        is_in_range = distances >= source.get("obstacle_min_range", 0.0)
        is_in_range &= distances < source.get("obstacle_max_range", 2.5)
        voxels = (points[is_in_range] - self._origin) / self._voxel
        voxels[:, 2] = voxels[:, 2].clip(min=0)
        self._is_marked[tuple(voxels[self._is_inside(voxels)].astype(int).T)] = True

    def _clear(self, source, points, sensor):
        start = (sensor - self._origin) / self._voxel
        if not self._is_inside(start[None]).all():
            return  # The layer logs that it cannot raytrace.
        rays = points - sensor
        rays *= np.maximum(1 - 2 * self._resolution / np.linalg.norm(rays, axis=1), 0)[:, None]
        rays /= self._voxel
        # Rays stop at the grid's sides, which lie half a voxel inside its far faces.
        room = np.where(rays > 0, np.subtract(self._is_marked.shape, 0.5) - start, start)
        shares = (room.clip(min=0) / np.maximum(abs(rays), 1e-9)).min(axis=1, keepdims=True)
        rays *= np.where(shares < 1, shares - 1e-5, 1)
        nearest, farthest = (
            math.ceil(source.get(f"raytrace_{name}_range", default) / self._resolution)
            for name, default in (("min", 0.0), ("max", 3.0))
        )
        lengths = np.linalg.norm(rays, axis=1, keepdims=True).clip(min=1e-9)
        rays, lengths = (each[lengths[:, 0] >= nearest] for each in (rays, lengths))
        firsts = (start + rays / lengths * nearest).astype(int)
        self._clear_lines(firsts, (start + rays).astype(int), np.minimum(farthest / lengths, 1))

    def _clear_lines(self, firsts, lasts, shares):
        """Bresenham's lines, each for a share of its length."""
        longest = abs(lasts - firsts).max(axis=1, keepdims=True)
        lines = np.hstack([firsts, lasts, (shares * longest).astype(int)])
        # Neighbouring rays share their line, and a key of 9 bits a number finds those quickly.
        lines = lines[np.unique(lines @ 512 ** np.arange(7), return_index=True)[1]]
        firsts, spans, counts = lines[:, :3], lines[:, 3:6] - lines[:, :3], lines[:, 6]
        longest = abs(spans).max(axis=1, keepdims=True).clip(min=1)
        for step in range(counts.max(initial=-1) + 1):
            voxels = firsts + np.sign(spans) * ((longest // 2 + step * abs(spans)) // longest)
            self._is_marked[tuple(voxels[counts >= step].T)] = False

    def _is_inside(self, voxels):
        return ((voxels >= 0) & (voxels < self._is_marked.shape)).all(axis=1)


def _between(points, settings, highest):
    low, high = settings.get("min_obstacle_height", 0), settings.get("max_obstacle_height", highest)
    return points[(low <= points[:, 2]) & (points[:, 2] <= high)]


def _log_odds(probability):
    return math.log(probability / (1 - probability))


class Octomap:
    """octomap_server, without its own ground filter."""

    HIT, MISS, LEAST, MOST = map(_log_odds, (0.7, 0.4, 0.12, 0.97))

    def __init__(self, settings):
        assert not settings["filter_ground_plane"]
        self._resolution, self._range = settings["resolution"], settings["sensor_model.max_range"]
        self._lowest = settings.get("occupancy_min_z", -100.0)
        self._log_odds = np.zeros((round(2 * HALF_WIDTH / self._resolution),) * 3, np.float32)

    def insert(self, cloud, pose):
        """A voxel gets a hit if a ray ends in it, or else a miss if one passes through."""
        distances = np.linalg.norm(cloud, axis=1)
        cut = cloud * np.minimum(self._range / distances, 1)[:, None]
        start, ends = (
            (x + HALF_WIDTH) / self._resolution for x in (pose[:3, 3], to_world(cut, pose))
        )
        hits = self._indices(ends[distances <= self._range])
        cells = self._log_odds.reshape(-1)
        after_hit = np.minimum(cells[hits] + self.HIT, self.MOST)
        misses = self._passed(start, ends)
        cells[misses] = np.maximum(cells[misses] + self.MISS, self.LEAST)
        cells[hits] = after_hit

    def lethal(self):
        """The occupied cells of `projected_map`."""
        tops = np.arange(1, len(self._log_odds) + 1) * self._resolution - HALF_WIDTH
        is_occupied = (self._log_odds[..., tops > self._lowest] > 0).any(axis=2)
        return column_centres(is_occupied, self._resolution)

    def _passed(self, start, ends):
        """The voxel that each ray enters, at every face that it crosses."""
        is_passed, rays = np.zeros(self._log_odds.size, bool), ends - start
        for axis in range(3):
            first, lasts = int(start[axis]), ends[:, axis].astype(int)
            for layer in range(lasts.min(initial=first), lasts.max(initial=first) + 1):
                if layer != first:
                    crossing = rays[lasts >= layer if layer > first else lasts <= layer]
                    inside = layer + (1e-6 if layer > first else 1 - 1e-6)
                    shares = (inside - start[axis]) / crossing[:, axis, None]
                    is_passed[self._indices(start + shares * crossing)] = True
        return np.flatnonzero(is_passed)

    def _indices(self, positions):
        return np.ravel_multi_index(tuple(positions.astype(int).T), self._log_odds.shape)
