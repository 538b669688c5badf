"""The `zslbench` command. Exit codes: 0; 1 if a run or check failed; 2 for bad input."""

import io
import logging
import sys

import typer

from zslbench.cli import analyze, compare, data, listing, plugins, publish, records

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
app.command()(records.verify)
app.command()(records.merge)
app.add_typer(data.app, name="data")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow locale must not cost the results
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        app()
    except Exception as error:
        from zslbench.api.errors import InputError
        from zslbench.catalog.catalog import PluginFailure

        if not isinstance(error, (InputError, PluginFailure, MemoryError)):
            raise
        message = f"not enough memory. {error}" if isinstance(error, MemoryError) else str(error)
        visible = "".join(
            char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in message
        )
        print(f"Error: {visible}", file=sys.stderr)
        sys.exit(1 if isinstance(error, PluginFailure) else 2)
