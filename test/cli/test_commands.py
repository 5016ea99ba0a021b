import json
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest

from rgbd_segmentation import Parameters, Segmenter
from rgbd_segmentation.cli.arguments import build_parser
from rgbd_segmentation.evaluation.recording import score_recording
from rgbd_segmentation.evaluation.timing.contenders import HAS_YARDSTICK
from test.cli.scenes import CAMERA, frames


@pytest.mark.parametrize("command", ["run", "evaluate", "view", "bench"])
def test_help_has_every_parameter_and_examples_that_parse(rgbd_seg, command):
    text = rgbd_seg(command, "--help").out

    assert all(f"--{field.name.replace('_', '-')}" in text for field in fields(Parameters))
    for example in text.partition("examples:\n")[2].splitlines():
        assert build_parser().parse_args(example.split()[1:]).command == command


def test_help_waits_for_no_heavy_import():
    script = "import sys, rgbd_segmentation.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert {"numpy", "cv2", "numba", "rclpy"}.isdisjoint(modules)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--pipeline", "sam"], "invalid choice"),
        (["--max-depth", "1,5"], "'1,5' is not a number"),
        (["--threads", "0"], "threads is 0; it must be"),
        (["--fx", "-1"], "fx is -1.0; it must be above 0"),
        (["--camera", "absent.yaml"], "absent.yaml: No such file"),
    ],
)
def test_a_bad_flag_gets_one_line(rgbd_seg, scene, flags, message):
    rgbd_seg("evaluate", scene, *flags).assert_fails(message)


def test_evaluate_prints_the_scores_as_json_and_as_tables(rgbd_seg, scene):
    expected = score_recording(frames(), Segmenter(CAMERA, pipeline="gmm"))

    printed = json.loads(rgbd_seg("evaluate", scene, "--pipeline", "gmm", "--json").out)
    tables = rgbd_seg("evaluate", scene, "--pipeline", "gmm").out

    assert printed["planes"] == expected.planes._asdict()
    assert printed["objects"] == expected.objects._asdict()
    assert printed["plane_ids"] == pytest.approx(expected.plane_ids._asdict(), abs=1e-4)
    assert f" {100 * expected.objects.overlap_f:.1f} |" in tables
    assert printed["poses_given"] is False
    assert tables.endswith("--poses on gives them.\n")
    assert [part.split()[1] for part in tables.split("\n\n")[:-1]] == [
        "Planes",
        "Objects,",
        "Plane",
        "Object",
    ]


def test_evaluate_adds_up_the_planes_of_several_inputs(rgbd_seg, scene):
    lines = rgbd_seg("evaluate", scene, scene).out.splitlines()

    one, total = ([int(cell) for cell in lines[row].split("|")[2:-1]] for row in (2, 4))
    assert total == [2 * count for count in one]


def test_evaluate_says_which_truth_is_missing(rgbd_seg, scene):
    shutil.rmtree(scene / "planes")
    (scene / "poses.txt").unlink()
    rgbd_seg("evaluate", scene).assert_fails(scene, "add --pipeline gmm")

    shutil.rmtree(scene / "objects")
    rgbd_seg("evaluate", scene).assert_fails(scene, "has no ground truth")


def test_bench_times_what_it_can_and_names_the_rest(rgbd_seg, scene, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    shutil.rmtree(scene / "color")

    outcome = rgbd_seg("bench", scene, "--frames", 3)

    rows = [line.split("|")[1:-1] for line in outcome.out.splitlines() if line.startswith("|")][2:]
    medians = {name.strip(): float(median) for name, _, median, _, _ in rows}
    assert medians["planar, warm"] > 0 < medians["planar, cold"]
    assert ("cv2.findPlanes" in medians) == HAS_YARDSTICK
    assert medians["gmm, warm"] > 0
    assert "pip install open3d" in outcome.out


def test_bench_needs_no_input(rgbd_seg, monkeypatch):
    for module in ("open3d", "maxflow"):
        monkeypatch.setitem(sys.modules, module, None)

    assert "| gmm, cold" in rgbd_seg("bench", "--frames", 2).out


def test_view_without_a_display_says_so(rgbd_seg, scene, monkeypatch):
    pytest.importorskip("open3d")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)

    rgbd_seg("view", scene).assert_fails("cannot open a window")
    rgbd_seg("view", scene, "--frame", 4).assert_fails("has frames 0 to 3")
