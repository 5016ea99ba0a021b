"""The energy of equations 2 to 4, over pixels or over groups of pixels that share a label."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.graphcut.problem import Graph, Labelling, energy
from rgbd_segmentation.planar.paper.normals import LabelGrid
from rgbd_segmentation.regions.components import connected_regions

UNITS_PER_DEGREE = 32  # The solver counts in whole numbers.
_HALF_TURN = np.float32(180 * UNITS_PER_DEGREE)
# Abramowitz and Stegun 4.4.45, good to 0.004 degrees. Unlike a call of acos, it vectorises.
_ACOS = tuple(
    np.float32(np.degrees(term) * UNITS_PER_DEGREE)
    for term in (1.5707288, -0.2121144, 0.0742610, -0.0187293)
)


class Problem(NamedTuple):
    """One frame's labelling problem."""

    normals: np.ndarray  # 3xHxW float32, 0 where there is none
    is_linked: np.ndarray  # HxW bool: has a normal, and is no jump edge
    grid: LabelGrid
    smoothness: float  # lambda, in degrees

    def energy(self, labels: np.ndarray) -> float:
        """The energy of an HxW labelling in degrees, less the constant of the unlinked pixels."""
        pixels = Sites(self, labels, side=1)
        return energy(pixels.graph, pixels.labelling, pixels.label_costs) / UNITS_PER_DEGREE


class Members(NamedTuple):
    """Site s has the measured normals `normals[:, first[s]:first[s + 1]]`."""

    first: np.ndarray
    normals: np.ndarray
    label_normals: np.ndarray


class Sites:
    """The linked pixels, grouped: each site is connected, of one label, and within one square.

    Costs and weights are the sums of the pixels' own, so the energy is the same at every `side`.
    """

    def __init__(self, problem: Problem, labels: np.ndarray, side: int) -> None:
        self.grid = problem.grid
        self.label_costs = np.zeros(len(self.grid), np.int32)
        rows, columns = (np.arange(size, dtype=np.int32) // side % 2 for size in labels.shape)
        keys = (2 * labels + (rows[:, None] ^ columns) + 1) * problem.is_linked
        self._image, count = connected_regions(keys)

        linked = np.count_nonzero(problem.is_linked)
        first, pixels = np.zeros(count + 2, np.int32), np.empty(linked, np.int32)
        _sort_pixels(self._image.ravel(), first, pixels)
        normals = np.take(problem.normals.reshape(3, -1), pixels, axis=1)
        self.members = Members(first[:-1], normals, self.grid.normals)
        roomy = Graph(np.zeros(count + 1, np.int32), *np.empty((2, 4 * linked), np.int32))
        weight = round(problem.smoothness * UNITS_PER_DEGREE)
        _link(self._image, first, pixels, weight, np.full(count, -1, np.int32), roomy)
        edges = slice(roomy.first[-1])
        self.graph = Graph(roomy.first, roomy.neighbors[edges], roomy.weights[edges])
        own = labels.ravel().take(pixels.take(first[:count]))
        self.labelling = Labelling(own, self.costs(own))

    def __len__(self) -> int:
        return len(self.graph.first) - 1

    def costs(self, labels: np.ndarray) -> np.ndarray:
        """Each site's data cost under its entry in `labels`."""
        costs = np.empty(len(labels), np.int32)
        _fill_costs(self.members, labels, costs)
        return costs

    def paint(self, labels: np.ndarray) -> None:
        """Write the sites' labels to their pixels."""
        by_number = np.concatenate([np.zeros(1, np.int32), self.labelling.labels])
        np.copyto(labels, by_number.take(self._image), where=self._image > 0)


@inline
def data_cost(members: Members, site: int, label: int) -> int:
    """The sum of the angles between a label's normal and those measured at a site."""
    normals, direction = members.normals, members.label_normals[label]
    x, y, z = direction[0], direction[1], direction[2]
    total = 0
    for pixel in range(members.first[site], members.first[site + 1]):
        total += _angle(normals[0, pixel] * x + normals[1, pixel] * y + normals[2, pixel] * z)
    return total


@inline
def _angle(cosine: np.float32) -> int:
    c = min(abs(cosine), np.float32(1))
    acute = np.sqrt(np.float32(1) - c) * (_ACOS[0] + c * (_ACOS[1] + c * (_ACOS[2] + c * _ACOS[3])))
    return int((acute if cosine >= 0 else _HALF_TURN - acute) + np.float32(0.5))


@kernel
def _fill_costs(members: Members, labels: np.ndarray, costs: np.ndarray) -> None:
    for site in range(len(labels)):
        costs[site] = data_cost(members, site, labels[site])


@kernel
def _sort_pixels(numbers: np.ndarray, first: np.ndarray, pixels: np.ndarray) -> None:
    """List the pixels by site, and where each site starts. Site s has the number s + 1."""
    for number in numbers:
        first[number + 1] += number > 0
    for number in range(1, len(first)):
        first[number] += first[number - 1]
    # Filling moves each number's start to its end, which is the start of the site of that index.
    for pixel, number in enumerate(numbers):
        if number > 0:
            pixels[first[number]] = pixel
            first[number] += 1


@kernel
def _link(
    image: np.ndarray,
    first: np.ndarray,
    pixels: np.ndarray,
    weight: int,
    edge_to: np.ndarray,
    graph: Graph,
) -> None:
    """Join sites with `weight` for each pair of 4-neighbours between them."""
    height, width = image.shape
    count = 0
    for site in range(len(edge_to)):
        for pixel in pixels[first[site] : first[site + 1]]:
            row, column = divmod(pixel, width)
            for number in (
                image[max(row - 1, 0), column],
                image[row, max(column - 1, 0)],
                image[row, min(column + 1, width - 1)],
                image[min(row + 1, height - 1), column],
            ):
                other = number - 1
                if other < 0 or other == site:
                    continue
                if edge_to[other] < graph.first[site]:
                    edge_to[other], graph.neighbors[count], graph.weights[count] = count, other, 0
                    count += 1
                graph.weights[edge_to[other]] += weight
        graph.first[site + 1] = count
