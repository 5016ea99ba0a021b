"""What the graph cut starts from, and what it hands on."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.graphcut.problem import Labelling
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.label.facets import Facets

PROPOSAL_SHARE = 0.45  # of `min_plane_pixels`; a face's border pixels come later


class CellLabels(NamedTuple):
    """A facet for each cell. Each stage that is handed this record improves it in place."""

    labelling: Labelling
    facets: Facets

    @classmethod
    def with_room(cls, cell_count: int, parameters: Parameters) -> "CellLabels":
        facets = Facets.with_room(cell_count, int(PROPOSAL_SHARE * parameters.min_plane_pixels))
        return cls(Labelling(*np.zeros((2, cell_count), np.int32)), facets)


class StartKind(Enum):
    COLD = auto()  # no labels
    REVISED = auto()  # labels are moved with the camera, and all their borders are cut again
    CARRIED = auto()  # labels are moved with the camera, and only what they leave out is cut
    HELD = auto()  # nothing has moved, so cells keep their labels, and only pixels are handed out

    @property
    def is_revised(self) -> bool:
        return self is StartKind.COLD or self is StartKind.REVISED


class Start(NamedTuple):
    kind: StartKind
    cells: CellLabels
