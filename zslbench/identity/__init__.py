"""Decides when two runs are the same: hashes of code and data, and the cache keys made from them."""
