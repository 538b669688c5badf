"""Whole commands beside the same commands of the last release."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks.commands import ON_CUB, ONE_THREAD, ROOT, Timing, compare, median_of_five, python, released
from benchmarks.measure import Benchmark, Result, speed_up

_RELEASE, _ALLOWED_LOSS = "30c32f0", 0.3  # points of accuracy
_IN_PYTHON = "import torch, zslbench; zslbench.compare({!r}, splits='PS', trials=2, folds=1)"


def _ratio(work: str, ours: Timing, baseline: Timing, factor: float | None) -> Result:
    detail = f"mean accuracy {ours.accuracy:.2f} against {baseline.accuracy:.2f}"
    is_sound = ours.accuracy >= baseline.accuracy - _ALLOWED_LOSS
    return speed_up(work, ours.seconds, baseline.seconds, factor, detail, is_sound)


def _blocks(code: Path, suite: str) -> list[dict[str, Any]]:
    registry = yaml.safe_load((code / "registry.yaml").read_text(encoding="utf-8"))
    return list(registry["suites"][suite]["runs"])


def default_command() -> list[Result]:
    with released(_RELEASE) as before, tempfile.TemporaryDirectory() as stores:
        sides = [(ROOT, f"{stores}/ours"), (before, f"{stores}/theirs")]
        first = [compare(code, store=store) for code, store in sides]
        again = [median_of_five(code, store=store) for code, store in sides]
        entries = [f"--method={entry}" for entry in _blocks(before, "default")[0]["methods"]]
    return [
        _ratio("zslbench compare", first[0], first[1], 3),
        _ratio("The same on one worker, as the release", compare(ROOT, "--jobs=1"), first[1], None),
        _ratio("The release's entries alone", compare(ROOT, "--dataset=digits", *entries), first[1], None),
        _ratio("zslbench compare again", again[0], again[1], 2.5),
    ]


def on_a_busy_machine(entry: str) -> list[Result]:
    """The default threads against one thread, on the demo, beside four busy processes."""
    ways = {
        "the command": (
            "-m",
            "zslbench",
            "compare",
            f"--method={entry}",
            "--split=PS",
            "--trials=2",
            "--folds=1",
        ),
        "Python": ("-c", _IN_PYTHON.format(entry)),
    }
    with ExitStack() as stack:
        for _ in range(4):
            stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
        results = []
        for way, words in ways.items():
            store = ("--rerun", f"--out={stack.enter_context(tempfile.TemporaryDirectory())}")
            run = partial(python, ROOT, *words, *(store if way == "the command" else ()))
            ours, single = run()[1], run(**ONE_THREAD)[1]
            measured = f"{ours / single:.2f}× ({ours:.1f} s against {single:.1f} s on one thread)"
            results.append(
                Result(f"{entry} when busy, from {way}", measured, "at most 1.2×", ours <= 1.2 * single)
            )
    return results


def stzsl(entry: str) -> Result:
    words = (f"--plugin={ROOT}/benchmarks/cub160.py", "--dataset=cub160", f"--method={entry}")
    with released(_RELEASE) as before:
        ours, baseline = (compare(code, *words, **ONE_THREAD) for code in (ROOT, before))
    return _ratio(f"{entry} at the default budget on 160 classes, one thread", ours, baseline, 6)


def main_track(*data: str) -> list[Result]:
    """The release's 60 main entries, at the board's budget."""
    with released(_RELEASE) as before:
        block, neural = _blocks(before, "board")[:2]
        entries = [*block["methods"], *neural["methods"]]
        words = [*data, *(f"--method={entry}" for entry in entries), "--trials=12", "--folds=1"]
        words += [f"--{offer}={','.join(block[offer])}" for offer in ("preprocess", "attributes")]
        ours, baseline = (compare(code, *words, **ONE_THREAD) for code in (ROOT, before))
    work = f"The main track's {len(entries)} entries on {data[0].partition('=')[2]}"
    return [
        _ratio(f"{work}, one thread", ours, baseline, 3),
        _ratio("The same, --jobs 2 against 1", compare(ROOT, *words, "--jobs=2"), ours, 1.8),
    ]


def busy() -> Iterator[Benchmark]:
    return (partial(on_a_busy_machine, entry) for entry in ("dap+ias", "cnzsl", "fclswgan"))


STZSL: list[Benchmark] = [partial(stzsl, entry) for entry in ("stzsl", "stzsl-t")]
_CUB, _CLINC = (*ON_CUB, "--split=PS"), ("--dataset=clinc150", "--split=published")
TRACK: list[Benchmark] = [partial(main_track, *data) for data in (_CUB, _CLINC)]
