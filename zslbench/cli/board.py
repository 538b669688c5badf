"""`zslbench board`: declare and run."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from zslbench.cli import options
from zslbench.cli.options import Texts, option

app = Typer(help="Declare a board's columns, and run on them.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def declare(
    suite: Annotated[str, option("NAME", "The registry's suite that the board shows.")] = "board",
    pages: Annotated[Path, option("DIR", "The board's folder.")] = options.STORE.parent,
    data: options.Data = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    renew: Annotated[bool, Option("--renew", help="Move the columns to this release's protocol.")] = False,
) -> None:
    """Write board.yaml from a suite: each column with its track, its budget and a pin of its data."""
    from zslbench.board.declaration import DECLARATION
    from zslbench.board.from_suite import write_declaration
    from zslbench.catalog.catalog import Catalog, data_root
    from zslbench.engine.progress import late_notices
    from zslbench.report.wording import counted

    with late_notices():
        board = write_declaration(Catalog.load(registry, plugin or ()), suite, data_root(data), pages, renew)
    print(f"Wrote {pages / DECLARATION} with {counted(len(board.columns), 'column')}.")


@app.command()
def run(
    plugin: options.Plugins = None,
    method: Annotated[
        Texts, option("ENTRY", "Such as mine or sae+mine. Repeatable. Default: your plugins' methods.")
    ] = None,
    track: Annotated[Texts, option("NAME|all", "Repeatable. Default: equal-help and joint-space.")] = None,
    dataset: Annotated[Texts, option("NAME", "Only the columns of this dataset. Repeatable.")] = None,
    overall: Annotated[
        bool, Option("--overall", help="Only the columns that an overall rank needs.")
    ] = False,
    data: options.Data = None,
    out: options.Out = options.STORE,
    pages: Annotated[
        Path | None, option("DIR", "Where board.yaml is. Default: beside the store, or else in leaderboard.")
    ] = None,
    registry: options.Registry = None,
    jobs: options.Jobs = 1,
    timeout: options.Timeout = None,
    device: options.Device = "cpu",
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would run, and what is missing.")] = False,
) -> None:
    """Run a method on each of the board's columns that you have data for, at the board's budget."""
    from rich.console import Console

    from zslbench.api.errors import InputError
    from zslbench.api.names import printable
    from zslbench.board.declaration import DECLARATION, Board
    from zslbench.board.run_overview import LACKS, overall_advice, overview
    from zslbench.board.run_plan import prospects
    from zslbench.catalog.caveats import with_caveats
    from zslbench.engine.progress import late_notices
    from zslbench.engine.scheduler import Resources, execute
    from zslbench.library.comparison import Comparison
    from zslbench.report import terminal
    from zslbench.report.grouping import grouped
    from zslbench.report.wording import counted

    places = [pages] if pages else list(dict.fromkeys([options.beside(out), options.STORE.parent]))
    folder = next((place for place in places if (place / DECLARATION).exists()), places[0])
    if (board := Board.read(folder)) is None:
        raise InputError(
            f"There is no {' or '.join(str(place / DECLARATION) for place in places)}. "
            "Name the board's folder with --pages, or make the file with zslbench board declare."
        )
    choices = Comparison(
        data, dataset or (), method or (), device=device, plugins=plugin or (), registry=registry,
        timeout=timeout, out=out,
    )  # fmt: skip
    choices.check_device()
    if overall and track:
        raise InputError("--overall runs the track that has the overall rank, so leave out --track.")
    resources = Resources(jobs, None, timeout)
    with late_notices():
        found = prospects(choices.catalog, board, choices, track or (), overall)
    for depth, line in overview(found, data, folder / "about.md"):
        print("  " * depth + printable(line), flush=True)
    for line in overall_advice(found, board.needed, data):
        print(printable(line), flush=True)
    if dry_run or not (runs := [run for prospect in found for run in prospect.runs]):
        return
    records = execute(runs, choices.runner(), resources, progress=True)
    records = [with_caveats(record, choices.catalog) for record in records]
    for name, own in grouped(records, lambda record: getattr(board.column_of(record), "track", "")).items():
        print(f"\nTrack: {name}" if name else "")
        terminal.show(own, Console())
    if lacking := sum(prospect.obstacle in LACKS for prospect in found):
        print(f"{counted(lacking, 'column')} could not be run; the list above says why.")
    print("Next", *_next_steps(out, folder), sep="\n  ")
    if any(record.status == "failed" for record in records):
        raise Exit(1)


def _next_steps(out: Path, folder: Path) -> list[str]:
    store = folder / options.STORE.name
    if not store.is_dir() and options.beside(out).resolve() == folder.resolve():
        store = out
    where = [] if store == options.STORE else ["--out", str(store)]
    steps = [["publish"]] if store.resolve() == out.resolve() else [["merge", str(out)], ["publish"]]
    return [shlex.join(["zslbench", *step, *where]) for step in steps]
