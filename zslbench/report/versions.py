"""Compares the code versions of records, and applies a dataset's latest name to its older records."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

from zslbench.identity.keys import spelling
from zslbench.records.schema import PartRecord, Record

# For an entry as typed, each part's name and definition today; None if its plugins are not loaded.
Definitions: TypeAlias = Callable[[str], Sequence[tuple[str, str]] | None]


def is_older(record: Record, definitions: Definitions) -> bool:
    """Whether the entry's code or settings have changed since the run, as far as can be told."""
    today, then = definitions(record.method), [(part.name, part.definition) for part in record.parts]
    if today is None:
        return False
    # A class that was passed from Python as `SAE` is not the plugin `sae`.
    namesake = any(a != b and spelling(a) == spelling(b) for (a, _), (b, _) in zip(then, today, strict=False))
    return then != list(today) and not namesake


def latest(records: Iterable[Record], definitions: Definitions) -> Record:
    """The newest record made by the current code, or the newest of all if there is none."""
    return max(records, key=lambda record: (not is_older(record, definitions), record.last_used, record.key))


def agree(ours: Sequence[PartRecord], theirs: Sequence[PartRecord]) -> bool:
    """Whether two runs had the same code, the same fixed settings and the same values to tune over."""
    return all(a and b and _same_part(a, b) for a, b in zip_longest(ours, theirs))


def _same_part(ours: PartRecord, theirs: PartRecord) -> bool:
    if (ours.name, ours.source, ours.definition) != (theirs.name, theirs.source, theirs.definition):
        return False
    if ours.definition or not (ours.tuning and theirs.tuning):
        return True
    # Schema 1 has no definition, but shows the settings that were not tuned.
    tuned = {name for trial in ours.tuning.trials + theirs.tuning.trials for name in trial.settings}
    fixed = ((name, value) for name, value in ours.tuning.settings.items() if name not in tuned)
    return all(theirs.tuning.settings.get(name) == value for name, value in fixed)


def redescribed(records: Sequence[Record]) -> list[Record]:
    """Copies of the records with the latest name and provenance of their dataset."""
    ordered = sorted(records, key=_described)
    by_experiment = {record.experiment: record for record in ordered}
    # A renamed dataset's other splits follow it, although no command has touched them since.
    by_name = {
        (record.samples, name, "" if record.samples else record.features): by_experiment[record.experiment]
        for record in sorted(ordered, key=lambda record: _described(by_experiment[record.experiment]))
        for name in (record.dataset, *record.former_names)
    }

    def update(record: Record) -> dict[str, Any]:
        own = by_experiment[record.experiment]
        newest = by_name[own.samples, own.dataset, "" if own.samples else own.features]
        if not own.samples:  # schema 1 cannot tell that the samples are the same, so only the name follows
            return own.model_dump(include={"features", "provenance", "demo"}) | {"dataset": newest.dataset}
        provenance = {key: value for key, value in newest.provenance.items() if key not in newest.own_notes}
        provenance |= {key: own.provenance[key] for key in own.own_notes}
        return newest.model_dump(include={"dataset", "features", "demo"}) | {"provenance": provenance}

    return [record.model_copy(update=update(record)) for record in records]


def _described(record: Record) -> tuple[str, str]:
    return record.last_used, record.key
