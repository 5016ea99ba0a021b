"""Ready-made scenes, and the furniture to compose more."""

from dataclasses import replace

from rgbd_segmentation.simulation.paths import View
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.solids import Color, Pattern, Shape, Solid, Vector

TABLE_HEIGHT = 0.72
TABLE_COLOR = (214, 184, 142)
RED, ORANGE, YELLOW = (214, 68, 58), (240, 140, 50), (245, 200, 70)
GREEN, TEAL, BLUE = (90, 170, 90), (45, 160, 165), (60, 110, 200)
CARDBOARD, SLATE, WHITE = (196, 150, 100), (84, 96, 116), (238, 238, 234)

BOX, CYLINDER, SPHERE, BOWL = Shape.BOX, Shape.CYLINDER, Shape.SPHERE, Shape.BOWL

ROOM = Solid(
    "room",
    Shape.ROOM,
    (-0.7, -1.2, 0),
    (5.0, 5.0, 2.7),
    (128, 96, 70),
    pattern=Pattern.WOOD,
    ink=(232, 234, 236),
    period=0.14,
    is_object=False,
)


def on_table(x: float, y: float, height: float = 0.0) -> Vector:
    """A place on the table, or `height` above it. The table's middle is (0, 0)."""
    return x, y, TABLE_HEIGHT + height


def furniture(name: str, at: Vector, size: Vector, color: Color) -> Solid:
    """A box that is structure, not an object."""
    return Solid(name, BOX, at, size, color, is_object=False)


def _table() -> tuple[Solid, ...]:
    top = furniture("table", on_table(0, 0, -0.035), (1.3, 0.8, 0.035), TABLE_COLOR)
    feet = [(x, y, 0.0) for x in (-0.58, 0.58) for y in (-0.33, 0.33)]
    size = (0.05, 0.05, top.at[2])
    return top, *(furniture(f"leg_{i}", foot, size, SLATE) for i, foot in enumerate(feet))


def _bin() -> tuple[Solid, ...]:
    return (
        furniture("bin", (0, 0, 0), (0.8, 0.6, 0.01), SLATE),
        furniture("bin_left", (-0.41, 0, 0), (0.02, 0.64, 0.3), SLATE),
        furniture("bin_right", (0.41, 0, 0), (0.02, 0.64, 0.3), SLATE),
        furniture("bin_front", (0, -0.31, 0), (0.8, 0.02, 0.3), SLATE),
        furniture("bin_back", (0, 0.31, 0), (0.8, 0.02, 0.3), SLATE),
    )


_FLOOR = Scene((ROOM,), View((0, -1.5, 0.8), (0, 0.2, 0)))
_TABLE = Scene((ROOM, *_table()), View((0.1, -0.8, 1.35), on_table(0, 0)))
_LID = Solid("lid", BOX, on_table(0.05, -0.12), (0.36, 0.26, 0.03), TEAL, yaw=12)
_BOX = Solid("box", BOX, on_table(0, 0), (0.2, 0.12, 0.14), RED, yaw=35)

SCENES = {
    "room": replace(_TABLE, view=View((-0.62, -1.3, 1.55), (0.08, 0.1, 0.62))).adding(
        furniture("cabinet", (1.3, 1.08, 0), (0.8, 0.44, 0.85), (150, 178, 200)),
        _LID,
        Solid(
            "cereal",
            BOX,
            on_table(-0.1, 0.22),
            (0.2, 0.08, 0.28),
            RED,
            pattern=Pattern.PRINT,
            yaw=8,
        ),
        Solid(
            "parcel",
            BOX,
            on_table(0.42, 0.14),
            (0.24, 0.2, 0.15),
            BLUE,
            pattern=Pattern.STRIPES,
            period=0.04,
            yaw=15,
        ),
        Solid("tea", BOX, on_table(-0.42, -0.12), (0.15, 0.11, 0.1), YELLOW, yaw=20),
        Solid("can", CYLINDER, on_table(-0.42, 0.22), (0.11, 0.11, 0.19), RED),
        Solid("bowl", BOWL, on_table(0.45, -0.22), (0.2, 0.2, 0.08), WHITE),
        Solid("ball", SPHERE, on_table(0.14, 0.17), (0.11, 0.11, 0.11), ORANGE),
        Solid("carton", BOX, (1.2, 0.05, 0), (0.42, 0.36, 0.34), CARDBOARD, yaw=10),
    ),
    "lid": replace(_TABLE, view=View((0, -1.45, 1.7), (0, 0, 0.55))).adding(_LID),
    "step": replace(_FLOOR, view=View((0, -1.4, 1.43), (0, 0, 0))).adding(
        furniture("step", (0.6, 0, 0), (1.2, 1.2, 0.03), (150, 150, 150))
    ),
    "empty_table": _TABLE,
    "box": _TABLE.adding(_BOX),
    "touching": _TABLE.adding(
        Solid("left", BOX, on_table(-0.08, -0.015), (0.16, 0.12, 0.16), RED),
        Solid("right", BOX, on_table(0.07, 0.015), (0.14, 0.14, 0.1), BLUE),
    ),
    "stacked": _TABLE.adding(
        Solid("lower", BOX, on_table(0, 0), (0.26, 0.2, 0.1), CARDBOARD, yaw=25),
        Solid("upper", BOX, on_table(0, 0, 0.1), (0.14, 0.1, 0.09), GREEN, yaw=45),
    ),
    "camouflaged": _TABLE.adding(replace(_BOX, color=TABLE_COLOR)),
    "printed": _TABLE.adding(replace(_BOX, pattern=Pattern.PRINT)),
    "card": _TABLE.adding(Solid("card", BOX, on_table(0, 0), (0.15, 0.1, 0.004), BLUE, yaw=20)),
    "curved": _TABLE.adding(
        Solid("drum", CYLINDER, on_table(-0.28, 0.1), (0.22, 0.22, 0.26), GREEN),
        Solid("ball", SPHERE, on_table(0.28, 0.12), (0.22, 0.22, 0.22), ORANGE),
        Solid("bowl", BOWL, on_table(0.03, -0.12), (0.26, 0.26, 0.1), WHITE),
        Solid("cup", Shape.CUP, on_table(-0.25, -0.2), (0.1, 0.1, 0.1), BLUE),
    ),
    "obstacles": _FLOOR.adding(
        Solid("near_book", BOX, (-0.25, -0.45, 0), (0.24, 0.17, 0.03), RED, yaw=20),
        Solid("far_book", BOX, (0.1, 0.7, 0), (0.3, 0.22, 0.03), BLUE, yaw=-10),
        Solid("pallet", BOX, (0.6, 0.05, 0), (0.5, 0.4, 0.06), CARDBOARD, yaw=30),
        Solid("puck", CYLINDER, (0.2, -0.5, 0), (0.1, 0.1, 0.04), YELLOW),
        furniture("beam", (-0.65, 0.2, 0), (0.1, 2.2, 0.12), SLATE),
    ),
    "bin": Scene((ROOM, *_bin()), View((0, -0.08, 0.75), (0, 0, 0)), (-1.0, -1.5, 7.5)).adding(
        Solid("flat", BOX, (-0.2, 0.06, 0.01), (0.26, 0.3, 0.07), CARDBOARD, yaw=10),
        Solid("leaning", BOX, (0, 0.05, 0.06), (0.16, 0.26, 0.05), RED, yaw=95, tilt=22),
        Solid("cereal", BOX, (0.24, -0.12, 0.01), (0.2, 0.26, 0.08), RED, pattern=Pattern.PRINT),
        Solid("can", CYLINDER, (-0.05, -0.19, 0.055), (0.09, 0.09, 0.2), GREEN, yaw=-85, tilt=90),
        Solid("ball", SPHERE, (0.25, 0.16, 0.01), (0.13, 0.13, 0.13), YELLOW),
    ),
}
