"""Student's t distribution. Importing SciPy's would take a quarter of a command whose runs are all stored."""

from functools import lru_cache
from math import exp, lgamma, log

_TERMS = 100  # of the continued fraction
_HALVINGS = 50


def two_sided_p(t: float, freedom: float) -> float:
    """The chance of a value that is at least as far from 0 as `t`."""
    total = freedom + t * t
    return _incomplete_beta(freedom / 2, 0.5, freedom / total, t * t / total)


@lru_cache(maxsize=1024)
def critical_t(p: float, freedom: float) -> float:
    """The positive t whose `two_sided_p` is `p`."""
    low, high = 0.0, 1.0
    while two_sided_p(high, freedom) > p:
        low, high = high, 2 * high
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if two_sided_p(middle, freedom) > p else (low, middle)
    return high


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """I_x(a, b), by Abramowitz and Stegun's 26.5.8. `rest` is 1 − x, without its rounding."""
    if x == 0:
        return 0.0
    if x * (b + 1) > rest * (a + 1):
        return 1 - _incomplete_beta(b, a, rest, x)
    tail = 1.0
    for m in reversed(range(_TERMS)):
        tail = 1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / tail
        tail = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / tail
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log(rest)) / a / tail
