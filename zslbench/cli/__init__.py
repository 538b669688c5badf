"""Thin commands over the Python interface. Each imports what it needs when it runs."""
