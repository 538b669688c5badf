"""Declaring a board, running entries on its columns, and merging their records into it."""
