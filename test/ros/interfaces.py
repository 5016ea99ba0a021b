"""Real message packages that the ROS wheels lack, made with ROS's own generators."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from unittest import mock

import numpy as np

_TYPE_SUPPORT = ["rosidl_typesupport_fastrtps_c"]
_DEPENDENCIES = ("builtin_interfaces", "std_msgs", "geometry_msgs")


def build_messages(package, definitions, folder):
    """Make `package` importable from `folder`, given each message's .msg text by name."""
    work, prefix = Path(folder) / f"{package}_build", Path(sys.prefix)
    (work / package / "msg").mkdir(parents=True)
    for name, text in definitions.items():
        (work / package / "msg" / f"{name}.msg").write_text(text + "\n")
    files = [f"{work / package}:msg/{name}.msg" for name in definitions]
    with mock.patch.dict(os.environ, AMENT_PREFIX_PATH=str(prefix)):
        _generate(package, files, [prefix / "share"], work / "c" / package, Path(folder) / package)

    sources = [*(work / "c").rglob("*.c*"), *(Path(folder) / package).rglob("*.c")]
    includes = [work / "c", sysconfig.get_path("include"), np.get_include(), prefix / "include"]
    includes += (prefix / "include").iterdir()
    libraries = ["fastcdr", "rosidl_runtime_c", "rosidl_typesupport_fastrtps_c", "stdc++"]
    named = re.findall(r"(\w+)/", " ".join(definitions.values()))
    dependencies = sorted({*_DEPENDENCIES, *named} - {package})
    for kind in ("generator_c", "generator_py", "typesupport_fastrtps_c"):
        libraries += [f"{dependency}__rosidl_{kind}" for dependency in dependencies]
    module = Path(folder) / package / f"{package}_s__rosidl_typesupport_c.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-w", "-o", module, *sources, f"-L{prefix / 'lib'}"]
        + [f"-I{path}" for path in includes]
        + [f"-l{name}" for name in libraries],
        check=True,
    )


def _generate(package, files, includes, c_folder, python_folder):
    from rosidl_adapter.cli import TranslateMsgToIDL
    from rosidl_generator_c.cli import GenerateC
    from rosidl_generator_py.cli import GeneratePython
    from rosidl_generator_type_description.cli import HashTypeDescription
    from rosidl_typesupport_c.cli import GenerateCTypesupport
    from rosidl_typesupport_fastrtps_c.cli import GenerateFastRTPSCTypesupport

    # The `rosidl` command would do this, but the wheels register each generator twice.
    files = TranslateMsgToIDL("idl").translate(package, files, includes, c_folder)
    hashes = HashTypeDescription("hash").generate_type_hashes(package, files, includes, c_folder)
    GenerateC("c").generate(package, files, includes, c_folder, hashes)
    GenerateFastRTPSCTypesupport("fastrtps_c").generate(package, files, includes, c_folder)
    dispatch = GenerateCTypesupport("c", typesupport_implementations=_TYPE_SUPPORT)
    dispatch.generate(package, files, includes, c_folder)
    python = GeneratePython("py", typesupport_implementations=["rosidl_typesupport_c"])
    python.generate(package, files, includes, python_folder)
