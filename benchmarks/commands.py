"""Whole commands, from start to exit, with the memory of all their processes."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from benchmarks.measure import Result, within


def run(work: str, limit: float, *arguments: str) -> Result:
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "zslbench", *arguments]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.02 if time.perf_counter() - start < 5 else 0.25)
    if process.returncode:
        return Result(work, f"exit code {process.returncode}", f"{limit:g} s", False)
    return within(work, time.perf_counter() - start, limit, f"{peak / 1e9:.2f} GB")


def start_up() -> list[Result]:
    with tempfile.TemporaryDirectory() as store:
        return [
            run("zslbench --help", 0.5, "--help"),
            run("zslbench compare", 60, "compare", "--out", store),
            run("The same command again", 3, "compare", "--out", store),
        ]
