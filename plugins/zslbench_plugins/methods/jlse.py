"""JLSE: zero-shot learning via joint latent similarity embedding."""

from dataclasses import dataclass

import numpy as np

from zslbench.api import (
    Classes,
    Count,
    Fidelity,
    Floats,
    Method,
    NonNegative,
    Positive,
    Preprocessing,
    Scorer,
    Task,
    check_size,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics.covariance import feature_axes
from zslbench_plugins.numerics.mixtures import class_codes, ward_groups
from zslbench_plugins.numerics.ridge import solve_ridge


@dataclass(frozen=True)
class JLSE(Method):
    """Gives classes and rows latent codes by dictionary learning, and classifies pairs of codes as matches.

    A class's code u lies on the simplex, and a row's code is z. Over the codes, two dictionaries with atoms
    no longer than 1, W and b, it minimises
    mean_c (‖a_c − u_c·B‖² + γ‖u_c‖²) + mean_i (‖x_i − z_i·D‖² + ρ‖z_i‖²)
    + μ·(mean_i Σ_c [1 − t_ic·(z_i·W·u_c + b)]₊² + λ‖W‖²), with t = 1 for a match and −1 otherwise.
    At test time each code comes from its dictionary alone, and the score is z·W·u.

    Departures:
    - Only the paper's abstract and a summary of its objective were available; the weights are ours.
    - The hinge is squared. Each round minimises a quadratic bound on it over W, z and u in turn, and then
      updates the dictionaries. B starts from clusters of the seen classes, and D from the principal axes.
    - Test codes are not adapted to the seen classes' codes, or to each other.
    - Rows and class vectors are scaled to a mean squared length of 1, and λ is relative to the mean variance
      of z. Features are whitened by default.

    `jlse-paper` has rows and class vectors of length 1, with no whitening. All else is as above and is
    unverified, and the grids are ours.
    """

    citation = "Zhang and Saligrama, CVPR 2016"
    fidelity = Fidelity.REDERIVED
    stochastic = False
    space = {
        "lam": [0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0],
        "gamma": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0],
        "mu": [0.0, 0.01, 0.1, 1.0, 10.0, 100.0],
        "row_atoms": [12, 25, 50, 100, 200, 400],
    }

    preprocess: Preprocessing = "whiten"
    lam: Positive = 0.1
    gamma: Positive = 1.0
    mu: NonNegative = 1.0
    rho: Positive = 0.1
    class_atoms: Count = 100
    row_atoms: Count = 100
    rounds: Count = 5

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        model = Embedding(self, task)
        for _ in range(self.rounds):
            model.update_classifier()
            model.update_row_codes()
            model.update_class_codes()
            model.update_dictionaries()
        model.update_classifier()
        to_classes = model.encoder() @ model.classifier / model.row_unit
        return _JLSEScorer(to_classes.astype(np.float32), model.class_atoms, model.class_unit, self.gamma)


class Embedding:
    """The state of a fit. No update raises the objective."""

    def __init__(self, settings: JLSE, task: Task) -> None:
        check_size("The scores of training rows × seen classes", len(task.labels), len(task.seen), 16)
        self.settings, self.features, self.labels = settings, task.features, task.labels
        self.row_unit = float(np.sqrt(np.trace(task.gram()) / len(task.labels))) or 1.0
        self.class_unit = float(np.linalg.norm(task.seen.vectors) / len(task.seen) ** 0.5) or 1.0
        self.vectors = task.seen.vectors / self.class_unit
        groups = ward_groups(self.vectors, settings.class_atoms)
        self.class_atoms = unit_rows(np.eye(groups.max() + 1)[groups].T @ self.vectors)
        self.row_atoms = feature_axes(task)[1][:, ::-1][:, : settings.row_atoms].T.astype(np.float64)
        self.class_codes = class_codes(self.vectors, self.class_atoms, settings.gamma)
        self.row_codes = self._rows_times(self.encoder())
        self.classifier, self.bias = np.zeros((len(self.row_atoms), len(self.class_atoms))), -1.0
        self.penalty = settings.lam * (float(self.row_codes.var(axis=0).mean()) or 1.0)

    def encoder(self) -> Floats:
        """x → the z that minimises ‖x − zD‖² + ρ‖z‖²."""
        return solve_ridge(self.row_atoms @ self.row_atoms.T, self.settings.rho, self.row_atoms).T

    def targets(self) -> Floats:
        """T, for which ‖ZWUᵀ − T‖² bounds the summed hinge from above and equals it here."""
        scores = self.row_codes @ (self.classifier @ self.class_codes.T).astype(np.float32)
        own = np.arange(len(scores)), self.labels
        matches = np.maximum(scores[own], 1 - self.bias)
        np.minimum(scores, -1 - self.bias, out=scores)
        scores[own] = matches
        return scores

    def update_classifier(self) -> None:
        targets, rows, classes = self.targets(), self.row_codes, self.class_codes
        shift = targets.mean(dtype=np.float64) - rows.mean(axis=0) @ self.classifier @ classes.mean(axis=0)
        self.bias += float(shift)
        targets -= np.float32(shift)
        row_energy, left = np.linalg.eigh((rows.T @ rows).astype(np.float64))
        class_energy, right = np.linalg.eigh((classes.T @ classes).astype(np.float64))
        curvature = np.maximum(np.outer(row_energy, class_energy), 0) + self.penalty * len(rows)
        self.classifier = left @ (left.T @ (rows.T @ targets) @ classes @ right / curvature) @ right.T

    def update_row_codes(self) -> None:
        models, mu = self.classifier @ self.class_codes.T, self.settings.mu
        gram = self.row_atoms @ self.row_atoms.T + mu * models @ models.T
        from_rows = solve_ridge(gram, self.settings.rho, self.row_atoms).T
        from_targets = solve_ridge(gram, self.settings.rho, mu * models).T
        self.row_codes = self._rows_times(from_rows) + self.targets() @ from_targets.astype(np.float32)

    def update_class_codes(self) -> None:
        """Minimise the bound over the class codes, as a dictionary fit with a column per axis of Z."""
        rows, weight = self.row_codes, (self.settings.mu * len(self.vectors) / len(self.labels)) ** 0.5
        energy, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
        kept = energy > 1e-6 * energy.max()
        lengths, axes = np.sqrt(energy[kept]), axes[:, kept]
        wanted = np.hstack([self.vectors, weight * (self.targets().T @ rows) @ axes / lengths])
        atoms = np.hstack([self.class_atoms, weight * self.classifier.T @ axes * lengths])
        self.class_codes = class_codes(wanted, atoms, self.settings.gamma)

    def update_dictionaries(self) -> None:
        rows, classes = self.row_codes, self.class_codes
        update_atoms(self.row_atoms, rows.T @ rows, rows.T @ self.features / self.row_unit)
        update_atoms(self.class_atoms, classes.T @ classes, classes.T @ self.vectors)

    def _rows_times(self, matrix: Floats) -> Floats:
        return self.features @ (matrix / self.row_unit).astype(np.float32)


def update_atoms(atoms: Floats, gram: Floats, products: Floats) -> None:
    """Minimise ‖X − ZD‖² over each atom of D in turn, within the unit ball, given ZᵀZ and ZᵀX."""
    for index in np.flatnonzero(gram.diagonal() > 1e-12):
        atom = atoms[index] + (products[index] - gram[index] @ atoms) / gram[index, index]
        atoms[index] = atom / max(float(np.linalg.norm(atom)), 1)


@dataclass(frozen=True, eq=False)
class _JLSEScorer:
    to_classes: Floats  # x → zW
    class_atoms: Floats
    class_unit: float
    gamma: float

    def __call__(self, features: Floats, classes: Classes) -> Floats:
        codes = class_codes(classes.vectors / self.class_unit, self.class_atoms, self.gamma)
        return features @ self.to_classes @ codes.T


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"jlse": JLSE}
