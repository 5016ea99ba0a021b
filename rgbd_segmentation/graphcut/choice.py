"""The solver that the `solver` parameter names."""

from rgbd_segmentation.graphcut.solver import Solver


def create_solver(name: str) -> Solver:
    """Raises ImportError for `pymaxflow` if that extra is not installed."""
    if name == "native":
        return Solver()
    from rgbd_segmentation.graphcut.reference import ReferenceSolver

    return ReferenceSolver()
