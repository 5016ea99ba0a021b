"""Reading and writing files of general kinds: text, JSON, YAML and images."""
