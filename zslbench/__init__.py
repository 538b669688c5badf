"""A plugin-based benchmark harness for zero-shot learning."""

__version__ = "0.1.0"
