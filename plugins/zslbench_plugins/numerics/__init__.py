"""Solvers, trainers, scorers and plots that several plugins share."""

from typing import Literal, TypeAlias

# The type of a method's `recipe` setting, with which a `-paper` entry turns off our departures. Under
# `paper`, rates and regularisers are in the paper's units, so the method's own search space does not suit it.
Variant: TypeAlias = Literal["ours", "paper"]
