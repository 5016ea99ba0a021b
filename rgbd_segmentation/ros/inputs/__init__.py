"""From the camera's topics and TF to the newest frame that is complete."""
