"""A ray-cast depth camera with exact ground truth. The world is in metres, with z up."""
