"""Draws the docs' pictures, all from the simulator.

python -m benchmarks.pictures [DIR]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rgbd_segmentation import Parameters, Segmenter
from rgbd_segmentation.drawing.colors import colors_for
from rgbd_segmentation.drawing.overlay import depth_picture, overlay
from rgbd_segmentation.gmm.paper.method import stages
from rgbd_segmentation.planar.paper.normals import measure_normals
from rgbd_segmentation.planar.paper.stages import MullerBrink
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.simulation.paths import View
from rgbd_segmentation.simulation.scenes import SCENES, on_table
from rgbd_segmentation.simulation.sensors import SENSORS
from rgbd_segmentation.simulation.simulator import KINECT, Simulator

Panels = dict[str, np.ndarray]

_PANEL = (320, 240)
_CAPTION_HEIGHT = 24
# From closer than the demo, as the papers' own scenes were.
_DESK = replace(SCENES["room"], view=View((-0.35, -0.78, 1.3), on_table(0, 0.02)))


def planar_panels() -> Panels:
    """Muller and Brink, then the real-time profile."""
    frame = _desk_frame()
    found = MullerBrink(Parameters()).segment(frame)
    problem, has_normal = found.problem, found.components > 0
    nearest = problem.grid.nearest(problem.normals)
    realtime = Segmenter(KINECT).process(frame.depth)
    return {
        "depth": depth_picture(frame.metres),
        "measured normals": _directions(problem.normals),
        "jump edges": _grey(cv2.dilate(found.jump_edges.view(np.uint8), np.ones((2, 2)))),
        "nearest label (lambda 0)": _colors((nearest + 1) * has_normal),
        "after expansion (lambda 45)": _colors((found.labels + 1) * has_normal),
        "connected components": _colors(found.components),
        "thin regions merged": _colors(found.regions),
        "real-time profile": _colors(realtime.plane_labels),
    }


def object_panels() -> Panels:
    """Su et al., then the real-time profile."""
    frame = _desk_frame()
    found = stages(frame)
    paper, realtime = (
        Segmenter(KINECT, pipeline="gmm", profile=profile).process(frame.depth, frame.color)
        for profile in ("paper", "realtime")
    )
    return {
        "colour": frame.color,
        "filtered depth": depth_picture(found.depth),
        "adaptive mean shift": _colors(found.segments + 1),
        "colour boundary probability": _grey(found.color_probability),
        "depth boundary probability": _grey(found.depth_probability),
        "boundaries, dilated by 3": _grey(found.band),
        "seeds": _colors(found.seeds + 1),
        "after the graph cut": _colors(paper.object_labels),
        "real-time profile": _colors(realtime.object_labels),
    }


def simulator_panels() -> Panels:
    """The demo scene with its truth, and the normals that each sensor's depth gives."""
    frames = {name: Simulator(sensor=name).render(SCENES["room"]) for name in SENSORS}
    kinect = frames["kinect"]
    metres = {name: f.depth * np.float32(KINECT.depth_scale) for name, f in frames.items()}
    return {
        "colour": kinect.color,
        "depth": depth_picture(metres["kinect"]),
        "true planes": _colors(kinect.planes),
        "true objects": _colors(kinect.objects),
    } | {
        f"{name}: normals": _directions(measure_normals(metres[name], KINECT.rays))
        for name in frames
    }


def result_panels() -> Panels:
    """The demo scene after a second of motion."""
    planar, gmm = (Segmenter(KINECT, pipeline=pipeline) for pipeline in ("planar", "gmm"))
    for frame in Simulator().frames(SCENES["room"], 30):
        planes, objects = (each.process(frame.depth, frame.color) for each in (planar, gmm))
    nothing = np.zeros_like(objects.plane_labels)
    return {
        "planar: planes": planes.overlay(),
        "gmm: objects": overlay(frame.color, nothing, objects.object_labels),
    }


def sensor_panels() -> Panels:
    """Planes from one frame of each sensor. Unlabelled pixels show the scene's colour."""
    panels = {}
    for scene in ("room", "curved"):
        for sensor in SENSORS:
            frame = Simulator(sensor=sensor).render(SCENES[scene])
            result = Segmenter(KINECT).process(frame.depth, frame.color)
            panels[f"{scene}: {sensor}"] = result.overlay()
    return panels


def _desk_frame() -> Frame:
    simulated = Simulator().render(_DESK)
    return Frame(KINECT, Parameters(), simulated.depth, simulated.color)


def _colors(labels: np.ndarray) -> np.ndarray:
    return colors_for(labels, labels).plane_palette[labels]


def _grey(shares: np.ndarray) -> np.ndarray:
    return np.dstack([(255.0 * shares).astype(np.uint8)] * 3)


def _directions(normals: np.ndarray) -> np.ndarray:
    return np.dstack((127.5 - 127.5 * normals) * normals.any(axis=0)).astype(np.uint8)


def _sheet(panels: Panels, columns: int, size: tuple[int, int]) -> np.ndarray:
    tiles = []
    for caption, picture in panels.items():
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        tile = np.pad(small, ((_CAPTION_HEIGHT, 2), (2, 2), (0, 0)), constant_values=255)
        cv2.putText(
            tile, caption, (3, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA
        )
        tiles.append(tile)
    return np.vstack([np.hstack(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])


def main() -> None:
    """Write the pictures."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", nargs="?", type=Path, default=Path("docs/images"))
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    for name, panels, columns, size in (
        ("result", result_panels(), 2, (KINECT.width, KINECT.height)),
        ("planes", sensor_panels(), len(SENSORS), _PANEL),
        ("paper-planes", planar_panels(), 4, _PANEL),
        ("paper-objects", object_panels(), 3, _PANEL),
        ("simulator", simulator_panels(), 3, _PANEL),
    ):
        picture = cv2.cvtColor(_sheet(panels, columns, size), cv2.COLOR_RGB2BGR)
        cv2.imwrite(str(out / f"{name}.jpg"), picture, (cv2.IMWRITE_JPEG_QUALITY, 82))


if __name__ == "__main__":
    main()
