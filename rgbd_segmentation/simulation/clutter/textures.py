"""Small random pictures: packaging, printed paper, wood, stone and cloth. RGB from 0 to 1."""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

SIDE = 128


def smooth_noise(shape: Sequence[int], grain: float, random: Generator) -> np.ndarray:
    """Float32 noise of about unit variance, in blobs `grain` pixels across."""
    coarse = random.standard_normal([int(side / grain) + 2 for side in shape[:2]], np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


def random_color(random: Generator) -> np.ndarray:
    """Often near white, black or grey, as goods are, and else anything up to vivid."""
    grey = random.choice([0.07, 0.9, random.uniform(0.1, 0.9)], p=[0.22, 0.3, 0.48])
    vividness = random.uniform(0, 0.08) if random.random() < 0.4 else random.uniform(0.3, 1)
    return grey + vividness * (random.beta(0.6, 0.7, 3) * 0.9 + 0.04 - grey)


def packaging(photographs: Sequence[np.ndarray], random: Generator) -> np.ndarray:
    """Bands, panels, logos, pictures and lines of text, in a few inks."""
    inks = [(255 * random_color(random)).tolist() for _ in range(random.integers(2, 6))]
    picture = np.full((2 * SIDE, 2 * SIDE, 3), inks[0], np.uint8)
    for _ in range(random.integers(1, 9)):
        ink, kind = inks[random.integers(len(inks))], random.random()
        x, y = random.integers(0, 2 * SIDE - 30, 2).tolist()
        width, height = random.integers(20, 170, 2).tolist()
        if kind < 0.25:
            picture[y : y + height] = ink
        elif kind < 0.45:
            picture[y : y + height, x : x + width] = ink
        elif kind < 0.65:
            cv2.ellipse(picture, (x, y), (width // 2, height // 2), x, 0, 360, ink, -1)
        elif kind < 0.72:
            cv2.fillPoly(picture, [random.integers(-60, 320, (3, 2), np.int32)], ink)
        else:
            panel = picture[y // 2 : y + height, x // 2 : x + width]
            panel[:] = 255 * cv2.resize(photograph(photographs, random), panel.shape[1::-1])
    for _ in range(random.integers(1, 7)):
        _write(picture, inks[random.integers(len(inks))], random)
    return _finished(np.rot90(picture, int(random.integers(4))))


def photograph(photographs: Sequence[np.ndarray], random: Generator) -> np.ndarray:
    """A piece of one of these RGB images, or a heap of coloured discs if there are none."""
    if len(photographs) and random.random() < 0.7:
        source = photographs[int(random.integers(len(photographs)))]
        side = random.integers(min(source.shape[:2]) // 3, min(source.shape[:2]))
        top, left = (random.integers(length - side) for length in source.shape[:2])
        return _finished(source[top : top + side, left : left + side])
    inks = [255 * random_color(random) for _ in range(4)]
    picture = np.full((SIDE, SIDE, 3), inks[0], np.uint8)
    for radius in np.sort(3 / random.uniform(0.08, 1, 120))[::-1]:
        ink = inks[random.integers(4)] * random.uniform(0.6, 1.1)
        cv2.circle(picture, random.integers(SIDE, size=2).tolist(), int(radius), ink.tolist(), -1)
    return _finished(picture)


def paper(random: Generator) -> np.ndarray:
    """A white sheet with fiducial markers or text."""
    picture = np.full((2 * SIDE, 2 * SIDE, 3), 240, np.uint8)
    if random.random() < 0.35:
        for _ in range(random.integers(5)):
            _write(picture, (60, 60, 60), random)
        return _finished(picture)
    count = random.choice([1, 1, 1, 2, 4])
    pitch = 2 * SIDE // count
    side = int(pitch * random.uniform(0.4, 0.8))
    for row, column in np.ndindex(count, count):
        code = np.pad(random.integers(2, size=(4, 4)), random.integers(1, 3)).astype(np.uint8)
        top, left = (pitch * index + (pitch - side) // 2 for index in (row, column))
        marker = cv2.resize(20 + 220 * code, (side, side), interpolation=cv2.INTER_NEAREST)
        picture[top : top + side, left : left + side] = marker[..., None]
    return _finished(picture)


def grain(random: Generator) -> np.ndarray:
    """The grey veins of wood, stone or carpet, about 0.5, with the seams of planks or tiles."""
    stretch = random.choice([1, 8, 25])
    veins = sum(
        random.random()
        * cv2.resize(smooth_noise((SIDE, SIDE // stretch), size, random), (SIDE,) * 2)
        for size in (1, 2, 5, 16)
    )
    picture = 0.5 + 0.1 * np.asarray(veins)
    if random.random() < 0.45:
        pitch = random.choice([16, 32, 64, 128])
        picture += np.repeat(random.normal(0, 0.06, SIDE // pitch), pitch)[:, None]
        picture[pitch // 2 :: pitch] -= random.uniform(0.1, 0.7)
        picture[:, :: 2 * pitch] -= random.uniform(0.1, 0.5) * (random.random() < 0.4)
    for _ in range(random.integers(12) * (random.random() < 0.4)):  # knots, stains and screws
        at, axes = random.integers(SIDE, size=2).tolist(), random.integers(0, 2, 2).tolist()
        cv2.ellipse(picture, at, axes, 0, 0, 360, [random.uniform(-1.5, 0.3)], -1)
    return np.dstack([picture] * 3).astype(np.float32)


def cloth(random: Generator) -> np.ndarray:
    """Checks, stripes, plaid, dots or blotches."""
    pitch, kind = random.choice([8, 16, 32]), random.integers(6)
    y, x = np.indices((SIDE, SIDE)) / pitch
    bars_x, bars_y = (axis % 1 < random.uniform(0.15, 0.6) for axis in (x, y))
    ink = (
        (x // 1 + y // 1) % 2,
        (x // 1 + y // 1) % 2,
        1.0 * bars_x,
        0.5 * bars_x + 0.5 * bars_y,
        1.0 * (np.hypot(x % 1 - 0.5, y % 1 - 0.5) < random.uniform(0.15, 0.4)),
        np.clip(3 * smooth_noise(x.shape, pitch / 2, random) - 1, 0, 1),
    )[kind][..., None]
    return (ink * random_color(random) + (1 - ink) * random_color(random)).astype(np.float32)


def _write(picture: np.ndarray, ink: Sequence[float], random: Generator) -> None:
    """A headline, or a paragraph of small print."""
    scale = random.choice([0.35, 0.5, 1.0, 1.6, 2.2])
    x, y = random.integers(5, 130), random.integers(20, 2 * SIDE)
    for line in range(random.integers(1, 2 + int(3 / scale))):
        text = "".join(random.choice(list(string.ascii_letters), int(6 / scale) + 3))
        at, weight = (int(x), int(y + 32 * scale * line)), int(1 + 3 * scale * random.random())
        cv2.putText(picture, text, at, cv2.FONT_HERSHEY_DUPLEX, scale, ink, weight)


def _finished(picture: np.ndarray) -> np.ndarray:
    small = cv2.resize(np.ascontiguousarray(picture), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) / 255
