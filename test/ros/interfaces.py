"""Real message packages that the ROS wheels lack, made with ROS's own generators."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from unittest import mock

import numpy as np

_TYPE_SUPPORT = ["rosidl_typesupport_fastrtps_c"]
_DEPENDENCIES = ("builtin_interfaces", "std_msgs", "geometry_msgs")


def built(package, definitions, cache):
    """A folder that `package` can be imported from. Building takes long, so `cache` keeps it.

    `definitions` has each message's .msg text by name, or an action's text, with its ---.
    """
    recipe = repr(
        (definitions, sys.prefix, sys.version, np.__version__, Path(__file__).read_text())
    )
    folder = cache / f"{package}_{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        _build(package, definitions, folder)
        (folder / "done").touch()
    return folder


def _build(package, definitions, folder):
    work, prefix = Path(folder) / f"{package}_build", Path(sys.prefix)
    files = []
    for name, text in definitions.items():
        kind = "action" if "---" in text else "msg"
        (work / package / kind).mkdir(parents=True, exist_ok=True)
        (work / package / kind / f"{name}.{kind}").write_text(text + "\n")
        files.append(f"{work / package}:{kind}/{name}.{kind}")
    with mock.patch.dict(os.environ, AMENT_PREFIX_PATH=str(prefix)):
        _generate(package, files, [prefix / "share"], work / "c" / package, Path(folder) / package)

    sources = [*(work / "c").rglob("*.c*"), *(Path(folder) / package).rglob("*.c")]
    includes = [work / "c", sysconfig.get_path("include"), np.get_include(), prefix / "include"]
    includes += (prefix / "include").iterdir()
    libraries = ["fastcdr", "rosidl_runtime_c", "rosidl_typesupport_fastrtps_c", "stdc++"]
    named = re.findall(r"(\w+)/", " ".join(definitions.values()))
    if any("action/" in file for file in files):
        named += ["action_msgs", "service_msgs", "unique_identifier_msgs"]
        libraries += ["rcutils", "rosidl_typesupport_c", "action_msgs__rosidl_typesupport_c"]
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
    from rosidl_adapter.cli import TranslateActionToIDL, TranslateMsgToIDL
    from rosidl_generator_c.cli import GenerateC
    from rosidl_generator_py.cli import GeneratePython
    from rosidl_generator_type_description.cli import HashTypeDescription
    from rosidl_typesupport_c.cli import GenerateCTypesupport
    from rosidl_typesupport_fastrtps_c.cli import GenerateFastRTPSCTypesupport

    # The `rosidl` command would do this, but the wheels register each generator twice.
    files = [
        translated
        for suffix, translator in ((".msg", TranslateMsgToIDL), (".action", TranslateActionToIDL))
        for translated in translator("idl").translate(
            package, [file for file in files if file.endswith(suffix)], includes, c_folder
        )
    ]
    hashes = HashTypeDescription("hash").generate_type_hashes(package, files, includes, c_folder)
    GenerateC("c").generate(package, files, includes, c_folder, hashes)
    GenerateFastRTPSCTypesupport("fastrtps_c").generate(package, files, includes, c_folder)
    dispatch = GenerateCTypesupport("c", typesupport_implementations=_TYPE_SUPPORT)
    dispatch.generate(package, files, includes, c_folder)
    python = GeneratePython("py", typesupport_implementations=["rosidl_typesupport_c"])
    python.generate(package, files, includes, python_folder)
