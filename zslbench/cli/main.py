"""The `zslbench` command. Exit codes: 0; 1 if a run or check failed; 2 for bad input."""

import atexit
import gc
import logging
import os
import sys
from typing import Any

import typer

from zslbench.cli import analyze, board, compare, data, listing, model, plugins, publish, records
from zslbench.cli.output import results_only
from zslbench.engine import GC_THRESHOLD, PASSIVE_WAITING

app = typer.Typer(
    help="Compare zero-shot learning methods under one honest protocol.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(compare.compare)
app.command()(publish.publish)
app.command("list")(listing.list_plugins)
app.command()(plugins.new)
app.command()(plugins.check)
app.command()(analyze.analyze)
app.command()(model.fit)
app.command()(model.predict)
app.command()(model.add)
app.command()(records.verify)
app.command()(records.merge)
app.add_typer(board.app, name="board")
app.add_typer(data.app, name="data")


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # spares the last collection, which takes a tenth of a second
    os.environ.update(PASSIVE_WAITING | dict(os.environ))
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        with results_only():
            _warn_of_repeats(sys.argv[1:])
            app()
    except Exception as error:
        from zslbench.api.errors import InputError
        from zslbench.api.names import printable
        from zslbench.catalog.catalog import PluginFailure

        if not isinstance(error, (InputError, PluginFailure, MemoryError)):
            raise
        message = f"not enough memory. {error}" if isinstance(error, MemoryError) else str(error)
        print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
        sys.exit(1 if isinstance(error, PluginFailure) else 2)


def _warn_of_repeats(words: list[str]) -> None:
    """Warn if an option that takes one value is given twice, since only the last is used."""
    typed = [word.partition("=")[0] for word in words]
    if len(set(typed)) == len(typed):
        return
    command: Any = typer.main.get_command(app)
    for word in words[:2]:
        command = getattr(command, "commands", {}).get(word, command)
    for option in command.params:
        if not option.multiple and option.opts[0].startswith("--") and typed.count(option.opts[0]) > 1:
            logging.warning("%s takes one value here, so only the last is used.", option.opts[0])
