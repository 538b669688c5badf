import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import write_plugin
from zslbench.cli.main import main
from zslbench.engine.scheduler import Resources
from zslbench.engine.workers import InProcess

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real datasets. Tests that ask for it skip without it."""
    folder = os.environ.get("ZSLBENCH_DATA")
    if not folder or not Path(folder, "xlsa17", "data", "CUB", "resnet_fc1000.mat").exists():
        pytest.skip("real data not found: set ZSLBENCH_DATA to run this test")
    return Path(folder)


@pytest.fixture
def no_workers(monkeypatch):
    """Keeps every run in this process, since a worker is slow to start."""
    monkeypatch.setattr(Resources, "workers", lambda self, most: nullcontext([InProcess()]))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, no_workers):
    """Runs the command in this process, in a folder with a plugin file: (exit code, output, errors)."""
    write_plugin(tmp_path, mine="")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["zslbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
