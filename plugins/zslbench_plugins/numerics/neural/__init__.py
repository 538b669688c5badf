"""Shared by the neural methods: projected data, training loops, a WGAN and generative classifiers."""
