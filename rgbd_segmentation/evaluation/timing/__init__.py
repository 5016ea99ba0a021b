"""Timing in turns with other segmenters, so that all meet the same machine load."""
