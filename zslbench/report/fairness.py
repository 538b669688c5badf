"""Notes on what entries were given besides their method: preprocessing, forms of class vectors, and grids."""

from collections.abc import Callable, Sequence

from zslbench.report.contest import Contest, grouped
from zslbench.report.escaping import shortened

_CALLED = {"preprocess": "preprocessing", "attributes": "form of class vectors"}


def help_given(contests: Sequence[Contest], name: Callable[[Contest], str]) -> list[str]:
    tracks, notes = grouped(contests, lambda contest: tuple(contest.protocol.offered.items())), []
    for offered, track in tracks.items():
        where = "" if len(tracks) == 1 else f" on {', '.join(map(name, track))}"
        runs = [run for contest in track for result in contest.scored for run in result.runs if run.parts]
        for setting, values in offered:
            own = sorted({run.method for run in runs if setting in run.parts[0].not_offered})
            others = f", except those that fix their own: {shortened(', '.join(own), 200)}" if own else ""
            notes.append(
                f"Every entry{where} was offered the {_CALLED[setting]} {' or '.join(values)}{others}."
            )
        whitening = {run.method for run in runs if run.params.get("preprocess") == "whiten"}
        if "preprocess" not in dict(offered) and 0 < len(whitening) < (
            count := len({r.method for r in runs})
        ):
            notes.append(
                f"Preprocessing{where} is each method's own, and can decide the order: the features are "
                f"whitened in {len(whitening)} of {count} entries."
            )
    return [" ".join(notes)] if notes else []


def edges(contests: Sequence[Contest]) -> list[str]:
    runs = [run for contest in contests for result in contest.scored for run in result.runs if run.edges]
    listed = [
        f"{entry} {', '.join(dict.fromkeys(edge for run in own for edge in run.edges))}"
        for entry, own in grouped(runs, lambda run: run.method).items()
    ]
    return [f"Chosen on the edge of a grid, so a wider one may do better: {'; '.join(listed)}."] * bool(
        listed
    )
