"""LLAE: the low-rank linear autoencoder."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import scipy
from annotated_types import Ge, Lt

from zslbench.api import (
    Count,
    Fidelity,
    Floats,
    Method,
    NonNegative,
    Positive,
    Preprocessing,
    Scorer,
    Share,
    Task,
    chunks,
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics import Variant
from zslbench_plugins.numerics.autoencoder import (
    AutoencoderScorer,
    Direction,
    Sylvester,
    attribute_side,
    diagonalise,
)


@dataclass(frozen=True)
class LLAE(Method):
    """SAE with a corrupted encoder input and a penalty that keeps the rank of W low.

    Minimises ‖X − SW‖² + λ‖X̃Wᵀ − S‖² + β·(the sum of W's squared singular values after the first r), where
    X̃ is X with the share `dropout` of its entries zeroed. It alternates between W and the directions that
    the penalty falls on, and scores like SAE.

    Departures:
    - The loss is its expectation over all corruptions, in place of one draw.
    - X is scaled as in `sae`, `beta` is relative to the mean eigenvalue of SᵀS, and `rank` is r as a share
      of the greatest rank possible.
    - Features are whitened by default.

    `llae-paper` follows the authors' demo for AwA: each training feature is scaled to length 1, there is one
    corruption, and `lam` and `beta` are absolute. The corruption is the same for all seeds. The demo's scale
    of attributes is unverified, and raw ones are used; they are not rescaled over the test classes as they
    are there. The demo has a single setting, so the grid around it is ours.
    """

    citation = "Li, Jing, Lu, Zhu, Yang and Huang, AAAI 2019"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = {
        "lam": [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0],
        "direction": ["decoder", "encoder"],
        "beta": [0.0, 0.001, 0.01, 0.1, 1.0, 10.0, 100.0],
        "rank": [0.2, 0.4, 0.6, 0.8, 0.9, 1.0],
        "dropout": [0.0, 0.02, 0.05, 0.2, 0.5],
    }

    preprocess: Preprocessing = "whiten"
    lam: Positive = 0.3
    beta: NonNegative = 0.1
    rank: Share = 0.8
    dropout: Annotated[float, Ge(0), Lt(1)] = 0.05
    rounds: Count = 5
    direction: Direction = "decoder"
    recipe: Variant = "ours"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return AutoencoderScorer(unit_rows(self.weights(task)).astype(np.float32), self.direction)

    def weights(self, task: Task) -> Floats:
        """W, attributes × features. The first round has no penalty, as in the authors' code."""
        if self.recipe == "paper":
            equation, beta = corrupted_equation(task, self.dropout, self.lam), self.beta
        else:
            equation = diagonalise(task, self.dropout)
            beta = self.beta * equation.strengths.mean()
        rank = max(round(self.rank * len(equation.strengths)), 1)
        solution = equation.solve(self.lam)
        for _ in range(self.rounds - 1):
            solution = solve_penalised(equation, self.lam, beta * trailing_projection(solution, rank))
        return equation.weights(solution)


def corrupted_equation(task: Task, dropout: float, lam: float) -> Sylvester:
    """SᵀS·W + λW·X̃ᵀX̃ = SᵀX + λSᵀX̃ for this λ, with the columns of X and of X̃ scaled to length 1."""

    def feature_side() -> tuple[Floats, Floats, Floats, Floats]:
        rng = np.random.default_rng(0)
        gram, sums = np.zeros_like(task.gram()), np.zeros_like(task.class_sums())
        members = scipy.sparse.eye_array(len(task.seen), format="csc")
        for rows in chunks(len(task.labels)):
            block = corrupt(task.features[rows], dropout, rng)
            gram += block.T @ block
            sums += members[:, task.labels[rows]] @ block
        clean, corrupted = (np.sqrt(np.maximum(each.diagonal(), 1e-24)) for each in (task.gram(), gram))
        energies, axes = np.linalg.eigh(gram / np.outer(corrupted, corrupted))
        return np.maximum(energies, 0), axes, task.class_sums() / clean @ axes, sums / corrupted @ axes

    key = ("corrupted features", dropout)
    energies, feature_axes, clean, corrupted = task.feature_memo(key, feature_side)
    strengths, axes = task.memo("autoencoder attributes", lambda: attribute_side(task))
    right = axes @ task.seen.vectors.T @ (clean + lam * corrupted) / (1 + lam)
    return Sylvester(axes.T, strengths, feature_axes, energies, right)


def corrupt(rows: Floats, share: float, rng: np.random.Generator) -> Floats:
    """A float64 copy with this share of each row's entries, rounded down, set to 0."""
    kept = np.arange(rows.shape[1]) >= int(share * rows.shape[1])
    return rows.astype(np.float64) * rng.permuted(np.broadcast_to(kept, rows.shape), axis=1)


def trailing_projection(solution: Floats, rank: int) -> Floats:
    """P, the projection on all but W's first `rank` left singular vectors."""
    trailing = np.linalg.eigh(solution @ solution.T)[1][:, :-rank]
    return trailing @ trailing.T


def solve_penalised(equation: Sylvester, lam: float, penalty: Floats) -> Floats:
    """Solve the equation with SᵀS + `penalty` in place of SᵀS."""
    strengths, turn = np.linalg.eigh(np.diag(equation.strengths) + penalty)
    return turn @ replace(equation, strengths=strengths, right=turn.T @ equation.right).solve(lam)


@hookimpl
def zslbench_methods() -> dict[str, type[Method]]:
    return {"llae": LLAE}
