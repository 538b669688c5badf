"""Datasets, and the file formats they come in."""
