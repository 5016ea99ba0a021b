"""Muller and Brink, "Graph Cut Segmentation of Range Images into Planar Regions", as published."""
