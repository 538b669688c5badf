"""Which entries count as rivals, and their ranks."""

from collections.abc import Callable, Collection, Mapping, Sequence

from zslbench.identity.keys import spelling
from zslbench.report.result import Result

CONTROL = "control"


def standing(result: Result, figure: float) -> tuple[bool, float, str]:
    """A sort key: best first, and controls last."""
    return result.control, -round(figure, 9), result.entry


def distinct(pool: Mapping[str, Sequence[Result]], kept_all: Callable[[str], bool]) -> list[str]:
    """The entries less controls, wrappers that kept all, and any that scores as an earlier on each class."""
    names, firsts = set(map(spelling, pool)), dict[object, str]()
    for entry, own in pool.items():
        if not (own[0].control or (spelling(own[0].base or "") in names and kept_all(entry))):
            figures = tuple(round(value, 9) for r in own for value in (r.accuracy, *r.by_class.values()))
            firsts.setdefault(figures, entry)
    return list(firsts.values())


def ranks(figures: Mapping[str, float], pool: Sequence[Result], rivals: Collection[str]) -> dict[str, str]:
    """Only rivals take a place from others. Figures that print the same share a rank, written as "=2"."""
    shown = {result.entry: round(figures[result.entry], 1) for result in pool if not result.control}
    values, ahead = list(shown.values()), [shown[entry] for entry in shown if entry in rivals]
    return dict.fromkeys((result.entry for result in pool), CONTROL) | {
        entry: ("=" if values.count(own) > 1 else "") + str(1 + sum(value > own for value in ahead))
        for entry, own in shown.items()
    }
