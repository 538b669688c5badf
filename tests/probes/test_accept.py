"""`make accept` and `publish --check`, on an edited copy of the project."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import write_plugin
from tests.probes.tolerances import differences
from zslbench.catalog.catalog import Catalog
from zslbench.identity.lock import identity_of, read_lock

ROOT = Path(__file__).parents[2]
ESZSL = "plugins/zslbench_plugins/methods/eszsl.py"
RUN = ["zslbench", "compare", "--method", "eszsl", "--split", "PS", "--trials", "2"]
PUBLISH = ["zslbench", "publish"]


@pytest.fixture
def project(tmp_path):
    """Runs a module in a copy whose board has one record of ESZSL on the demo."""
    for folder in ("zslbench", "plugins", "tests/probes"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("registry.yaml", "tests/commands.py", "tests/toys.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    places = os.pathsep.join([str(tmp_path), str(tmp_path / "plugins")])

    def run(*words):
        done = subprocess.run(
            [sys.executable, "-m", *words],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": places, "ZSLBENCH_DATA": str(tmp_path / "data")},
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr

    assert run(*RUN)[0] == 0
    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
def test_a_harmless_edit_keeps_the_records_once_it_is_accepted(project, tmp_path):
    assert project(*PUBLISH)[0] == 0
    edit(tmp_path / ESZSL, "to_seen", "onto_seen")
    assert "0 done, 1 to do" in project(*RUN, "--dry-run")[1]
    assert project(*PUBLISH, "--check")[0] == 1

    code, output = project("tests.probes.accept")
    assert code == 0 and "eszsl: accepted" in output and "Reran eszsl on digits" in output
    assert "1 done, 0 to do" in project(*RUN, "--dry-run")[1]
    assert project(*PUBLISH, "--check")[0] == 0


@pytest.mark.slow
def test_a_changed_formula_is_refused_until_it_gets_a_new_identity(project, tmp_path):
    lock = tmp_path / "zslbench/identity/builtins.lock"
    before = lock.read_text()
    edit(tmp_path / ESZSL, "seen @ seen.T, self.lam", "seen @ seen.T, 2 * self.lam")

    code, output = project("tests.probes.accept")
    assert code == 1 and "eszsl: refused" in output and "eszsl, thin: the scores moved" in output
    assert lock.read_text() == before

    assert project("tests.probes.accept", "eszsl")[0] == 0
    assert json.loads(lock.read_text())["eszsl"]["identity"] != read_lock()["eszsl"]["identity"]
    assert "0 done, 1 to do" in project(*RUN, "--dry-run")[1]


@pytest.mark.slow
def test_an_edit_that_the_probes_miss_is_refused_by_a_board_record(project, tmp_path):
    only_on_the_demo = "seen = task.seen.vectors[:: -1 if task.width == 128 else 1]"
    edit(tmp_path / ESZSL, "seen = task.seen.vectors", only_on_the_demo)
    code, output = project("tests.probes.accept")
    assert code == 1 and "the hits per class differ" in output and "scores moved" not in output


def test_only_the_accepted_code_under_its_own_name_takes_a_built_ins_identity():
    locked = read_lock()["eszsl"]
    assert identity_of("eszsl", locked["accepted"]) == locked["identity"]
    assert identity_of("eszsl", "edited") == "edited"
    assert identity_of("mine", locked["accepted"]) == locked["accepted"]


def test_a_users_plugin_is_keyed_by_its_text(tmp_path):
    write_plugin(tmp_path, mine="")
    (space,) = Catalog.load(plugins=tmp_path.glob("*.py")).entry("mine").spaces
    assert space.source == space.code.digest


def test_each_kind_of_difference_is_named():
    locked = {
        "near": [1, 1, 0.01],
        "far": [1, 1, 0.01],
        "nan": [1, 1, 0.01],
        "gone": [1, 1, 0.01],
        "n/a": "n/a",
    }
    fresh = {"near": [1, 1.005], "far": [1, 1.02], "nan": [1, float("nan")], "n/a": [1, 1], "new": [1, 1]}
    assert [line.partition(":")[0] for line in differences(locked, fresh)] == ["far", "nan", "gone", "n/a"]
