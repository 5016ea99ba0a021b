"""A result as ROS messages."""
