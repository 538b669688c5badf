"""A fitted entry that classifies new samples: how it is made, extended, saved and loaded."""
