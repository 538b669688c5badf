"""The threads that a step gets, and the progress that it reports."""

import os
import subprocess
import sys
import time

import pytest
import torch
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info

import zslbench
from tests.toys import toy_dataset, toy_problem
from zslbench.engine import PASSIVE_WAITING, progress
from zslbench.engine.scheduler import Resources
from zslbench.engine.status import listening, report
from zslbench.engine.threads import THREAD_LIMITS, available_cores, sized_threads
from zslbench.engine.workers import InProcess, local_workers
from zslbench.identity.sources import code_of
from zslbench.library.comparison import Comparison


@pytest.fixture
def no_limits(monkeypatch):
    """As for a user who has set nothing, and whose torch has four threads."""
    for name in (*THREAD_LIMITS, *PASSIVE_WAITING):
        monkeypatch.delenv(name, raising=False)
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("values", "cores", "threads"), [(1000, 8, 1), (2**22, 8, 2), (2**30, 3, 3), (2**30, 8, 4)]
)
def test_threads_follow_the_data_up_to_the_cores_and_the_users_own_count(no_limits, values, cores, threads):
    environment = dict(os.environ)
    with sized_threads(values, cores):
        assert torch.get_num_threads() == threads and os.environ["OMP_WAIT_POLICY"] == "PASSIVE"
        assert max(pool["num_threads"] for pool in threadpool_info()) <= threads
    assert torch.get_num_threads() == 4 and dict(os.environ) == environment


def test_a_users_variables_are_left_alone(no_limits, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "ACTIVE")
    with sized_threads(1000, 8):
        assert os.environ["OMP_WAIT_POLICY"] == "ACTIVE"
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert InProcess().call(lambda problem: torch.get_num_threads(), toy_problem(), code_of(dict)) == 4
    assert available_cores() is None and os.environ["OMP_WAIT_POLICY"] == "ACTIVE"


def test_a_small_step_gets_one_thread_in_this_process_and_in_a_worker(no_limits):
    def threads(problem):
        return {pool["num_threads"] for pool in threadpool_info()}, os.environ["OMP_WAIT_POLICY"]

    with local_workers(1) as workers:
        for worker in (InProcess(), *workers):
            assert worker.call(threads, toy_problem(), code_of(dict), None) == ({1}, "PASSIVE")


def test_a_small_step_leaves_a_workers_cores_to_the_plugins_own_threads(no_limits):
    with local_workers(1) as (worker,):
        limit = worker.call(lambda problem: os.environ["OMP_NUM_THREADS"], toy_problem(), code_of(dict), None)
    assert int(limit) == available_cores()


@pytest.mark.slow
def test_a_library_that_a_step_imports_gets_its_threads_back_afterwards(no_limits):
    script = (
        "from zslbench.engine.threads import sized_threads\n"
        "with sized_threads(1000, 3):\n    import torch; print(torch.get_num_threads())\n"
        "print(torch.get_num_threads())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "3"]


@pytest.mark.parametrize(
    ("entries", "values_per_thread", "limit", "workers"),
    [
        (["sae", "dap+ias"], 2**21, {}, 4),
        (["sae"], 2**21, {}, 2),  # one for each split
        (["sae", "dap"], 2**10, {}, 1),
        (["sae", "dap"], 2**21, {"OMP_NUM_THREADS": "8"}, 1),
        (["sae", Ridge()], 2**21, {}, 1),
    ],
)
def test_only_built_ins_on_small_data_take_more_workers_unasked(
    no_limits, monkeypatch, entries, values_per_thread, limit, workers
):
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    monkeypatch.setattr("zslbench.engine.threads._VALUES_PER_THREAD", values_per_thread)
    for name, value in limit.items():
        monkeypatch.setenv(name, value)
    runs = Comparison(datasets="digits", methods=entries).runs()
    for spreads, expected in ((True, workers), (False, 1)):
        with Resources(1, spreads=spreads).workers(runs) as given:
            assert len(given) == expected


def test_slow_planning_names_each_dataset_once(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    Comparison(methods="sae", progress=False).runs()
    Comparison(methods="sae").runs()
    assert capsys.readouterr().err == "Preparing digits\n"


def test_a_worker_passes_on_what_its_step_reports():
    heard = []
    with local_workers(1) as (worker,), listening(heard.append):
        result = worker.call(lambda problem: report("half way") or "done", toy_problem(), code_of(dict), None)
    assert (heard, result) == (["half way"], "done")


def test_a_long_run_logs_its_trial_and_fold(monkeypatch, capsys):
    logged = []

    class Waits(zslbench.api.Method):
        def fit(self, task, rng):
            for _ in range(3000):
                logged.append(capsys.readouterr().err)
                if "so far" in "".join(logged):
                    return lambda features, classes: features[:, :10] @ classes.vectors.T
                time.sleep(0.01)

    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.5)
    zslbench.compare(Waits, toy_dataset(), folds=2)
    assert "Waits seed 0: tuning Waits, trial 1 of up to 1, fold 1 of 2" in "".join(logged)


@pytest.mark.parametrize("words", [("analyze", "peeking"), ("fit", "my.model", "--unseen", "00")])
def test_a_study_and_a_fit_show_progress(command, monkeypatch, words):
    shown = []
    monkeypatch.setattr(progress.Progress, "update", lambda self, bar, description: shown.append(description))
    assert command(*words, "--dataset", "digits", "--method", "sae", "--trials", 2, "--folds", 1)[0] == 0
    assert any("tuning sae, trial 1 of up to 2" in line for line in shown)
