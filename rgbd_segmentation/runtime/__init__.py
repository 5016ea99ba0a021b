"""What concerns the whole process: its settings, its clock and optional dependencies."""
