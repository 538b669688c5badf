"""index.html: one static page in which a reader sorts, filters and compares the entries."""
