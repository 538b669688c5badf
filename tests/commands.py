"""Runs the real command in its own process, and writes the plugin files that tests give it."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent, indent

import psutil

COMMAND = [sys.executable, "-m", "zslbench"]
# The machine's own kernels, and OpenBLAS's and NumPy's for older x86 processors. Others ignore the names.
INSTRUCTION_SETS = [
    {},
    {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "AVX512_SPR AVX512_ICL X86_V4 AVX512_SKX"},
]

WAITING = """
if not (HERE / "go").exists():
    (HERE / "pid").write_text(str(os.getpid()))
    (HERE / "waiting").touch()
    while not (HERE / "go").exists():
        time.sleep(0.05)
"""

_HEAD = """\
import os, signal, time
from dataclasses import dataclass
from pathlib import Path
import numpy as np
from zslbench.api import *

HERE = Path(__file__).parent

def least_squares(task):
    weights = np.linalg.pinv(task.seen.vectors) @ task.class_means()
    return lambda features, classes: features @ unit_rows(classes.vectors @ weights).T

def small(request):
    rng = np.random.default_rng(0)
    vectors, labels = rng.uniform(size=(16, 6)), np.repeat(np.arange(16), 10)
    features = vectors[labels] @ rng.normal(size=(6, 12)) + rng.normal(size=(160, 12)) / 2
    split = Split.by_classes("PS", labels, range(12, 16), np.arange(160) % 5 == 0)
    tables = {"attributes": ClassVectors(vectors)}
    return Dataset("small", features, labels, list("abcdefghijklmnop"), tables, [split])

@hookimpl
def zslbench_datasets():
    return {"small": small}
"""


def write_plugin(folder, **fit_bodies):
    """A file with the dataset `small`, and for each keyword a method that runs its text, then fits."""
    source = _HEAD
    for name, body in fit_bodies.items():
        steps = indent(dedent(body).strip() + "\nreturn least_squares(task)", " " * 8)
        source += f"\nclass {name}(Method):\n    def fit(self, task, rng):\n{steps}\n"
    offered = ", ".join(f"{name}={name}" for name in fit_bodies)
    source += f"\n@hookimpl\ndef zslbench_methods():\n    return dict({offered})\n"
    path = folder / "plugin.py"
    path.write_text(source)
    return path


def zslbench(folder, *arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=500, **options)


def comparing(*methods):
    """Arguments that compare these methods on `small`, with the plugin file in the working folder."""
    chosen = [word for method in methods for word in ("--method", method)]
    return [
        "compare",
        "--plugin",
        "plugin.py",
        "--dataset",
        "small",
        "--out",
        "store",
        "--format",
        "json",
        *chosen,
    ]


def accuracies(result):
    return {run["method"]: run["accuracy"] for run in json.loads(result.stdout)}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def statuses(result):
    return {run["method"]: run["status"] for run in json.loads(result.stdout)}


def blocks(page, language):
    """The code blocks of one language in a page of the manual."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
