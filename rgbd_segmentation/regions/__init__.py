"""Label images: their components, thin regions and overlaps."""
