"""Sources of class information."""
