"""From a driver's messages to a camera and registered images, with no ROS installed.

Messages are read by field name, so those of rclpy and of rosbags serve alike.
"""

from typing import Any

Message = Any
