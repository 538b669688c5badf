"""The Python interface of `import zslbench`, and the work behind the commands."""
