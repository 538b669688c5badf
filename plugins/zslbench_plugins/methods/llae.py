"""LLAE: the low-rank linear autoencoder."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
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
    hookimpl,
    unit_rows,
)
from zslbench_plugins.numerics.autoencoder import AutoencoderScorer, Direction, Sylvester, diagonalise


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
    """

    citation = "Li, Jing, Lu, Zhu, Yang and Huang, AAAI 2019"
    fidelity = Fidelity.DEPARTS
    stochastic = False
    space = [
        {
            "direction": ["decoder"],
            "lam": [0.03, 0.1, 0.3, 1.0, 3.0],
            "beta": [0.01, 0.1, 1.0],
            "rank": [0.4, 0.8],
        },
        {"direction": ["encoder"], "lam": [0.1, 3.0, 100.0], "beta": [0.1], "rank": [0.4, 0.8]},
    ]

    preprocess: Preprocessing = "whiten"
    lam: Positive = 0.3
    beta: NonNegative = 0.1
    rank: Share = 0.8
    dropout: Annotated[float, Ge(0), Lt(1)] = 0.05
    rounds: Count = 5
    direction: Direction = "decoder"

    def fit(self, task: Task, rng: np.random.Generator) -> Scorer:
        return AutoencoderScorer(unit_rows(self.weights(task)).astype(np.float32), self.direction)

    def weights(self, task: Task) -> Floats:
        """W, attributes × features. The first round has no penalty, as in the authors' code."""
        equation = diagonalise(task, self.dropout)
        rank = max(round(self.rank * len(equation.strengths)), 1)
        beta = self.beta * equation.strengths.mean()
        solution = equation.solve(self.lam)
        for _ in range(self.rounds - 1):
            solution = solve_penalised(equation, self.lam, beta * trailing_projection(solution, rank))
        return equation.weights(solution)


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
