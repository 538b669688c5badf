"""`zslbench compare`."""

from typing import Annotated

from typer import Exit, Option

from zslbench.cli import options
from zslbench.cli.options import Texts, option

_FORMATS = ["table", "markdown", "csv", "latex", "json", "bibtex"]
_TABLES = ["summary", "paper", "ablation"]


def compare(
    data: options.Data = None,
    dataset: options.Datasets = None,
    features: options.FeatureSets = None,
    split: options.Splits = None,
    aux: options.Aux = None,
    method: options.Methods = None,
    seeds: Annotated[int | None, option("N", "Final fits per entry. Default: 1.")] = None,
    suite: Annotated[str | None, option("NAME", "A comparison named in the registry.")] = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    trials: options.Trials = None,
    folds: options.Folds = None,
    preprocess: options.Preprocess = None,
    attributes: options.Attributes = None,
    jobs: Annotated[
        int | None, option("N", "Worker processes; -1 is one per core. Default: 1, or up to 4 on small data.")
    ] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Run on this dask cluster.")] = None,
    shard: Annotated[str | None, option("I/N", "Run only this share of the plan.")] = None,
    timeout: options.Timeout = None,
    device: options.Device = "cpu",
    out: options.Out = options.STORE,
    format: Annotated[str, option("|".join(_FORMATS), "What to print.")] = "table",
    table: Annotated[
        str, option("|".join(_TABLES), "Which tables. An ablation's first --method is the full model.")
    ] = "summary",
    ours: Annotated[
        Texts, option("ENTRY", "For the last block of --table paper. Repeatable. Default: your plugins'.")
    ] = None,
    metric: Annotated[
        Texts, option("NAME", "Also report this, such as top5 or macro-f1. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, and which are done.")] = False,
    rerun: Annotated[bool, Option("--rerun", help="Repeat stored runs too, tuning included.")] = False,
) -> None:
    """Tune, fit and score methods on datasets. Runs already in the store are not repeated."""
    from rich.console import Console

    from zslbench.api.errors import InputError, find_name
    from zslbench.catalog.credits import credits_of
    from zslbench.engine.progress import describe
    from zslbench.library.comparison import Comparison
    from zslbench.report import formats, paper, terminal
    from zslbench.report.bibtex import bibtex

    format, table = find_name("format", format, _FORMATS), find_name("table", table, _TABLES)
    if table != "summary" and (format in ("csv", "json") or metric):
        raise InputError(f"--table {table} has its own columns, so it takes no --metric, and no csv or json.")
    if table == "ablation" and len(method or ()) < 2 and not suite:
        raise InputError(
            "An ablation needs --method for the full model first, and then one for each variant."
        )
    comparison = Comparison(
        data=data, datasets=dataset or (), methods=method or (), splits=split or (), features=features or (),
        aux=aux or (), seeds=seeds, trials=trials, folds=folds, preprocess=preprocess or (),
        attributes=attributes or (), suite=suite, device=device, plugins=plugin or (), registry=registry,
        jobs=1 if jobs is None else jobs, spreads=jobs is None, scheduler=scheduler, shard=shard,
        timeout=timeout, out=out, rerun=rerun, metrics=metric or (),
    )  # fmt: skip
    if dry_run:
        runner, runs = comparison.runner(), describe(comparison.runs())
        done = {run for run in runs if runner.stored(run)}
        for run, name in runs.items():
            print("done " if run in done else "to do", name)
        return print(f"{len(runs)} runs: {len(done)} done, {len(runs) - len(done)} to do.")
    records, quoted = comparison.records(), comparison.catalog.registry.quoted
    if format == "bibtex":
        print(bibtex(records, credits_of(comparison.catalog, records)))
    elif table != "summary":
        build = paper.paper_tables if table == "paper" else paper.ablation_tables
        tables = build(records, credits_of(comparison.catalog, records, ours or ()))
        if format == "table":
            terminal.show_tables(tables, Console())
        else:
            print(formats.typeset(tables, format))
    elif format == "table":
        terminal.show(records, Console(), quoted)
    else:
        print(formats.render(records, format, quoted))
    if any(record.status == "failed" for record in records):
        raise Exit(1)
