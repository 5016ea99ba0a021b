"""The small learned models: multilayer perceptrons that give log-odds."""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rgbd_segmentation.compiler.decorators import stage
from rgbd_segmentation.compiler.simd.batches import BATCH, read, write
from rgbd_segmentation.compiler.simd.tiles import filled

WEIGHTS = Path(__file__).with_name("weights.npz")


class Network:
    """Layers of float32 weights, each outputs x (inputs + 1) with the bias last; ReLU between."""

    def __init__(self, layers: list[np.ndarray]) -> None:
        self.layers = [np.ascontiguousarray(layer, np.float32) for layer in layers]

    def __call__(self, cues: np.ndarray) -> np.ndarray:
        """The log-odds for each column of a cues x samples float32 table."""
        size = cues.shape[1]
        values = np.zeros((len(cues), size + -size % BATCH), np.float32)
        values[:, :size] = cues
        for layer in self.layers:
            inputs, values = values, np.empty((len(layer), values.shape[1]), np.float32)
            _apply(layer, inputs, -np.inf if layer is self.layers[-1] else 0.0, values)
        return values[0, :size]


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


@stage
def _apply(layer: np.ndarray, inputs: np.ndarray, floor: float, outputs: np.ndarray) -> None:
    """A matrix product of our own, because BLAS would start threads and change the last bits."""
    width, last = len(inputs), len(layer) - 1
    for start in range(0, inputs.shape[1], BATCH):
        # Two units at a time keep the multipliers busy, and share each load.
        for unit in range(0, len(layer), 2):
            other = min(unit + 1, last)
            total, other_total = filled(layer[unit][width]), filled(layer[other][width])
            for index in range(width):
                value = read(inputs[index], start)
                total += value * layer[unit][index]
                other_total += value * layer[other][index]
            write(outputs[unit], start, max(total, floor))
            write(outputs[other], start, max(other_total, floor))
