"""The `rgbd-seg` command."""
