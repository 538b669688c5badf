"""Whether a store's records are whole and agree with themselves. Only `verify` can tell if they are true."""

from collections.abc import Iterator
from math import isclose
from statistics import fmean

from zslbench.api.errors import InputError
from zslbench.engine.plan import run_key, tuning_key
from zslbench.protocol.tuning import PROTOCOL_VERSION
from zslbench.records.schema import Generalised, Record
from zslbench.records.store import Store, read_record

_SHOWN = 10
_TOLERANCE = 1e-3  # points of accuracy: far above any rounding error, and below what a table shows


def checked(store: Store) -> list[Record]:
    """The store's records, or an InputError that names the faulty files."""
    records, found = [], []
    for path in store.record_paths():
        try:
            records.append(record := read_record(path))
        except InputError as error:
            found.append(str(error))
            continue
        if fault := next(faults(record, path.stem), None):
            found.append(f"{path} is inconsistent: {fault}. Delete it, and run its comparison again.")
    if found:
        more = [f"The same goes for {len(found) - _SHOWN} more."] * (len(found) > _SHOWN)
        raise InputError("\n".join([f"Nothing was merged from {store.path}.", *found[:_SHOWN], *more]))
    return records


def faults(record: Record, file_stem: str) -> Iterator[str]:
    """Only the first is sure to be found, since each check relies on those before it."""
    if record.key != file_stem:
        yield "its key is not the file's name"
    elif not _key_fits(record):
        yield "its key is not that of its entry, data, budget and seed"
    elif record.status != "ok":
        if record.accuracy is not None or record.hits or record.generalised:
            yield f"it has figures, although its status is {record.status}"
    else:
        yield from _zero_shot(record)
        if record.generalised:
            yield from _generalised(record.generalised)


def _key_fits(record: Record) -> bool:
    """True also if a record lacks what its key was made from."""
    is_known = record.protocol.version == PROTOCOL_VERSION and "imbalance" not in record.own_notes
    if not is_known or not all(part.source for part in record.parts):
        return True
    tuned = tuning_key(record.fingerprint, record.protocol, record.definition)
    return record.key == run_key(tuned, record, record.method, record.seed)


def _zero_shot(record: Record) -> Iterator[str]:
    hits, counts = record.hits, record.counts
    if not len(record.classes) == len(set(record.classes)) == len(hits) == len(counts):
        yield "it does not have one count and one number of hits for each class"
    elif not any(counts) or not all(0 <= hit <= count for hit, count in zip(hits, counts, strict=True)):
        yield "its hits do not lie between 0 and the counts of test rows"
    elif record.sizes and sum(counts) != record.sizes.test_unseen:
        yield f"it counts {sum(counts)} test rows, but its split has {record.sizes.test_unseen}"
    else:
        per_class = fmean(100 * hit / count for hit, count in zip(hits, counts, strict=True) if count)
        for name, stated, computed in (
            ("accuracy", record.accuracy, per_class),
            ("accuracy per image", record.accuracy_per_image, 100 * sum(hits) / sum(counts)),
        ):
            if stated is None or not isclose(stated, computed, abs_tol=_TOLERANCE):
                yield f"its {name} is {stated}, but its hits and counts give {computed:.3f}"


def _generalised(figures: Generalised) -> Iterator[str]:
    balances = [balance for balance in (figures.raw, figures.calibrated) if balance]
    shares = [
        figures.ausuc,
        figures.best_harmonic or 0,
        *(share for point in figures.curve for share in point),
    ]
    shares += [share for balance in balances for share in (balance.unseen, balance.seen)]
    if not all(-_TOLERANCE <= share <= 100 + _TOLERANCE for share in shares):
        yield "a generalised figure does not lie between 0 and 100"
    for balance in balances:
        harmonic = 2 * balance.unseen * balance.seen / max(balance.unseen + balance.seen, 1e-12)
        if not isclose(balance.harmonic, harmonic, abs_tol=_TOLERANCE):
            yield f"its H is {balance.harmonic}, but its U and S give {harmonic:.3f}"
