"""What one frame leaves to the next, which is the only way back through the stages."""
