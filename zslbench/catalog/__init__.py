"""What can be run: plugin discovery, the registry and entry strings."""
