"""Whole commands beside other programs that do the same work: our first release, and a public script."""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Result, speed_up, timed
from zslbench.catalog.catalog import data_root

_ROOT, _FIRST_RELEASE = Path(__file__).parent.parent, "7ff2846"
_ON_CUB = ("-m", "zslbench", "compare", "--dataset", "CUB", "--features", "resnet_fc1000", "--format", "csv")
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


def _python(folder: str | Path, *arguments: str, **environment: str) -> tuple[str, float]:
    command, variables = [sys.executable, *arguments], os.environ | environment
    done, seconds = timed(
        lambda: subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=True)
    )
    return done.stdout, seconds


def _compare(folder: str | Path, *arguments: str, **environment: str) -> tuple[float, float]:
    """The runs' mean accuracy, and the command's time."""
    with tempfile.TemporaryDirectory() as store:
        data = str(data_root(None).resolve())
        table, seconds = _python(folder, *_ON_CUB, "--data", data, "--out", store, *arguments, **environment)
    return statistics.mean(float(row["accuracy"]) for row in csv.DictReader(table.splitlines())), seconds


def nine_entries() -> Result:
    """Time nine entries against the first release. It needs a clone with the project's history."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(
            ["git", "archive", _FIRST_RELEASE], cwd=_ROOT, capture_output=True, check=True
        )
        subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
        path = os.pathsep.join([folder, f"{folder}/plugins"])
        _python(folder, "-m", "compileall", "-q", ".")
        theirs, baseline = _compare(
            folder, "--jobs=1", *(f"--method={entry}" for entry in _NINE), PYTHONPATH=path
        )
    methods = (f"--method={entry}" for entry in _NINE.values())
    mine, ours = _compare(_ROOT, "--jobs=1", "--plugin=benchmarks/first_spaces.py", *methods)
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
        printed, baseline = _python(Path(folder, "xlsa17"), script, "-data", "CUB")
    theirs = 100 * float(printed.split(":")[-1])
    runs = [_compare(_ROOT, "--split=PS", "--folds=1", "--method=eszsl-paper") for _ in range(5)]
    mine, ours = sorted(runs, key=lambda run: run[1])[2]
    return speed_up(
        work, ours, baseline, 15, f"accuracy {mine:.2f} against {theirs:.2f}", mine > theirs - 0.1
    )
