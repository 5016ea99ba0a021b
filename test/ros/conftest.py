"""Fixtures on real rclpy. Tests that import it at the top go in live/."""

import shutil
import sys
from contextlib import ExitStack
from importlib import invalidate_caches
from importlib.util import find_spec

import pytest

collect_ignore = [] if find_spec("rclpy") else ["live"]


@pytest.fixture(scope="session")
def ros():
    """rclpy, initialised on loopback in a domain of its own, which child processes share."""
    rclpy = pytest.importorskip("rclpy")
    from benchmarks.node_rig import keep_private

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


@pytest.fixture(scope="session")
def provide_messages(tmp_path_factory):
    """`provide_messages(package, definitions)` makes a package importable, or skips."""
    folder = tmp_path_factory.mktemp("interfaces")
    sys.path.append(str(folder))

    def provide(package, definitions):
        if find_spec(package):
            return
        if not (shutil.which("c++") and find_spec("catkin_pkg")):
            pytest.skip(f"generating {package} needs a C++ compiler and catkin-pkg")
        from test.ros.interfaces import build_messages

        build_messages(package, definitions, folder)
        invalidate_caches()

    return provide
