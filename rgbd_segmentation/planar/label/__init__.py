"""Stage 2: a facet for each cell, chosen by graph cut."""
