"""The Sylvester equation of the linear semantic autoencoders, and their two ways to score."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslbench.api import AttributeTerms, Classes, Floats, unit_rows

Direction: TypeAlias = Literal["decoder", "encoder"]


def divide_spectra(right: Floats, of_rows: Floats, of_columns: Floats) -> Floats:
    """Solve diag(of_rows)·W + W·diag(of_columns) = right, with 0 wherever the equation leaves W free."""
    sums = of_rows[:, None] + of_columns
    return np.divide(right, sums, out=np.zeros_like(sums), where=sums > 1e-14 * sums.max())


@dataclass(frozen=True, eq=False)
class AutoencoderScorer:
    """Scores cos(x, Wᵀa) as a decoder, or cos(Wx, a) as an encoder."""

    weights: Floats  # W: (attributes, features), float32
    direction: Direction

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        vectors = classes.vectors.astype(np.float32)
        if self.direction == "encoder":
            return unit_rows(features @ self.weights.T) @ unit_rows(vectors).T
        return _per_length(features @ unit_rows(vectors @ self.weights).T, features)

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        encoded = features @ self.weights.T
        if self.direction == "encoder":
            return AttributeTerms(unit_rows(encoded)[None], classes.vectors, np.eye(len(self.weights)))
        weights = self.weights.astype(np.float64)
        return AttributeTerms(_per_length(encoded, features)[None], classes.vectors, weights @ weights.T)


def _per_length(products: Floats, features: Floats) -> Floats:
    """The products as if the feature rows had length 1, without a copy of the features."""
    return products / np.maximum(np.sqrt(np.einsum("ij,ij->i", features, features)), 1e-12)[:, None]
