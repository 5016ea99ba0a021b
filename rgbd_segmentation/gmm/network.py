"""The small learned models: multilayer perceptrons that give log-odds."""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.jit import kernel

WEIGHTS = Path(__file__).with_name("weights.npz")
_BLOCK = 256  # samples whose activations fit in the processor's cache


class Network:
    """Layers of float32 weights, each outputs x (inputs + 1) with the bias last; ReLU between."""

    def __init__(self, layers: list[np.ndarray]) -> None:
        self.layers = [np.ascontiguousarray(layer, np.float32) for layer in layers]

    def __call__(self, cues: np.ndarray) -> np.ndarray:
        """The log-odds for each column of a cues x samples float32 table."""
        for layer in self.layers:
            outputs = np.empty((len(layer), cues.shape[1]), np.float32)
            _apply(layer, cues, single(-np.inf if layer is self.layers[-1] else 0), outputs)
            cues = outputs
        return cues[0]


@functools.cache
def shipped_networks() -> dict[str, Network]:
    """The networks that `python -m training.objects` wrote, by name."""
    layers: dict[str, list[np.ndarray]] = {}
    with np.load(WEIGHTS) as arrays:
        for key in sorted(arrays):
            layers.setdefault(key.split(".")[0], []).append(arrays[key])
    return {name: Network(weights) for name, weights in layers.items()}


def save_networks(networks: Mapping[str, Network], path: Path) -> None:
    """Write networks as plain arrays."""
    arrays = {
        f"{name}.{index}": layer
        for name, network in networks.items()
        for index, layer in enumerate(network.layers)
    }
    np.savez(path, **arrays)  # type: ignore[arg-type]


@kernel
def _apply(layer: np.ndarray, inputs: np.ndarray, floor: float, outputs: np.ndarray) -> None:
    """A matrix product of our own, because BLAS would start threads and change the last bits."""
    width = len(inputs)
    for start in range(0, inputs.shape[1], _BLOCK):
        stop = start + _BLOCK
        for unit in range(len(layer)):
            weights, out = layer[unit], outputs[unit, start:stop]
            out[:] = weights[width]
            for k in range(0, width - 3, 4):
                a, b = inputs[k, start:stop], inputs[k + 1, start:stop]
                c, d = inputs[k + 2, start:stop], inputs[k + 3, start:stop]
                wa, wb, wc, wd = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
                for i in range(len(out)):
                    out[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
            for k in range(width - width % 4, width):
                for i in range(len(out)):
                    out[i] += weights[k] * inputs[k, start + i]
            for i in range(len(out)):
                out[i] = max(out[i], floor)
