"""Where the package's data files are."""

from pathlib import Path


def config_path(name: str) -> Path:
    """A file of config/, in the source tree or in the prefix that colcon or pip installed to."""
    package = Path(__file__).resolve().parents[1]
    installed = (prefix / "share" / package.name for prefix in package.parents)
    for root in (package.parent, *installed):
        if (root / "package.xml").exists() and (root / "config" / name).exists():
            return root / "config" / name
    raise FileNotFoundError(f"config/{name} is not installed beside {package}")
