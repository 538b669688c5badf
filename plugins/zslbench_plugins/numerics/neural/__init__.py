"""What the neural methods share: coordinates, training, adversaries and synthesis."""
