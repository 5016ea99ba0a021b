"""Stage 3: from cells to pixels, with the faces and gaps that are narrower than a cell."""
