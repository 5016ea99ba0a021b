"""Multi-label graph cuts with a Potts prior. Knows nothing of cameras."""
