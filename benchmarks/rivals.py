"""Whole commands beside other programs that do the same work: our first release, and a public script."""

import os
import tempfile
from pathlib import Path

from benchmarks.commands import ON_CUB, ROOT, compare, median_of_five, python, released
from benchmarks.measure import Result, speed_up
from zslbench.catalog.catalog import data_root

_FIRST_RELEASE = "7ff2846"
_DAP, _LATEM = "dap(ridge=[0.01,0.1,1,10])", "latem(maps=[2,4],rate=[0.1,0.3,1,3,10],epochs=10)"
# Each entry of the first release, and today's entry that tries the same settings.
_NINE = {
    "dap": _DAP,
    "dap+ias": f"{_DAP}+ias",
    "latem": _LATEM,
    "latem+ias": f"{_LATEM}+ias",
    "sae": "first-sae",
    "sae+ias": "first-sae+ias",
    "eszsl": "eszsl-paper",
    "stzsl": "first-stzsl",
    "stzsl-t": "first-stzsl-t",
}


def nine_entries() -> Result:
    """Time nine entries against the first release."""
    with released(_FIRST_RELEASE) as first:
        theirs, baseline = compare(first, *ON_CUB, "--jobs=1", *(f"--method={entry}" for entry in _NINE))
    methods = (f"--method={entry}" for entry in _NINE.values())
    mine, ours = compare(ROOT, *ON_CUB, "--plugin=benchmarks/first_spaces.py", *methods)
    work = "Nine entries on CUB with the first release's settings, cold, --jobs 1"
    return speed_up(
        work, ours, baseline, 2, f"mean accuracy {mine:.1f} against {theirs:.1f}", mine > theirs - 1
    )


def eszsl_beside_the_script() -> Result:
    """Time ESZSL (the median of five runs) against the script in the clone that ZSLBENCH_PEER names."""
    work = "ESZSL on CUB PS, 49 settings on one fold, the whole command"
    if not (peer := os.environ.get("ZSLBENCH_PEER")):
        return Result(work, "skipped: set ZSLBENCH_PEER to a clone of mvp18/Popular-ZSL-Algorithms")
    with tempfile.TemporaryDirectory() as folder:
        source, copy = data_root(None).resolve() / "xlsa17/data/CUB", Path(folder, "xlsa17/data/CUB")
        copy.mkdir(parents=True)
        (copy / "res101.mat").symlink_to(source / "resnet_fc1000.mat")
        (copy / "att_splits.mat").symlink_to(source / "att_splits.mat")
        script = str(Path(peer, "ESZSL/eszsl.py").resolve())
        printed, baseline = python(Path(folder, "xlsa17"), script, "-data", "CUB")
    theirs = 100 * float(printed.split(":")[-1])
    mine, ours = median_of_five(ROOT, *ON_CUB, "--split=PS", "--folds=1", "--method=eszsl-paper")
    return speed_up(
        work, ours, baseline, 15, f"accuracy {mine:.2f} against {theirs:.2f}", mine > theirs - 0.1
    )
