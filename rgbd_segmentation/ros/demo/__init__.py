"""A stand-in for a camera and its robot."""
