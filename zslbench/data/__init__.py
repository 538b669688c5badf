"""Work on datasets that needs no knowledge of their files."""
