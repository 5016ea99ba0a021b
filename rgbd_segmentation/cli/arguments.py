"""The commands and their flags. Each parameter's flag comes from its one definition."""

import argparse
import re
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, NoReturn

from rgbd_segmentation.compiler.cpus import PORTABLE_CPUS
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.recordings.options import PINHOLE, POSE_USES
from rgbd_segmentation.streams.parameters import StreamParameters, TfParameters

_INPUT = "a folder of frames, a depth image, a .pcd file, or a ROS 1 or ROS 2 bag"
_VIDEO_RATES = 0.1, 1000  # frames a second; far outside these the encoder does not start
_EXAMPLES = {
    "run": [
        "run my_bag --out results",
        "run kitchen/ office/ --out results --pipeline gmm --jobs 2",
        "run depth.png --color rgb.png --camera depth.yaml --depth-scale 0.001 --out results",
        "run my_bag --out results --params my_robot.yaml --clouds ply --video",
    ],
    "evaluate": ["evaluate kitchen/ office/", "evaluate kitchen/ --pipeline gmm --json"],
    "view": ["view my_bag --pipeline gmm --frame 100"],
    "bench": ["bench", "bench my_bag --frames 300"],
    "compile": ["compile", "compile --pipeline planar"],
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        # argparse would take a lens coefficient such as -1e-05 for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser() -> argparse.ArgumentParser:
    """The parser. A parameter or camera value that was not given is None."""
    parser = _Parser(
        prog="rgbd-seg",
        description="Find planes and objects in a depth recording. No ROS is needed.",
        epilog=_examples([examples[0] for examples in _EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = _add_command(commands, "run", "write label images, frames.jsonl and report.html", "+")
    run.add_argument(
        "--out", type=_path, required=True, metavar="DIR", help="several inputs get a folder each"
    )
    run.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    run.add_argument("--clouds", choices=("ply", "pcd"), help="add a cloud per plane and object")
    run.add_argument("--video", action="store_true", help="add overlay.mp4")
    run.add_argument(
        "--video-rate",
        type=_rate,
        default=30,
        metavar="X",
        help="its frames a second (default: 30)",
    )

    evaluate = _add_command(commands, "evaluate", "score against the input's ground truth", "+")
    evaluate.add_argument("--json", action="store_true", help="print a line of JSON per input")

    view = _add_command(commands, "view", "show clouds, outlines and boxes in Open3D", 1)
    view.add_argument("--frame", type=int, default=0, metavar="N", help="start at frame N, from 0")

    bench = _add_command(commands, "bench", "time this machine, beside the installed peers", "?")
    bench.add_argument(
        "--frames", type=_count, default=120, metavar="N", help="frames to time (default: 120)"
    )
    _add_compile_command(commands)
    return parser


def _add_compile_command(commands: argparse._SubParsersAction) -> None:
    command = commands.add_parser(
        "compile",
        help="fill the compile cache, so that the first start does not wait",
        description="Fill the compile cache. NUMBA_CACHE_DIR says where it is.",
        epilog=_examples(_EXAMPLES["compile"]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    choices = {declared.name: declared.metadata["choices"] for declared in fields(Parameters)}
    command.add_argument("--pipeline", choices=choices["pipeline"], help="(default: both)")
    command.add_argument(
        "--profile", choices=choices["profile"], default="realtime", help="(default: realtime)"
    )
    command.add_argument(
        "--cpu", choices=PORTABLE_CPUS, help="compile for every CPU of this level, not this one"
    )


def _add_command(
    commands: argparse._SubParsersAction, name: str, summary: str, inputs: str | int
) -> argparse.ArgumentParser:
    command = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        usage=f"rgbd-seg {name} {_usage(name, inputs)} [options]",
        prog=f"rgbd-seg {name}",
        epilog=_examples(_EXAMPLES[name]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    about = f"{_INPUT}; without one, the simulator" if inputs == "?" else _INPUT
    command.add_argument("input", nargs=inputs, type=_path, metavar="INPUT", help=about)
    if inputs == "+":
        command.add_argument(
            "--jobs", type=_count, default=1, metavar="N", help="work on N inputs at once"
        )
    _add_input_flags(command.add_argument_group("input"))
    # Ids are scored against the poses, so by default they must be kept without them.
    _add_pose_flags(command.add_argument_group("poses"), "off" if name == "evaluate" else "on")
    group = command.add_argument_group("parameters")
    group.add_argument(
        "--params", type=_path, metavar="FILE", help="the node's parameter file; flags win over it"
    )
    for declared in fields(Parameters):
        _add_parameter(group, declared)
    return command


def _add_input_flags(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--color", type=_path, metavar="FILE", help="colour for one depth image")
    group.add_argument("--no-color", action="store_true", help="work from depth alone")
    for kind in ("depth", "color"):
        about = f"where a folder's names leave it open, such as '{kind}_raw/*.png'"
        group.add_argument(f"--{kind}-files", type=_pattern, metavar="PATTERN", help=about)
    group.add_argument("--depth-topic", metavar="TOPIC", help="where a bag has several")
    group.add_argument("--color-topic", metavar="TOPIC", help="where a bag has several")
    group.add_argument(
        "--camera", type=_path, metavar="FILE", help="intrinsics as JSON, ROS YAML or a matrix"
    )
    for name in PINHOLE:
        meaning = "focal length" if name[0] == "f" else "principal point"
        group.add_argument(f"--{name}", type=float, metavar="PIXELS", help=f"{meaning}, {name[1]}")
    group.add_argument("--distortion", type=float, nargs="+", metavar="K", help="in OpenCV's order")
    group.add_argument(
        "--fisheye", action="store_const", const=True, help="the distortion is cv2.fisheye's"
    )
    for declared in fields(StreamParameters):
        _add_parameter(group, declared, show_default=False)


def _add_pose_flags(group: argparse._ArgumentGroup, default: str) -> None:
    group.add_argument(
        "--poses",
        choices=POSE_USES,
        default=default,
        help="whether the segmenter gets the recording's poses; with z-up, a folder's poses also "
        f"give up, as those of --world-frame always do (default: {default})",
    )
    for declared in fields(TfParameters):
        _add_parameter(group, declared, show_default=bool(declared.default))


def _add_parameter(
    group: argparse._ArgumentGroup, declared: Field, *, show_default: bool = True
) -> None:
    default = declared.default
    if isinstance(default, bool):
        form: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
    elif isinstance(default, str):
        form = {"choices": declared.metadata["choices"] or None}
    elif isinstance(default, tuple):
        form = {"type": float, "nargs": len(default), "metavar": "X"}
    else:
        form = {"type": _number, "metavar": "N" if isinstance(default, int) else "X"}
    about = declared.metadata["description"] + (f" (default: {default})" if show_default else "")
    group.add_argument(
        f"--{declared.name.replace('_', '-')}", help=about.replace("%", "%%"), **form
    )


def _usage(name: str, inputs: str | int) -> str:
    shown = {"+": "INPUT [INPUT ...]", "?": "[INPUT]", 1: "INPUT"}[inputs]
    return f"{shown} --out DIR" if name == "run" else shown


def _examples(lines: list[str]) -> str:
    return "examples:\n" + "\n".join(f"  rgbd-seg {line}" for line in lines)


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser()


def _pattern(text: str) -> str:
    if not text or Path(text).is_absolute():
        raise argparse.ArgumentTypeError(f"{text!r} is not a pattern inside the input's folder")
    return text


def _number(text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def _rate(text: str) -> float:
    slowest, fastest = _VIDEO_RATES
    if not slowest <= (rate := _number(text)) <= fastest:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from {slowest} to {fastest}")
    return rate


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)
