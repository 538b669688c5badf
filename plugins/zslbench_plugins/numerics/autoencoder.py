"""The Sylvester equation of the linear semantic autoencoders, and their two ways to score."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslbench.api import AttributeTerms, Classes, Floats, Task, check_size, unit_rows
from zslbench_plugins.numerics.covariance import spanning_spectrum
from zslbench_plugins.numerics.scores import bilinear_scores, cache_last_classes

Direction: TypeAlias = Literal["decoder", "encoder"]


@dataclass(frozen=True, eq=False)
class Sylvester:
    """SᵀS·W + λW·XᵀX = (1 + λ)SᵀX, in the axes that make SᵀS and XᵀX diagonal."""

    attribute_axes: Floats  # columns
    strengths: Floats  # the eigenvalues of SᵀS
    feature_axes: Floats  # columns
    energies: Floats  # the eigenvalues of XᵀX
    right: Floats  # SᵀX in these axes

    def solve(self, lam: float) -> Floats:
        """W in these axes, with 0 wherever the equation leaves it free."""
        sums = self.strengths[:, None] + lam * self.energies
        determined = sums > 1e-14 * sums.max()
        return np.divide((1 + lam) * self.right, sums, out=np.zeros_like(sums), where=determined)

    def weights(self, solution: Floats) -> Floats:
        """A solution in the original axes: attributes × features."""
        return self.attribute_axes @ (solution @ self.feature_axes.T)


def diagonalise(task: Task, dropout: float = 0.0) -> Sylvester:
    """The equation for X scaled to rows of mean square length 1; a further λ then costs two products.

    With `dropout`, XᵀX is its expectation when that share of the entries is zeroed and the rest scaled up.
    """

    def feature_side() -> tuple[Floats, Floats, Floats]:
        if dropout:
            check_size("The eigenvectors of features × features", task.width, task.width, 56)
            gram = task.gram()
            energies, axes = np.linalg.eigh(gram + np.diag(gram.diagonal() * dropout / (1 - dropout)))
        else:
            energies, axes = spanning_spectrum(task)
        mean_square = max(energies.sum() * (1 - dropout) / len(task.labels), 1e-300)
        return np.maximum(energies, 0) / mean_square, axes, task.class_sums() @ axes / np.sqrt(mean_square)

    def both_sides() -> Sylvester:
        energies, feature_axes, sums = task.feature_memo(("autoencoder features", dropout), feature_side)
        strengths, axes = attribute_side(task)
        return Sylvester(axes.T, strengths, feature_axes, energies, axes @ task.seen.vectors.T @ sums)

    return task.memo(("autoencoder equation", dropout), both_sides)


def attribute_side(task: Task) -> tuple[Floats, Floats]:
    """The eigenvalues of SᵀS, and its eigenvectors as rows. There are at most as many as seen classes."""
    seen = task.seen.vectors
    _, singular, axes = np.linalg.svd(np.sqrt(task.class_counts())[:, None] * seen, full_matrices=False)
    axes *= seen.any(axis=0)  # exact zeros: scaling W's rows to length 1 would magnify rounding errors
    return singular**2, axes


@dataclass(frozen=True, eq=False)
class AutoencoderScorer:
    """Scores cos(x, Wᵀa) as a decoder, or cos(Wx, a) as an encoder."""

    weights: Floats  # W: (attributes, features), float32
    direction: Direction

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        vectors = self._class_side(classes)
        if self.direction == "encoder":
            return unit_rows(features @ self.weights.T) @ vectors.T
        scores = bilinear_scores(features, self.weights.T, vectors)
        return np.divide(scores, _lengths(features), out=scores)

    def attribute_terms(self, features: Floats, classes: Classes) -> AttributeTerms:
        check_size("A metric of attributes × attributes", len(self.weights), len(self.weights), 16)
        encoded = features @ self.weights.T
        if self.direction == "encoder":
            return AttributeTerms(unit_rows(encoded)[None], classes.vectors, np.eye(len(self.weights)))
        weights = self.weights.astype(np.float64)
        return AttributeTerms((encoded / _lengths(features))[None], classes.vectors, weights @ weights.T)

    @cache_last_classes
    def _class_side(self, classes: Classes) -> Floats:
        """The class vectors, scaled to length 1 in the space where they are compared with the rows."""
        vectors = classes.vectors.astype(np.float32)
        return vectors / _lengths(vectors if self.direction == "encoder" else vectors @ self.weights)


def _lengths(rows: Floats) -> Floats:
    """Each row's length as a column, computed without a copy of the rows."""
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-12)[:, None]
