"""The papers' studies, for `zslbench analyze`."""
