"""The best one-to-one matching, by the Hungarian method."""

import numpy as np

_FREE = -1


def best_assignment(scores: np.ndarray) -> list[tuple[int, int]]:
    """The (row, column) pairs of greatest total score that use no row or column twice."""
    row_count, column_count = scores.shape
    if row_count > column_count:
        return sorted((row, column) for column, row in best_assignment(scores.T))
    # Shifted so that costs stay at 0 or above, which lets Dijkstra's search find each path.
    costs = scores.max(initial=0) - scores.astype(float)
    owners = np.full(column_count, _FREE)
    for row in range(row_count):
        _add_row(costs, owners, row)
    return sorted((int(row), column) for column, row in enumerate(owners) if row != _FREE)


def _add_row(costs: np.ndarray, owners: np.ndarray, row: int) -> None:
    """Match `row` along the cheapest chain of swaps, keeping matched pairs at cost 0."""
    distances = costs[row].copy()
    came_from = np.full(len(owners), _FREE)
    is_settled = np.zeros(len(owners), bool)
    while owners[column := int(np.where(is_settled, np.inf, distances).argmin())] != _FREE:
        is_settled[column] = True
        onward = distances[column] + costs[owners[column]]
        is_shorter = ~is_settled & (onward < distances)
        distances[is_shorter], came_from[is_shorter] = onward[is_shorter], column

    slack = distances[column] - distances[is_settled]
    costs[row] -= distances[column]
    costs[owners[is_settled]] -= slack[:, None]
    costs[:, is_settled] += slack
    while came_from[column] != _FREE:
        owners[column] = owners[came_from[column]]
        column = came_from[column]
    owners[column] = row
