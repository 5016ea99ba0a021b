"""Each test has a copy of the compiler, with a small kernel and its callees beside it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rgbd_segmentation
from rgbd_segmentation.compiler.cpus import PORTABLE_CPUS

SOURCES = {
    "__init__.py": "",
    "relative.py": "ONES = 1",
    "indented.py": "TENS = 10",
    "whole.py": "HUNDREDS = 100",
    "callee.py": """
from rgbd_segmentation.compiler.decorators import inline
from .relative import ONES

@inline
def ones():
    return ONES
""",
    "caller.py": """
from typing import NamedTuple
import rgbd_segmentation.whole
from rgbd_segmentation.compiler.decorators import kernel
from .callee import ones
if True:
    from rgbd_segmentation.indented import TENS

class Pair(NamedTuple):
    first: int
    second: int

@kernel
def answer(pair):
    return pair.first + rgbd_segmentation.whole.HUNDREDS + TENS + ones()
""",
}
SCRIPT = """
from rgbd_segmentation.caller import Pair, answer
print(answer(Pair(1000, 2000)), "loaded" if answer.stats.cache_hits else "compiled")
"""


class Install:
    def __init__(self, folder):
        self.folder, self.cache = folder / "install", folder / "cache"
        package = self.folder / "rgbd_segmentation"
        compiler = Path(rgbd_segmentation.__file__).parent / "compiler"
        shutil.copytree(compiler, package / "compiler", ignore=shutil.ignore_patterns("*.pyc"))
        for name, source in SOURCES.items():
            (package / name).write_text(source)

    def run(self, before="", **variables):
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(self.cache), **variables}
        command = [sys.executable, "-B", "-c", before + SCRIPT]
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True).strip()

    def edit(self, name, old, new):
        path = self.folder / "rgbd_segmentation" / name
        path.write_text(path.read_text().replace(old, new))

    def cached_files(self):
        return [path for path in self.cache.rglob("*") if path.is_file()]


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_the_cache_serves_another_install_path_and_survives_a_comment(install):
    assert install.run() == "1111 compiled"
    install.folder = install.folder.rename(install.folder.with_name("elsewhere"))
    install.edit("caller.py", "@kernel", "# A new line.\n@kernel")
    assert install.run() == "1111 loaded"


def test_a_damaged_file_is_compiled_again_and_replaced(install):
    install.run()
    (path,) = install.cached_files()
    whole = path.read_bytes()
    third = len(whole) // 3
    for damaged in (b"", whole[:third], whole[:third] + bytes(third) + whole[2 * third :]):
        path.write_bytes(damaged)
        assert install.run() == "1111 compiled"
    assert install.run() == "1111 loaded"


def test_a_change_to_anything_that_a_kernel_uses_is_seen_and_old_versions_go(install):
    install.run()
    for name, old, new, expected in [
        ("relative.py", "1", "2", 1112),
        ("indented.py", "10", "20", 1122),
        ("whole.py", "100", "200", 1222),
        ("callee.py", "return ONES", "return ONES + 1", 1223),
    ]:
        install.edit(name, old, new)
        assert install.run() == f"{expected} compiled"
    assert len(install.cached_files()) == 3
    install.edit("caller.py", "first: int\n    second: int", "second: int\n    first: int")
    assert install.run() == "2223 compiled"


def test_kernels_that_nothing_has_loaded_for_a_month_are_removed_and_nothing_else(install):
    names = "a.idle-0123456789abcdef", "0123456789abcdef-0", "a.used-0123456789abcdef", "notes"
    folders = [install.cache / "rgbd_segmentation" / name for name in names]
    for folder in folders:
        (folder / "kernel").mkdir(parents=True)
        if "used" not in folder.name:
            os.utime(folder, (0, 0))
    install.run()
    assert [folder.exists() for folder in folders] == [False, False, True, True]


def test_a_full_disk_compiles_in_memory_and_leaves_no_part_of_a_file(install):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert install.run(before=full) == "1111 compiled"
    assert not install.cached_files()


def test_with_no_writable_home_nothing_is_cached_in_the_install(install):
    homeless = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": os.devnull}
    assert install.run(**homeless) == "1111 compiled"
    assert {path.suffix for path in install.folder.rglob("*") if path.is_file()} == {".py"}


def test_code_for_a_portable_cpu_is_loaded_only_where_it_can_run(install):
    fastest, *_, slowest = *PORTABLE_CPUS, list(PORTABLE_CPUS)[-1]
    install.run(NUMBA_CPU_NAME=slowest, NUMBA_CPU_FEATURES="")
    assert install.run() == "1111 loaded"
    if fastest != slowest:
        assert install.run(NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+sse2") == "1111 compiled"
