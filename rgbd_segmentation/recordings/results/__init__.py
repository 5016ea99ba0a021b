"""What `rgbd-seg run` writes."""
