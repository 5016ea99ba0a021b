"""Stage 1: a small plane fitted to each cell of the image, and the sensor's noise."""
