"""Fitting a network with scikit-learn."""

from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier

from rgbd_segmentation.gmm.network import Network


class Examples(NamedTuple):
    cues: np.ndarray  # samples x cues, float32
    answers: np.ndarray

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def fit_network(examples: Examples, hidden: tuple[int, ...], epochs: int) -> Network:
    """Adam on standardised cues, with a falling learning rate."""
    mean, scale = examples.cues.mean(axis=0), examples.cues.std(axis=0) + 1e-3
    cues = (examples.cues - mean) / scale
    random = np.random.RandomState(0)
    model = MLPClassifier(hidden, alpha=0.02, batch_size=512, random_state=random, warm_start=True)
    for rate in np.geomspace(5e-3, 2e-4, epochs):
        # Each call to fit starts a new optimiser at this rate, from the weights so far.
        model.set_params(learning_rate_init=rate, max_iter=1).fit(cues, examples.answers)
    print(f"{len(cues)} examples, loss {model.loss_:.3f}")
    weights, biases = [w.T for w in model.coefs_], list(model.intercepts_)
    weights[0] = weights[0] / scale
    biases[0] = biases[0] - weights[0] @ mean
    return Network([np.column_stack(layer) for layer in zip(weights, biases, strict=True)])
