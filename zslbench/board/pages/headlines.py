"""The front page's sentences and short tables. Every name in them is cut to a fixed length."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from zslbench.board.pages import standings, verdicts
from zslbench.board.pages.preprocessing import Effect
from zslbench.board.pages.sections import Section
from zslbench.identity.keys import spelling
from zslbench.report import escaping, rows
from zslbench.report.contest import grouped
from zslbench.report.overall import Overall
from zslbench.report.statistics import Difference
from zslbench.report.table import METHOD, Cell, Column, Row, Table

_MOST_NAMED_RIVALS = 3


def short(name: str) -> str:
    return escaping.shortened(name, 32)


def _named(name: str) -> str:
    return f"**{escaping.markdown(short(name))}**"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _with_interval(gain: Difference) -> str:
    return rows.signed(gain.mean) + f" ({verdicts.interval(gain)})" * bool(gain.margin)


def best(overall: Overall, transductive: bool) -> str:
    """The leader of a pool, and whom it is known to beat."""
    if not (pool := overall.pool(transductive)):
        return ""
    (leader, *rivals), kind = pool, "transductive" if transductive else "inductive"
    marks = " §" * bool(overall.results[leader].assumptions)
    sees = ", which sees the unlabelled test rows," * transductive
    sentence = f"The {'best' if rivals else 'only'} {kind} entry{sees} is {_named(leader)}{marks}, "
    sentence += f"at {rows.figure(overall.means[leader])}."
    close = [escaping.markdown(short(entry)) for entry in rivals if not overall.gaps[entry].clear]
    if len(close) == len(rivals):
        return sentence + " Its lead over every rival is unresolved." * bool(rivals)
    if not close:
        return (
            f"{sentence} It is ahead of {'its rival' if len(rivals) == 1 else f'all {len(rivals)} rivals'}."
        )
    sentence += f" It is ahead of {len(rivals) - len(close)} of {len(rivals)} rivals"
    over = _listed(close) if len(close) <= _MOST_NAMED_RIVALS else "the others"
    return f"{sentence}; its lead over {over} is unresolved."


def _wrappers(overall: Overall, most: int) -> list[str]:
    """Those with the most bases, in the order of the full table."""
    ordered = verdicts.ordered_wrappers(overall)
    kept = sorted(ordered, key=lambda wrapper: -len(overall.wrapped[wrapper]))[:most]
    return [wrapper for wrapper in ordered if wrapper in kept]


def wrappers_sentence(overall: Overall, most: int) -> str:
    kinds = grouped(_wrappers(overall, most), lambda name: verdicts.is_transductive(overall, name))
    parts = [
        "with the test rows, " * transductive
        + ", ".join(f"{_named(name)} {_with_interval(overall.wrapper_gains[name])}" for name in names)
        for transductive, names in kinds.items()
    ]
    return f"Averaged over their bases, wrappers gain: {'; '.join(parts)}." if parts else ""


def preprocessing_sentence(effects: Sequence[Effect]) -> str:
    if not effects:
        return ""
    first, methods = effects[0], list(effects[0].by_method)
    whom = escaping.markdown(short(methods[0])) if len(methods) == 1 else f"{len(methods)} methods on average"
    sentence = f"Preprocessing alone, {_named(first.preprocess)} against none, gives {whom} "
    return sentence + _with_interval(first.mean) + ", which is unresolved" * (not first.mean.clear) + "."


def leaders(section: Section, featured: Collection[str], most: int, most_columns: int) -> Table:
    """The leading base methods of each kind, and the featured entries."""
    overall = section.overall
    assert overall
    found = overall.contests[:most_columns] if len(overall.contests) > 1 else []
    harmonic, wanted = standings.generalising(overall), [spelling(entry) for entry in featured][:most]
    body = []
    for transductive in (False, True):
        pool = overall.pool(transductive)
        ranks = rows.ranks({entry: overall.means[entry] for entry in pool})
        bases = [entry for entry in pool if not overall.results[entry].base]
        leading = {*pool[:1], *bases[: max(1, most // 3) if transductive else most]}
        for entry in (entry for entry in pool if entry in leading or spelling(entry) in wanted):
            results = [contest.results[entry] for contest in overall.contests]
            marks = "§" * bool(results[0].assumptions) + "‡" * any(
                c.results[entry].older and not c.all_older for c in overall.contests
            )
            cells = [
                Cell(short(entry), marks),
                Cell(ranks[entry]),
                standings.best_of(overall.means[entry], [overall.means[rival] for rival in pool]),
                *(
                    standings.best_of(c.results[entry].accuracy, [r.accuracy for r in c.pool(transductive)])
                    for c in found
                ),
                *([standings.harmonic_cell(harmonic, entry, pool)] if harmonic else []),
            ]
            body.append(Row(cells, section=rows.TRANSDUCTIVE * transductive))
    columns = [METHOD, Column("Rank"), Column("Overall" if found else "Accuracy")]
    columns += [Column(short(section.name(contest))) for contest in found] + [Column("H")] * bool(harmonic)
    table = Table("Leading methods", columns, body)
    return replace(table, notes=[" ".join(_leaders_notes(overall, table, len(found), harmonic))])


def _leaders_notes(overall: Overall, table: Table, shown: int, harmonic: Overall | None) -> list[str]:
    marks = "".join(row.cells[0].rest for row in table.rows)
    notes = []
    if len(overall.datasets) > 1:
        counts = [f"{short(name)} {count}" for name, count in overall.classes.items()]
        listed = f" ({', '.join(counts)})" * (len(counts) <= shown)
        notes.append(f"Overall weights datasets by their distinct unseen classes{listed}.")
        pool = overall.pool(False) or overall.pool(True)
        if pool and (other := max(pool, key=lambda entry: round(overall.plain_means[entry], 9))) != pool[0]:
            notes.append(f"With datasets weighted alike, {short(other)} leads.")
    notes += [f"These are {shown} of its {len(overall.contests)} columns."] * (
        0 < shown < len(overall.contests)
    )
    notes += ["The full ranking has the missing ranks."] * bool(overall.wrapped)
    notes += [standings.harmonic_note(harmonic, overall)] if harmonic else []
    notes += ["§ Makes an assumption about the test rows."] * ("§" in marks) + [rows.OLDER] * ("‡" in marks)
    if any(contest.all_older for contest in overall.contests):
        notes.append("Figures were made by older plugin code or settings.")
    return notes


def wrappers(overall: Overall, controls: Collection[str], most: int) -> Table:
    def cells(wrapper: str) -> list[str]:
        gain, entries = overall.wrapper_gains[wrapper], overall.wrapped[wrapper]
        top = max(entries, key=lambda entry: round(overall.gains[entry].mean, 9))
        largest = overall.gains[top]
        return [
            short(verdicts.wrapper_label(wrapper, controls)),
            str(len(entries)),
            rows.signed(gain.mean),
            verdicts.plus_minus(gain.margin),
            verdicts.plus_minus(gain.image_margin),
            rows.KEPT_ALL if all(map(overall.kept_all, entries)) else verdicts.gain_verdict(gain),
            f"{rows.signed(largest.mean)} on {short(overall.results[top].base or '')}",
        ]

    shown = _wrappers(overall, most)
    body = [
        Row(list(map(Cell, cells(name))), section=rows.TRANSDUCTIVE * verdicts.is_transductive(overall, name))
        for name in shown
    ]
    labels = ["Wrapper", "Bases", "Gain", "95% margin", verdicts.THESE_CLASSES, "Verdict", "Largest"]
    note = (
        "The first margin is for other classes like these, and the second for new samples of these classes. "
        "Verdicts are corrected for multiple tests; unresolved does not mean equal."
    )
    note += f" These are {len(shown)} of {len(overall.wrapped)} wrappers." * (
        len(shown) < len(overall.wrapped)
    )
    return Table("Wrapper gains", list(map(Column, labels)), body, [note])
