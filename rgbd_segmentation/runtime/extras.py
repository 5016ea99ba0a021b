"""Optional dependencies."""

import shlex
import sys
from importlib import import_module
from types import ModuleType

_PACKAGES = {"backports": "backports.zstd", "maxflow": "PyMaxflow"}


def require(module: str) -> ModuleType:
    """Import an optional module, or raise ImportError with the line that installs it."""
    top = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = _PACKAGES.get(top, top)
        line = f"{shlex.quote(sys.executable)} -m pip install {package}"
        raise ImportError(f"this needs {package}; install it with: {line}") from error
    except (ImportError, OSError) as error:
        raise ImportError(f"{top} is installed, but does not load: {error}") from error
