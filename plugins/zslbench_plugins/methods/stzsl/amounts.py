"""m_s and m_t: how many source samples and test rows each unseen class takes."""

import math
from typing import Literal, NamedTuple, TypeAlias

from zslbench.api import Count, NotApplicable, Task

# A number, a size that follows the data's, or the paper's number for the dataset that is most like it.
Amount: TypeAlias = Count | Literal["fewest", "few", "some", "many", "most", "paper"]

_MULTIPLES = {"fewest": 0.25, "few": 0.5, "some": 1.0, "many": 2.0, "most": 3.0}


class Published(NamedTuple):
    supply: float  # source samples per unseen class
    m_s: int
    m_t: int


_PUBLISHED = (
    Published(48_000 / 2, 1000, 500),  # CIFAR-10
    Published(24_295 / 10, 500, 200),  # AwA
    Published(12_695 / 12, 200, 50),  # aPY
    Published(8_841 / 50, 50, 10),  # CUB
)


def published(source_rows: int, unseen_classes: int) -> Published:
    """The paper's m_s and m_t for the dataset that is nearest in source samples per unseen class."""
    return min(_PUBLISHED, key=lambda its: abs(math.log(its.supply * unseen_classes / source_rows)))


def source_count(task: Task, m_s: Amount) -> int:
    rows = len(task.features)
    paper = published(rows, len(task.unseen)).m_s
    count = _count(task, m_s, rows * min(2 / len(task.seen), 0.04), paper, rows)
    if count >= rows > 1:
        raise NotApplicable(f"m_s={count} would give all {rows} source samples to every unseen class")
    return count


def target_count(task: Task, m_t: Amount, rows: int) -> int:
    paper = published(len(task.features), len(task.unseen)).m_t
    return _count(task, m_t, rows / len(task.unseen), paper, rows)


def _count(task: Task, amount: Amount, some: float, paper: int, pool: int) -> int:
    """An amount as a number. `some` is capped, as the SVMs cost about classes × count².

    Half of the pool is left, so that a class has negatives in it.
    """
    if not isinstance(amount, str):
        return amount
    wanted = paper if amount == "paper" else _MULTIPLES[amount] * min(some, 700 / len(task.unseen) ** 0.5)
    return max(1, round(min(wanted, pool / 2)))
