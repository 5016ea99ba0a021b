"""Random cluttered scenes of textured meshes, with the faults of real colour and depth cameras."""
