"""Builds with colcon and with pip. The name and version are package.xml's."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

MANIFEST = ElementTree.parse("package.xml")
NAME = MANIFEST.findtext("name")
BAGS = ["rosbags>=0.11", 'backports.zstd; python_version < "3.14"']


def numpy_and_opencv() -> list[str]:
    """Keep the system's, where this Python sees them: pip's would break cv_bridge."""
    # -I looks past pip's build environment, at the one being installed to.
    probe = "import cv2, numpy; print(numpy.__version__, cv2.__file__)"
    found = subprocess.run([sys.executable, "-I", "-c", probe], capture_output=True, text=True)
    numpy_version, _, opencv_file = found.stdout.partition(" ")
    if opencv_file and "site-packages/cv2/" not in opencv_file:
        # Numba fails to import beside the older coverage that colcon brings on Ubuntu 24.04.
        return [f"numpy=={numpy_version}", "coverage>=7.6.1"]
    return ["numpy>=1.21", "opencv-python-headless>=4.5"]


def shared(folder: str, pattern: str) -> tuple[str, list[str]]:
    return f"share/{NAME}/{folder}", sorted(map(str, Path(folder).glob(pattern)))


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["*.css", "*.html", "*.js", "*.json", "*.npy", "*.npz", "py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        shared("launch", "*.launch.py"),
        shared("config", "*.*"),
    ],
    # Numba 0.58.0 installs beside NumPy 1.21, and then refuses it. compiler/ uses Numba's
    # private parts, so the upper bound is the newest release that CI runs.
    install_requires=[
        *numpy_and_opencv(),
        "numba>=0.57.1,!=0.58.0,<0.69",
        "PyYAML",
        "simplejpeg",
        "tqdm",
    ],
    extras_require={
        "bags": BAGS,
        "open3d": ["open3d"],
        "pymaxflow": ["PyMaxflow"],
        "demo": ["Pillow"],
        "test": [
            "hypothesis",
            "Pillow",
            "PyMaxflow",
            "pytest",
            *BAGS,
            "selenium",
            "shapely",
        ],
    },
    entry_points={
        "console_scripts": [
            f"rgbd-seg = {NAME}.cli.main:main",
            f"segmentation_node = {NAME}.ros.executables:segmentation_node",
            f"demo_camera = {NAME}.ros.executables:demo_camera",
        ]
    },
    zip_safe=False,
)
