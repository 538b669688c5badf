"""The rules of a comparison: splits, validation folds, tuning and metrics."""
