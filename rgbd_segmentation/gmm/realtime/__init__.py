"""Su et al.'s stages at the camera's rate: learned boundaries, seeds, mixtures and a graph cut."""
