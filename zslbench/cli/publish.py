"""`zslbench publish`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from zslbench.cli import options
from zslbench.cli.options import option


def publish(
    check: Annotated[
        bool, Option("--check", help="Write nothing; exit with 1 if the pages do not match the records.")
    ] = False,
    out: options.Out = options.STORE,
    pages: Annotated[
        Path | None, option("DIR", "Where the pages go. Default: the folder that holds the store.")
    ] = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
) -> None:
    """Render the leaderboard from the stored records. It needs no datasets and trains nothing."""
    from zslbench.api.errors import InputError, log
    from zslbench.api.names import printable
    from zslbench.board.declaration import Board
    from zslbench.board.name_clashes import undecided
    from zslbench.board.pages import files
    from zslbench.board.pages.built_ins import described
    from zslbench.board.pages.contents import board
    from zslbench.catalog.catalog import Catalog
    from zslbench.catalog.caveats import with_caveats
    from zslbench.records.store import Store
    from zslbench.report.wording import counted

    if not (records := Store(out).records()):
        raise InputError(
            f"{out} holds no result records. Run zslbench compare first, or name a store with --out."
        )
    catalog = Catalog.load(registry, plugin or ())
    for name in undecided(records, catalog):
        log.warning(
            "%s has records of different code under the name '%s', and the pages show only one. If they are "
            "unrelated, rename one and run it again. Otherwise --plugin or --registry says which.",
            out,
            printable(name),
        )
    records = [with_caveats(record, catalog) for record in records]
    folder = pages or options.beside(out)
    known, has_about = catalog.registry, (folder / files.ABOUT).is_file()
    out_of_reach, declared = known.suites["board"].out_of_reach, Board.read(folder)
    content = board(
        records, catalog.definitions, known.quoted, has_about, out_of_reach, declared, described(catalog)
    )
    if not check:
        files.write(folder, content)
        print(f"Wrote {folder / files.FRONT} and {counted(len(content) - 1, 'other file')}.")
        if declared and (apart := sum(declared.column_of(record) is None for record in records)):
            print(f"Listed apart, since no column of the board fits: {counted(apart, 'run')}.")
    elif found := files.differences(folder, content):
        advice = "Run zslbench publish, or make accept if you have edited a built-in."
        print(*found, f"The pages do not match the records. {advice}", sep="\n")
        raise Exit(1)
    else:
        print(f"{folder / files.FRONT} and its pages match the records.")
