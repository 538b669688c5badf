"""Zero-shot methods, one to a file."""
