"""Wrappers that enhance any method."""
