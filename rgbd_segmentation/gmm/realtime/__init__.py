"""Su et al.'s stages, reshaped to run at the camera's rate."""
