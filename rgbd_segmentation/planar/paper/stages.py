"""The published method, from a range image to its regions."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.graphcut.choice import create_solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.paper.jump_edges import find_jump_edges, smallest_jump
from rgbd_segmentation.planar.paper.minimise import expand_plainly, expand_quickly
from rgbd_segmentation.planar.paper.normals import LabelGrid, measure_normals
from rgbd_segmentation.planar.paper.sites import Problem
from rgbd_segmentation.regions.components import connected_regions
from rgbd_segmentation.regions.thin import erode_thin_regions
from rgbd_segmentation.sensor.frame import Frame


class Stages(NamedTuple):
    """What each stage made of one frame. The images are HxW."""

    problem: Problem  # holds the measured normals, and gives the energy of `labels`
    jump_edges: np.ndarray
    labels: np.ndarray  # indices into the grid of normals
    components: np.ndarray  # 0 where there is no normal
    regions: np.ndarray  # the components, without the thin ones


class MullerBrink:
    """`disconnect=False` leaves jump edges in the graph, as in the paper's comparison."""

    def __init__(self, parameters: Parameters, disconnect: bool = True) -> None:
        self._parameters, self._disconnect = parameters, disconnect
        self._grid = LabelGrid(parameters.label_azimuths, parameters.label_elevations)
        self._solver = create_solver(parameters.solver)

    def segment(self, frame: Frame, start: np.ndarray | None = None) -> Stages:
        """Run every stage. Expansion begins at the labels `start`, if there are any."""
        metres, camera = frame.metres, frame.camera
        normals = measure_normals(metres, camera.rays)
        has_normal = normals.any(axis=0)
        jump_edges = find_jump_edges(metres, camera) & self._disconnect
        problem = Problem(
            normals, has_normal & ~jump_edges, self._grid, self._parameters.smoothness
        )
        labels = self._label(problem, start)
        # An edge pixel that happens to share the label of both its sides must not join them.
        components = connected_regions((2 * labels + jump_edges + 1) * has_normal)[0]
        regions = erode_thin_regions(components, metres, smallest_jump(camera))
        return Stages(problem, jump_edges, labels, components, regions)

    def _label(self, problem: Problem, start: np.ndarray | None) -> np.ndarray:
        # This is already the best label for each pixel that has no edges.
        labels = self._grid.nearest(problem.normals)
        if start is not None:
            np.copyto(labels, start, where=problem.is_linked)
        if self._parameters.solver == "pymaxflow":
            expand_plainly(problem, labels, self._solver)
        else:
            expand_quickly(problem, labels, self._solver, is_warm=start is not None)
        return labels
