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


def run(script, **variables):
    environment = {**os.environ, "PYTHONPATH": ":".join(sys.path), **variables}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_a_stage_refuses_other_types_when_bounds_checks_are_on(tmp_path):
    script = (
        "import numpy; from rgbd_segmentation.compiler.decorators import stage;"
        "first = stage(lambda values: values[0]);"
        "print(first(numpy.int64([7]))); first(numpy.float64([7]))"
    )
    done = run(script, NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert done.stdout.strip() == "7"
    assert "No matching definition" in done.stderr


def test_running_without_the_compiler_is_refused_with_the_reason():
    done = run("from rgbd_segmentation import Segmenter", NUMBA_DISABLE_JIT="1")
    assert "NUMBA_DISABLE_JIT is set" in done.stderr.splitlines()[-1]
