"""Plans a comparison and runs it on workers."""
