"""`zslbench analyze`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from zslbench.cli import options
from zslbench.cli.options import Texts, option


def analyze(
    study: Annotated[str, Argument(metavar="STUDY", help="`sweep`, or one of `zslbench list studies`.")],
    data: options.Data = None,
    dataset: options.Datasets = None,
    features: options.FeatureSets = None,
    split: options.Splits = None,
    member: Annotated[
        Texts, option("NAME", "Which of a family such as folds4 or pairs. Repeatable. Default: the first.")
    ] = None,
    aux: options.Aux = None,
    method: options.Methods = None,
    setting: Annotated[str | None, option("NAME", "To sweep; `ias.keep` is a wrapper's.")] = None,
    values: Annotated[str | None, option("A,B,...", "The values to sweep over.")] = None,
    retune: Annotated[bool, Option("--retune", help="Tune the other settings again for each value.")] = False,
    seeds: Annotated[int | None, option("N", "Fits per value of a sweep. Default: 1.")] = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    trials: options.Trials = None,
    folds: options.Folds = None,
    preprocess: options.Preprocess = None,
    attributes: options.Attributes = None,
    device: options.Device = "cpu",
    out: options.Out = options.STORE,
    report: Annotated[Path, option("DIR", "Where the tables and plots go.")] = Path("analysis"),
    pdf: Annotated[bool, Option("--pdf", help="Also save each plot as a PDF.")] = False,
) -> None:
    """Run a study, or sweep any setting of any method. It uses test labels, and never feeds the board."""
    from zslbench.api.errors import InputError
    from zslbench.catalog.catalog import Catalog
    from zslbench.catalog.manual import known_studies
    from zslbench.catalog.registry import StudySpec
    from zslbench.engine.cases import Choices
    from zslbench.engine.device import resolve_device
    from zslbench.library import analysis
    from zslbench.records.store import Store
    from zslbench.report.escaping import file_stem
    from zslbench.report.findings import plain_findings, save_findings

    catalog = Catalog.load(registry, plugin or (), resolve_device(device))
    studies = {"sweep": StudySpec.model_construct(), **known_studies(catalog)}
    name = catalog.find("study", study, studies)
    swept = [value.strip() for value in values.split(",")] if values else studies[name].values
    sweep, retune = setting or studies[name].sweep, retune or studies[name].retune
    spec = studies[name].model_copy(update={"sweep": sweep, "values": swept, "retune": retune})
    if bool(spec.run) == bool(spec.sweep or swept) or bool(spec.sweep) != bool(swept):
        raise InputError("A sweep needs both --setting and --values; other studies take neither.")
    choices = Choices(
        data, dataset or (), method or (), split or (), features or (), aux or (), seeds=seeds, trials=trials,
        folds=folds, preprocess=preprocess or (), attributes=attributes or (), device=catalog.device,
    )  # fmt: skip
    for place, findings in analysis.analyze(catalog, spec, choices, member or (), Store(out)):
        title = " ".join(filter(None, [name, setting, *(method or ()), "on", place]))
        page = save_findings(report / file_stem(title.replace(" ", "-")), title, findings, place, pdf)
        print(plain_findings(title, findings), f"\nTables and plots: {page}\n", sep="\n")
