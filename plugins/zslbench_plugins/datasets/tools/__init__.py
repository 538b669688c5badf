"""What `zslbench data` does with files: fetch, extract and export."""
