"""Speed and memory against the targets: `make benchmark`, on a machine that is doing nothing else."""
