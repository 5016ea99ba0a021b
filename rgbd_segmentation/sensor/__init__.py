"""What the camera gives: a checked frame, which of its depth is valid, and its noise."""
