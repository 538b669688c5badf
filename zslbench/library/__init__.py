"""The Python interface that `import zslbench` offers, and that the commands are thin over."""
