"""The colour image: paint, diffuse light from one lamp, and the shadows that it casts."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.simulation.raycast import NOTHING, Single, Triple, turned
from rgbd_segmentation.simulation.solids import BOTTOM, CURVED, FACES_PER_SOLID, TOP, Pattern, Shape

LAMP_SIDE = 1280  # pixels across the depth image that the lamp sees
LAMP_FOCAL = 2000.0
_AMBIENT, _SKY, _DIFFUSE = np.float32(0.60), np.float32(0.08), np.float32(0.40)
_SHADOW_BIAS = np.float32(0.012)  # metres; less, and lit faces shadow themselves
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_PRINT_COLORS = np.array(
    [(220, 50, 45), (250, 200, 40), (35, 95, 190), (245, 245, 240), (40, 160, 90), (40, 40, 50)],
    np.float32,
)
_RANDOM = np.random.default_rng(0).random(256, np.float32)


@kernel
def shade(
    solids: np.ndarray,
    lamps: np.ndarray,
    rays_x: np.ndarray,
    rays_y: np.ndarray,
    depth: np.ndarray,
    faces: np.ndarray,
    to_lamp: np.ndarray,
    lamp_depth: np.ndarray,
    grain: np.ndarray,
    color: np.ndarray,
) -> None:
    """Fill `color`. `lamps` holds the direction of the lamp in each solid's frame."""
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            if faces[row, column] == NOTHING:
                continue
            index, face = divmod(faces[row, column], FACES_PER_SOLID)
            solid, z = solids[index], depth[row, column]
            x, y = rays_x[row, column], rays_y[row, column]
            ray = turned(solid.turn, x, y)
            eye = solid.eye
            point = (eye[0] + z * ray[0], eye[1] + z * ray[1], eye[2] + z * ray[2])
            nx, ny, nz = _normal(solid, face, point, ray)
            facing = nx * lamps[index, 0] + ny * lamps[index, 1] + nz * lamps[index, 2]
            light = _AMBIENT + _SKY * nz + grain[row, column]
            if facing > 0:
                light += _DIFFUSE * facing * _lit_share(to_lamp, lamp_depth, x, y, z, facing)
            red, green, blue = _paint(solid, face, point)
            color[row, column, 0] = min(red * light, np.float32(255))
            color[row, column, 1] = min(green * light, np.float32(255))
            color[row, column, 2] = min(blue * light, np.float32(255))


@inline
def _normal(solid: np.record, face: int, point: Triple, ray: Triple) -> Triple:
    """The unit normal on the camera's side, in the solid's frame."""
    if face == CURVED:
        x, y, z = point[0] / solid.half[0] ** 2, point[1] / solid.half[1] ** 2, _ZERO
        if solid.form == Shape.SPHERE.value:
            z = point[2] / solid.half[2] ** 2
        elif solid.form == Shape.BOWL.value:
            z = (point[2] - solid.half[2]) * (_HALF / solid.half[2]) ** 2
        scale = _ONE / np.sqrt(x * x + y * y + z * z)
        scale = -scale if x * ray[0] + y * ray[1] + z * ray[2] > 0 else scale
        return x * scale, y * scale, z * scale
    sign = _ONE if (face % 2 == 1) != (solid.form == Shape.ROOM.value) else -_ONE
    axis = min(face // 2, 2)
    return sign if axis == 0 else _ZERO, sign if axis == 1 else _ZERO, sign if axis == 2 else _ZERO


@inline
def _lit_share(
    to_lamp: np.ndarray,
    lamp_depth: np.ndarray,
    x: Single,
    y: Single,
    z: Single,
    facing: Single,
) -> Single:
    """How much of the lamp a point sees, blended over four of the lamp's pixels."""
    across, down, ahead = turned(to_lamp, x, y)
    distance = ahead * z + to_lamp[2, 3]
    scale = np.float32(LAMP_FOCAL) / distance
    u = (across * z + to_lamp[0, 3]) * scale + np.float32(LAMP_SIDE / 2)
    v = (down * z + to_lamp[1, 3]) * scale + np.float32(LAMP_SIDE / 2)
    if not (0 <= u < LAMP_SIDE - 1 and 0 <= v < LAMP_SIDE - 1):
        return _ONE
    left, top = np.uint32(u), np.uint32(v)
    distance -= _SHADOW_BIAS * _HALF / facing
    right_share, lower_share = u - np.float32(left), v - np.float32(top)
    lit = _ZERO
    for step, share in ((0, _ONE - lower_share), (1, lower_share)):
        lit += share * (_ONE - right_share) if lamp_depth[top + step, left] > distance else _ZERO
        lit += share * right_share if lamp_depth[top + step, left + 1] > distance else _ZERO
    return lit


@inline
def _paint(solid: np.record, face: int, point: Triple) -> Triple:
    if solid.form == Shape.ROOM.value and face != BOTTOM:
        return _blend(solid, _ONE)
    if solid.pattern == Pattern.PLAIN.value:
        return _blend(solid, _ZERO)
    pace = _ONE / solid.period
    u = (point[1] if face // 2 == 0 else point[0]) * pace
    v = (point[1] if face in (BOTTOM, TOP) else point[2]) * pace
    column, row = math.floor(u), math.floor(v)
    if solid.pattern == Pattern.STRIPES.value:
        return _blend(solid, np.float32(row & 1))
    if solid.pattern == Pattern.CHECKS.value:
        return _blend(solid, np.float32((row + column) & 1))
    if solid.pattern == Pattern.PRINT.value:
        patch = _PRINT_COLORS[int(_random(row * 31 + column + face) * len(_PRINT_COLORS))]
        return patch[0], patch[1], patch[2]
    plank = _random(row * 31 + math.floor(u * np.float32(0.125) + _random(row)))
    fibre = _random(math.floor(v * np.float32(12)))
    return _blend(solid, np.float32(0.16) * plank + np.float32(0.06) * fibre)


@inline
def _random(key: int) -> Single:
    return _RANDOM[key & 255]


@inline
def _blend(solid: np.record, ink: Single) -> Triple:
    return (
        solid.color[0] + ink * (solid.ink[0] - solid.color[0]),
        solid.color[1] + ink * (solid.ink[1] - solid.color[1]),
        solid.color[2] + ink * (solid.ink[2] - solid.color[2]),
    )
