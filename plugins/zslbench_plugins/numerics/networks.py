"""Torch plumbing: tensors on the task's device, seeded draws, seeded layers and gradient steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zslbench.api import Floats, chunks
from zslbench_plugins.numerics.lazy import torch

LEAK = 0.2  # the slope of the adversarial methods' leaky ReLUs
SPREAD = 0.02  # of their first weights
WIDE = 2**18  # a layer with more weights than this multiplies through `wide_layers`


def tensor(values: NDArray[Any], device: str | torch.device) -> torch.Tensor:
    """A copy on `device`: int64 for whole numbers, otherwise float32."""
    kind = np.int64 if np.issubdtype(values.dtype, np.integer) else np.float32
    return torch.from_numpy(np.array(values, kind, order="C")).to(device)


def array(values: torch.Tensor) -> Floats:
    return values.detach().cpu().numpy()


class Draws:
    """Random tensors that depend on `rng` alone, not on torch's global state or on the device."""

    def __init__(self, rng: np.random.Generator, device: str) -> None:
        self.device = device
        self._generator = torch.Generator().manual_seed(int(rng.integers(2**63)))

    def normal(self, *shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=self._generator, device="cpu").to(self.device)

    def uniform(self, *shape: int) -> torch.Tensor:
        return torch.rand(shape, generator=self._generator, device="cpu").to(self.device)

    def integers(self, high: int, count: int) -> torch.Tensor:
        return torch.randint(high, (count,), generator=self._generator, device="cpu").to(self.device)

    def batches(self, rows: int, size: int) -> Iterator[torch.Tensor]:
        """Row numbers without end, min(size, rows) at a time, reshuffled after each pass."""
        size = min(size, rows)
        while True:
            order = torch.randperm(rows, generator=self._generator, device="cpu").to(self.device)
            yield from order[: rows - rows % size].split(size)


def linear(inputs: int, outputs: int, draws: Draws, spread: float | None = None) -> torch.nn.Linear:
    """Zero biases, and normal weights with the standard deviation `spread` (by default 1/√inputs)."""
    from zslbench_plugins.numerics.wide_layers import WideLinear

    kind = WideLinear if inputs * outputs > WIDE else torch.nn.Linear
    layer = kind(inputs, outputs, device="meta")  # skips torch's own, unseeded start
    layer.weight = torch.nn.Parameter(draws.normal(outputs, inputs) * (spread or inputs**-0.5))
    layer.bias = torch.nn.Parameter(torch.zeros(outputs, device=draws.device))
    return layer


def perceptron(
    widths: Sequence[int], draws: Draws, activation: torch.nn.Module, spread: float | None = None
) -> torch.nn.Sequential:
    """Linear layers from widths[0] to widths[-1], with `activation` between them."""
    layers: list[torch.nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [linear(inputs, outputs, draws, spread), activation]
    return torch.nn.Sequential(*layers[:-1])


def leaky_perceptron(widths: Sequence[int], draws: Draws) -> torch.nn.Sequential:
    return perceptron(widths, draws, torch.nn.LeakyReLU(LEAK), SPREAD)


class Adam:
    """torch's fused Adam, or with `decoupled` its AdamW, through their functional interface.

    `torch.optim.Adam` takes the same steps, but it imports the compiler, which takes over a second, and its
    hooks cost more than a small network's update.
    """

    def __init__(
        self,
        parameters: Iterable[torch.Tensor],
        rate: float,
        *,
        beta1: float = 0.9,
        weight_decay: float = 0,
        decoupled: bool = False,
        amsgrad: bool = False,
    ) -> None:
        from torch.optim.adam import adam
        from torch.optim.adamw import adamw

        self.parameters, self.rate, self._amsgrad = list(parameters), rate, amsgrad
        update = partial(adamw if decoupled else adam, fused=True, maximize=False, amsgrad=amsgrad)
        self._update = partial(update, beta1=beta1, beta2=0.999, eps=1e-8, weight_decay=weight_decay)
        # For each parameter: the mean gradient, its mean square, the peak of that, and the number of steps.
        self._states = [(*each.new_zeros(3, *each.shape), each.new_zeros(())) for each in self.parameters]

    def step(self, gradients: Sequence[torch.Tensor | None]) -> None:
        """Update the parameters, except those whose gradient is None."""
        used = [
            (parameter, gradient.contiguous(), *state)
            for parameter, gradient, state in zip(self.parameters, gradients, self._states, strict=True)
            if gradient is not None
        ]
        if not used:
            return
        *tensors, peaks, counts = map(list, zip(*used, strict=True))
        with torch.no_grad():
            self._update(*tensors, peaks if self._amsgrad else [], counts, lr=self.rate)


def descend(optimiser: Adam, loss: torch.Tensor, *others: Adam) -> None:
    """One step of each optimiser. Gradients are computed for their own parameters only."""
    parameters = [parameter for each in (optimiser, *others) for parameter in each.parameters]
    gradients = iter(torch.autograd.grad(loss, parameters, allow_unused=True))
    for each in (optimiser, *others):
        each.step([next(gradients) for _ in each.parameters])


def run_lbfgs(parameters: Iterable[torch.Tensor], loss: Callable[[], torch.Tensor], **options: Any) -> None:
    """Minimise `loss` by L-BFGS with a line search."""

    class LBFGS(torch.optim.LBFGS):
        def add_param_group(self, group: dict[str, Any]) -> None:
            """torch's own imports the compiler, which takes over a second. So does its `zero_grad`."""
            self.param_groups.append(self.defaults | group)

    optimiser = LBFGS(parameters, line_search_fn="strong_wolfe", **options)

    def with_gradients() -> torch.Tensor:
        for parameter in optimiser.param_groups[0]["params"]:
            parameter.grad = None
        value = loss()
        value.backward()
        return value.detach()

    optimiser.step(with_gradients)  # type: ignore[no-untyped-call]


def evaluate(network: Callable[[torch.Tensor], torch.Tensor], rows: Floats, device: str) -> Floats:
    """The network's output for each row, in chunks and without gradients."""
    with torch.no_grad():
        parts = chunks(max(len(rows), 1))
        return np.concatenate([array(network(tensor(rows[part], device))) for part in parts])
