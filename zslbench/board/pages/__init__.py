"""The published leaderboard: Markdown pages and their plots."""
