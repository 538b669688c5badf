"""Solvers, trainers and scorers that several plugins share."""
