"""`zslbench merge` and `zslbench verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from zslbench.cli import options
from zslbench.cli.options import Texts, option


def merge(
    stores: Annotated[list[Path], Argument(metavar="STORE...", help="Result stores to copy from.")],
    out: options.Out = options.STORE,
    pages: Annotated[
        Path | None, option("DIR", "Where board.yaml is. Default: the folder that holds --out.")
    ] = None,
    new_version: Annotated[
        Texts, option("NAME", "Accept other code under this name as an edit of it. Repeatable.")
    ] = None,
) -> None:
    """Check result stores, merge them into --out, and say what its board will not rank."""
    from zslbench.api.errors import InputError
    from zslbench.board import merging
    from zslbench.board.declaration import DECLARATION, Board
    from zslbench.records.schema import Record
    from zslbench.records.store import Store
    from zslbench.report.wording import counted

    target, board = Store(out), Board.read(pages or options.beside(out))
    records: dict[str, Record] = {}
    if pages and not board:
        raise InputError(f"There is no {pages / DECLARATION}.")
    for source in stores:
        added, merged = merging.merge(Store(source), target, new_version or ())
        records |= {record.key: record for record in merged}
        print(f"{source}: {counted(added, 'run')} added")
    if board:
        print(*merging.verdicts(board, list(records.values()), target.readable()), sep="\n")
        if not all(map(board.column_of, records.values())):
            print("Runs that fit no column are listed apart. `zslbench board run` makes runs that fit.")


def verify(
    record: Annotated[Path, Argument(metavar="RECORD", help="A record's JSON file.")],
    data: options.Data = None,
    dataset: Annotated[str | None, option("FOLDER", "The dataset, if not under --data.")] = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    device: options.Device = "cpu",
) -> None:
    """Rerun a record, tuning included, and say whether it reproduces."""
    from zslbench.api.names import printable
    from zslbench.catalog.catalog import Catalog, data_root
    from zslbench.engine.device import resolve_device
    from zslbench.library.verification import differences, rerun
    from zslbench.records.store import read_record

    stored, catalog = read_record(record), Catalog.load(registry, plugin or (), resolve_device(device))
    fresh, caveats = rerun(stored, catalog, data_root(data), dataset)
    found = differences(stored, fresh)
    print("Does not reproduce:" if found else "Reproduces: the same settings and figures.")
    for difference in found:
        print(f"  {printable(difference)}")
    for caveat in caveats:
        print(caveat)
    if found and stored.versions != fresh.versions:
        print(printable(f"The record was made with {stored.versions}."))
    if found:
        raise Exit(1)
