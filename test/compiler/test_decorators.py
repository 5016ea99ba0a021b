import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from rgbd_segmentation.compiler.indexing import Compiler


def test_literal_and_slice_indices_count_from_the_end_and_computed_ones_do_not():
    @numba.njit(pipeline_class=Compiler, boundscheck=True)
    def read(table, row):
        table[-1, 0] = 100
        return table[-1][-1], table[row, -2], table[row][-2:].sum(), table[row, 2 * row]

    table = np.arange(9).reshape(3, 3)
    assert read(table, 1) == (8, 4, 9, 5)
    assert table[2, 0] == 100
    with pytest.raises(IndexError):
        read(table, -1)
    with pytest.raises(IndexError):
        numba.njit(pipeline_class=Compiler, boundscheck=True)(lambda row, i: row[i])(table[0], -1)


def test_compiled_code_is_cached_outside_the_package_and_used_again(tmp_path):
    script = (
        "import numpy; from rgbd_segmentation.geometry.least_squares import eliminate;"
        "eliminate(numpy.eye(7)); print(len(eliminate.stats.cache_hits))"
    )
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": ":".join(sys.path)}
    runs = [subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in "12"]
    assert [run.split() for run in runs] == [[b"0"], [b"1"]]
    assert list((tmp_path / "rgbd_segmentation").rglob("*eliminate*.nbc"))


def test_a_stage_refuses_other_types_when_bounds_checks_are_on():
    script = (
        "import numpy; from rgbd_segmentation.scene.up import NOWHERE, up_from_scene;"
        "normals, offsets = numpy.zeros((1, 3)), numpy.ones(1);"
        "print(up_from_scene(normals, offsets, numpy.int64([1]), NOWHERE));"
        "up_from_scene(normals, offsets, numpy.float64([1]), NOWHERE)"
    )
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": ":".join(sys.path)}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert run.stdout.strip() == b"(0.0, 0.0, 0.0)"
    assert b"No matching definition" in run.stderr
