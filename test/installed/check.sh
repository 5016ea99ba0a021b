#!/bin/sh
# Installs the package into a new environment, and runs the command and the node far from the
# checkout. Usage: check.sh [wheel|git]. A git URL installs what is committed.
set -eu

checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 NUMBA_CACHE_DIR="$work/cache"

"${PYTHON:-python3}" -m venv venv
PATH="$work/venv/bin:$PATH"

case "${1:-wheel}" in
wheel)
    # From a copy, since setuptools packs whatever an earlier build left in the checkout.
    mkdir source
    git -C "$checkout" ls-files -z | tar -C "$checkout" --null -T - -cf - | tar -C source -xf -
    pip wheel --no-deps --wheel-dir dist ./source
    rm -rf source
    pip install dist/*.whl
    ;;
git)
    pip install "git+file://$checkout"
    ;;
*)
    echo "usage: $0 [wheel|git]" >&2
    exit 2
    ;;
esac

# With no ROS and no extra. gmm needs the learned weights, and the report its page.
mkdir test benchmarks
cp -R "$checkout/test/conftest.py" "$checkout/test/cli" "$checkout/test/recordings" test
cp "$checkout/benchmarks/node_rig.py" "$checkout/benchmarks/stream_messages.py" benchmarks
touch test/__init__.py
python -c "from test.cli.scenes import write_scene; write_scene('scene')"
rgbd-seg run scene --out results --pipeline gmm
grep -q '"support_id"' results/report.html

# The node and demo_camera, on real ROS 2.
pip install hypothesis pytest rosbags -r "$checkout/.ci/kilted.txt"
python -c "import rclpy, rosbags"
python -m pytest -q --import-mode=importlib test/cli/test_demo_bag.py
echo "The package works when installed from: ${1:-wheel}"
