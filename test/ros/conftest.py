"""Fixtures on real rclpy. Tests that import it at the top go in live/."""

import os
import shutil
import sys
from contextlib import ExitStack
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

import pytest

# Humble always checks what is assigned to a message's fields. Later releases do so on request.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
_LIVE = Path(__file__).with_name("live")
_TF_MESSAGES = {"TFMessage": "geometry_msgs/TransformStamped[] transforms"}


def lacking(reason):
    """Skip for want of something, except in CI, which must have it."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def _can_build():
    return shutil.which("c++") and find_spec("catkin_pkg")


class _LiveModule(pytest.Module):
    def collect(self):
        if not find_spec("rclpy"):
            lacking("the live tests need rclpy")
        return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    if module_path.parent == _LIVE:
        return _LiveModule.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def ros(provide_messages):
    """rclpy, initialised on loopback in a domain of its own, which child processes share."""
    if not find_spec("rclpy"):
        lacking("this test needs rclpy")
    import rclpy

    from benchmarks.node_rig import keep_private

    if _can_build():  # A ROS install always has it, and the node looks for it when it starts.
        provide_messages("tf2_msgs", _TF_MESSAGES)
    keep_private()
    rclpy.init()
    yield rclpy
    rclpy.shutdown()


@pytest.fixture
def start(ros, tmp_path, capfd):  # noqa: ARG001
    """`start(**launch_arguments)` runs a node and returns its `Bench`."""
    from test.ros.live.bench import Bench

    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Bench(tmp_path, capfd, **options))


@pytest.fixture
def broadcaster(provide_messages):
    """`broadcaster(bench, topic)` gives a function that publishes a transform."""
    provide_messages("tf2_msgs", _TF_MESSAGES)
    return lambda bench, topic: lambda fields: bench.broadcast(fields, topic)


@pytest.fixture(scope="session")
def provide_messages(request):
    """`provide_messages(package, definitions)` makes a package importable, here and in children."""
    patch = pytest.MonkeyPatch()

    def provide(package, definitions):
        if find_spec(package):
            return
        if not _can_build():
            lacking(f"generating {package} needs a C++ compiler and catkin-pkg")
        from test.ros.interfaces import built

        folder = built(package, definitions, request.config.cache.mkdir("interfaces"))
        sys.path.append(str(folder))
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        invalidate_caches()

    yield provide
    patch.undo()
