"""`zslbench new` and `zslbench check`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from zslbench.cli import options
from zslbench.cli.options import Texts

_USES = {
    "method": "--method {}",
    "postprocessor": "--method sae+{}",
    "dataset": "--dataset {}",
    "auxiliary": "--aux {}",
}


def new(
    kind: Annotated[str, Argument(metavar="|".join(_USES))],
    name: Annotated[str, Argument(metavar="NAME")],
    package: Annotated[bool, Option("--package", help="An installable package with a test.")] = False,
    folder: Annotated[Path, Option("--dir", metavar="DIR", help="Where to write it.")] = Path(),
    torch: Annotated[bool, Option("--torch", help="A method that trains a network, epoch by epoch.")] = False,
) -> None:
    """Write a working plugin to start from."""
    from zslbench.scaffold import write_plugin

    paths = write_plugin(kind, name, folder, package, torch)
    use = _USES[kind.strip().lower()].format(name)
    print("Wrote", *paths, sep="\n  ")
    if package:
        steps = [f"pip install -e {shlex.quote(str(paths[1].parent.resolve()))}", f"zslbench check {name}"]
    else:
        file = shlex.quote(str(paths[0]))
        steps, use = [f"zslbench check {file}"], f"--plugin {file} {use}"
    print("Next", *steps, f"zslbench compare {use}", sep="\n  ")


def check(
    targets: Annotated[
        Texts,
        Argument(
            metavar="[NAME|FILE]...", help="Plugins, entries or files. Default: every method and wrapper."
        ),
    ] = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    data: options.Data = None,
    features: options.Features = None,
) -> None:
    """Run the conformance checks on plugins."""
    from zslbench.api.names import printable
    from zslbench.catalog.catalog import Catalog, data_root
    from zslbench.testing.survey import survey

    files = [Path(target) for target in targets or () if target.endswith(".py")]
    names = [target for target in targets or () if not target.endswith(".py")]
    catalog, failed = Catalog.load(registry, [*(plugin or ()), *files]), False
    for subject, faults, outcomes in survey(catalog, names, data_root(data), features):
        print("FAILED" if faults else "ok    ", printable(subject), flush=True)
        for name, advice in faults.items():
            print(f"  {name}: {printable(advice)}")
        if outcomes:
            verdicts = "; ".join(f"{split!r} {outcome}" for split, outcome in outcomes.items())
            print("  other splits:", printable(verdicts), file=sys.stderr)
        failed |= bool(faults)
    if failed:
        raise Exit(1)
