"""What lasts from frame to frame: the camera's motion, and the ids of planes and objects."""
