"""Fitting the boundary detector with PyTorch, on one CPU thread."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rgbd_segmentation.gmm.realtime.architecture import unet
from training.lessons import Lesson, lesson

_BATCH = 8
_WARM_UP = 60  # steps
_FALL = 0.65  # of all the steps
_MUON_RATE, _ADAM_RATE, _DECAY = 0.007, 0.002, 0.03
_OUTPUTS = ("cells", "links")
_CELL_WEIGHT, _LINK_WEIGHT = 3, 1.5


class TorchLayers:
    """Makes each layer's weights when it is first used."""

    def __init__(self) -> None:
        self.kernels: dict[str, Tensor] = {}
        self.biases: dict[str, Tensor] = {}

    def convolve(
        self, name: str, maps: Tensor, width: int, side: int, is_linear: bool = False
    ) -> Tensor:
        maps = functional.conv2d(maps, *self._weights(name, maps, width, side), padding=side // 2)
        return maps if is_linear else maps.relu_()

    def halve(self, name: str, maps: Tensor, width: int) -> Tensor:
        return functional.conv2d(maps, *self._weights(name, maps, width, 2), stride=2).relu_()

    def add_doubled(self, fine: Tensor, coarse: Tensor) -> Tensor:
        return _AddDoubled.apply(fine, coarse)

    def arrays(self) -> dict[str, np.ndarray]:
        """Each layer as outputs x (inputs * taps + 1), with the bias last."""
        rows = {
            name: torch.column_stack([kernel.flatten(1), self.biases[name]])
            for name, kernel in self.kernels.items()
        }
        return {name: row.detach().numpy().astype(np.float16) for name, row in rows.items()}

    def _weights(self, name: str, maps: Tensor, width: int, side: int) -> tuple[Tensor, Tensor]:
        if name not in self.kernels:
            kernel = (
                torch.randn(width, maps.shape[1], side, side) / (maps.shape[1] * side**2) ** 0.5
            )
            if (
                side == 3 and width == maps.shape[1]
            ):  # Starting near the identity, depth is no harm.
                kernel = 0.4 * kernel + torch.nn.init.dirac_(torch.empty_like(kernel))
            self.kernels[name] = (kernel * (0.1 if name in _OUTPUTS else 1)).requires_grad_()
            self.biases[name] = torch.zeros(width, requires_grad=True)
        kernel = self.kernels[name].to(maps.dtype, memory_format=torch.channels_last)
        return kernel, self.biases[name].to(maps.dtype)


class _AddDoubled(torch.autograd.Function):
    """Several times faster on a CPU than `interpolate` and its gradient."""

    @staticmethod
    def forward(_context: object, fine: Tensor, coarse: Tensor) -> Tensor:
        count, width, rows, columns = coarse.shape
        blocks = fine.permute(0, 2, 3, 1).view(count, rows, 2, 2 * columns * width)
        wide = coarse.permute(0, 2, 3, 1)
        wide = torch.cat([wide, wide], dim=3).view(count, rows, 1, -1)
        return (blocks + wide).view(count, 2 * rows, 2 * columns, width).permute(0, 3, 1, 2)

    @staticmethod
    def backward(_context: object, gradient: Tensor) -> tuple[Tensor, Tensor]:
        rows = gradient[:, :, ::2] + gradient[:, :, 1::2]
        return gradient, rows[..., ::2] + rows[..., 1::2]


def schedule(steps: int) -> list[float]:
    """Each step's share of the full learning rate: a short rise, a plateau, and a long fall."""
    return [min((step + 1) / _WARM_UP, 1, (1.005 - step / steps) / _FALL) for step in range(steps)]


def train(
    layers: TorchLayers, examples: np.ndarray, paces: Iterable[float], seed: int = 0
) -> Iterator[float]:
    """Yield each step's loss. Hidden kernels follow Muon (Jordan et al., 2024), the rest Adam."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    batches = _batches(examples, np.random.default_rng(seed))
    _loss(layers, next(batches))
    hidden = [kernel for name, kernel in layers.kernels.items() if name not in _OUTPUTS]
    others = [*layers.biases.values(), *(layers.kernels[name] for name in _OUTPUTS)]
    adam, momenta = (
        torch.optim.Adam(others, betas=(0.9, 0.99)),
        [torch.zeros_like(k) for k in hidden],
    )
    for pace in paces:
        adam.param_groups[0]["lr"] = _ADAM_RATE * pace
        loss = _loss(layers, next(batches))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(hidden + others, 1.0)
        adam.step()
        adam.zero_grad()
        for kernel, momentum in zip(hidden, momenta, strict=True):
            _muon_step(kernel, momentum, _MUON_RATE * pace)
        yield loss.item()


def _batches(examples: np.ndarray, random: np.random.Generator) -> Iterator[Lesson]:
    while True:
        order = random.permutation(len(examples))
        for indices in order[: len(order) // _BATCH * _BATCH].reshape(-1, _BATCH):
            lessons = [lesson(examples[index], random) for index in indices]
            yield Lesson(*(torch.from_numpy(np.stack(part)) for part in zip(*lessons, strict=True)))


def _loss(layers: TorchLayers, batch: Lesson) -> Tensor:
    cells, links = unet(layers, batch.cues.to(torch.bfloat16, memory_format=torch.channels_last))
    cell_loss = _cross_entropy(cells, batch.cell_targets, batch.cell_weights)
    return _CELL_WEIGHT * cell_loss + _LINK_WEIGHT * _cross_entropy(
        links, batch.link_targets, batch.link_weights
    )


def _cross_entropy(odds: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    odds = odds.to(torch.float32, memory_format=torch.contiguous_format)
    return functional.binary_cross_entropy_with_logits(odds, targets, weights)


@torch.no_grad()
def _muon_step(kernel: Tensor, momentum: Tensor, rate: float) -> None:
    """Step along the momentum, made nearly orthogonal by Newton-Schulz iterations."""
    momentum.lerp_(kernel.grad, 0.07)
    update = kernel.grad.lerp(momentum, 0.93).flatten(1).bfloat16()
    update = update / (update.norm() + 1e-12)
    for _ in range(5):
        gram = update @ update.T
        update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
    kernel.mul_(1 - rate * _DECAY).sub_(update.view_as(kernel), alpha=rate)
    kernel.grad = None
