"""Labelled regions, whichever pipeline found them: components, ids, outlines and boxes."""
