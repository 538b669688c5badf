"""Prints a Markdown table per section. Exits with 1 if a target is missed."""

import argparse
import os
import platform
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor

from benchmarks import (
    baselines,
    commands,
    fits,
    models,
    papers,
    published,
    release,
    rivals,
    search,
    shapes,
    steps,
    throughput,
)
from benchmarks.measure import Benchmark, Result
from zslbench.api import InputError

SECTIONS: dict[str, Iterable[Benchmark]] = {
    "commands": [commands.start_up, release.default_command],
    "busy": release.busy(),
    "rivals": [rivals.eszsl_beside_the_script],
    "stzsl": release.STZSL,
    "track": release.TRACK,
    "models": models.SPEED,
    "shapes": shapes.shapes(),
    "baselines": baselines.BENCHMARKS,
    "papers": [papers.stzsl_selection, *papers.IAS_ORDERS],
    "kernels": [throughput.shares],
    "scale": fits.scale(),
    "methods": fits.methods(),
    "wrappers": fits.wrappers(),
    "answers": models.ANSWERS,
    "published": published.BENCHMARKS,
    "search": search.BENCHMARKS,
    "steps": steps.BENCHMARKS,
}


def results_of(benchmark: Benchmark) -> list[Result]:
    """Run a benchmark in a fresh process, so that its peak memory is its own and nothing is cached."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
        try:
            results = process.submit(benchmark).result()
        except InputError as error:
            return [Result("skipped", f"{str(error).splitlines()[0]} See docs/performance.md.")]
    return results if isinstance(results, list) else [results]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="a section; repeatable")
    print(f"{platform.machine()}, {os.cpu_count()} logical cores, Python {platform.python_version()}")
    missed = False
    for section in dict.fromkeys(parser.parse_args().only or SECTIONS):
        print(f"\n## {section}\n\n| Work | Measured | Target | |\n|---|---|---|---|")
        for benchmark in SECTIONS[section]:
            for work, measured, target, met in results_of(benchmark):
                verdict = "" if met is None else "met" if met else "MISSED"
                print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)
                missed |= verdict == "MISSED"
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
