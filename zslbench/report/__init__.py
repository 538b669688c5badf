"""Statistics, tables and plots, from records alone."""
