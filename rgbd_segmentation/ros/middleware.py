"""The Fast DDS profile that lets large images through shared memory."""

import shutil
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from rgbd_segmentation.ros.share import config_path

# Up to Jazzy, and from Kilted.
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_USERS_VARIABLES = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_KILTED_RCLPY = 9
_SHARED_MEMORY = Path("/dev/shm")
_SHARED_MEMORY_NEEDED = 256 << 20  # bytes; a container has 64 MB unless told otherwise


def profile_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that apply our profile. None if the user has one, or there is no room."""
    if any(map(environment.get, _USERS_VARIABLES)) or any(Path(f).exists() for f in _USERS_FILES):
        return {}
    if (
        not _SHARED_MEMORY.is_dir()
        or shutil.disk_usage(_SHARED_MEMORY).free < _SHARED_MEMORY_NEEDED
    ):
        return {}
    # Humble keeps a profile's transports beside its own, so an open one would defeat this setting.
    local = environment.get("ROS_LOCALHOST_ONLY") == "1"
    profile = config_path("fastdds_localhost.xml" if local else "fastdds.xml")
    return dict.fromkeys(_variables_read(), str(profile))


def _variables_read() -> tuple[str, ...]:
    """Kilted warns when it sees the old name."""
    installed = next(iter(metadata.distributions(name="rclpy")), None)
    is_new = installed and int(installed.version.split(".")[0]) >= _KILTED_RCLPY
    return _PROFILE_VARIABLES[1:] if is_new else _PROFILE_VARIABLES
