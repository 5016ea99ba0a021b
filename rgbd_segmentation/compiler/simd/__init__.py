"""Vector values for kernels: 64 pixels or 64 cells at a time, on whatever the CPU has."""
