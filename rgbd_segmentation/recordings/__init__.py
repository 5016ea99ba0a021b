"""Frame folders, TUM sequences and bags in; label images, records and reports out."""
