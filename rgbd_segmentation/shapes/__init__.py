"""The geometry of one plane or object: its points, outline and box."""
