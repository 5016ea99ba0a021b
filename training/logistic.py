"""Logistic regression by Newton's method."""

import numpy as np

_RIDGE = 0.1
_STEPS = 25


def fit_logistic(cues: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The float32 weight of each column of `cues`, and then the bias."""
    terms = np.column_stack([cues, np.ones(len(cues))])
    weights, ridge = np.zeros(terms.shape[1]), _RIDGE * np.eye(terms.shape[1])
    for _ in range(_STEPS):
        chances = 0.5 + 0.5 * np.tanh(terms @ weights / 2)
        curvature = terms.T * (chances * (1 - chances)) @ terms + ridge
        weights -= np.linalg.solve(curvature, terms.T @ (chances - answers) + ridge @ weights)
    return weights.astype(np.float32)
