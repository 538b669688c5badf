"""Reruns a stored record from scratch, tuning included."""

from pathlib import Path

from zslbench.api.errors import InputError
from zslbench.catalog.catalog import Catalog
from zslbench.engine.plan import Choices, plan
from zslbench.engine.scheduler import Resources, execute
from zslbench.records.schema import Record


def rerun(record: Record, catalog: Catalog, root: Path, dataset: str | None, device: str) -> Record:
    choices = Choices(
        root=root,
        datasets=[dataset or record.dataset],
        methods=[record.method],
        splits=[record.split],
        features=record.features,
        aux=record.aux,
        seeds=record.seed + 1,
        trials=record.protocol.trials,
        folds=record.protocol.folds,
        device=device,
    )
    wanted = (record.fingerprint, record.seed)
    runs = [run for run in plan(catalog, choices) if (run.case.fields["fingerprint"], run.seed) == wanted]
    if not runs:
        raise InputError(
            f"Your {record.dataset} is not the data that the record was made on (fingerprint "
            f"{record.fingerprint}): the features, labels, class information or split differ."
        )
    return execute(runs[:1], None, Resources(jobs=1), progress=True)[0]


def differences(stored: Record, fresh: Record) -> list[str]:
    """What a reader of the two records would see as different. Times and versions may differ freely."""
    if stored.status != fresh.status:
        return [f"status: {stored.status}, now {fresh.status} {fresh.reason}".rstrip()]
    found = [
        f"{name}: {stored.params.get(name)}, now {fresh.params.get(name)}"
        for name in stored.params | fresh.params
        if stored.params.get(name) != fresh.params.get(name)
    ]
    if stored.hits != fresh.hits:
        found.append("the hits per class differ")
    before, after = _figures(stored), _figures(fresh)
    return found + [
        f"{name}: {before.get(name)}, now {after.get(name)}"
        for name in before | after
        if before.get(name) != after.get(name)
    ]


def _figures(record: Record) -> dict[str, float]:
    figures = {"accuracy": record.accuracy, "accuracy per image": record.accuracy_per_image}
    if generalised := record.generalised:
        figures |= {"raw H": generalised.raw.harmonic, "AUSUC": generalised.ausuc}
        figures["calibrated H"] = generalised.calibrated.harmonic if generalised.calibrated else None
    return {name: round(value, 2) for name, value in figures.items() if value is not None}
