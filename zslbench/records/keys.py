"""The keys that tunings and records are stored under."""

from collections.abc import Sequence

from zslbench.api.arrays import digest
from zslbench.records.schema import Protocol, Subject, spelling


def tuning_key(fingerprint: str, protocol: Protocol, spaces: Sequence[str], has_twins: bool) -> str:
    """Data with twin classes has keys of its own, since the first release scored twins by luck."""
    return digest(fingerprint, protocol.model_dump_json(), *spaces, *(["twins"] if has_twins else []))


def run_key(tuned: str, subject: Subject, entry: str, seed: int) -> str:
    return digest(tuned, subject.experiment, spelling(entry), subject.aux, subject.split, seed)
