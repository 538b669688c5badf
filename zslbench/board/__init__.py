"""A leaderboard: declaring it, running entries on its columns, merging records, and writing its pages."""
