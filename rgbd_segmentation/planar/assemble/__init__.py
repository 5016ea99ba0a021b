"""Stage 4: from labelled pixels to planes, and which of those are curved."""
