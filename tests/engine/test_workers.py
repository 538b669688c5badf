"""Worker processes, and a real dask cluster on the loopback address."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.commands import COMMAND, WAITING, comparing, is_gone, statuses, wait_until, write_plugin, zslbench
from tests.toys import toy_problem
from zslbench.engine.workers import local_workers
from zslbench.identity.sources import code_of

ENTRIES = ["mine", "mine+ias", "eszsl", "latem", "stzsl", "cnzsl(max_steps=20)"]


# Stands in for two GPUs, in the processes that load it.
TWO_GPUS = """
import sys, types
cuda = types.SimpleNamespace(is_available=lambda: True, device_count=lambda: 2, current=None)
cuda.set_device = lambda index: setattr(cuda, "current", index)
torch = types.SimpleNamespace(cuda=cuda, default_generator=cuda, Tensor=type("Tensor", (), {}))
for each in (torch, cuda):
    each.get_rng_state = each.set_rng_state = each.manual_seed = lambda *arguments: None
sys.modules["torch"] = torch
"""


@contextmanager
def local_cluster(**options):
    distributed = pytest.importorskip("distributed", reason="the `cluster` extra is not installed")
    options |= {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as running:
        yield running


@pytest.fixture
def cluster():
    """A new one for each test, since a worker that a test kills may not come back."""
    with local_cluster() as running:
        yield running


def started(folder, cluster, *arguments):
    command = [*COMMAND, *arguments, "--scheduler", cluster.scheduler_address]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    wait_until((folder / "waiting").exists)
    return process, int((folder / "pid").read_text())


@pytest.mark.slow
def test_serial_parallel_and_cluster_runs_agree(tmp_path, cluster):
    path = write_plugin(tmp_path, mine="beside_the_plugin.note(HERE)")
    path.write_text("import beside_the_plugin\n" + path.read_text())
    (tmp_path / "beside_the_plugin.py").write_text(
        "import os\ndef note(at): (at / f'ran-{os.getppid()}').touch()"
    )
    threads_left_to_the_harness = {
        name: value for name, value in os.environ.items() if "NUM_THREADS" not in name
    }
    outcomes = []
    for number, where in enumerate(
        [["--jobs", 1], ["--jobs", 2], ["--scheduler", cluster.scheduler_address]]
    ):
        arguments = [
            *comparing(*ENTRIES),
            "--seeds",
            2,
            "--trials",
            3,
            "--folds",
            1,
            "--out",
            f"store{number}",
        ]
        result = zslbench(tmp_path, *arguments, *where, env=threads_left_to_the_harness)
        assert result.returncode == 0, result.stdout + result.stderr
        outcomes.append(
            [(run["method"], run["params"], run["accuracy"]) for run in json.loads(result.stdout)]
        )
    assert outcomes[0] == outcomes[1] == outcomes[2] and len(outcomes[0]) == 2 * len(ENTRIES)
    assert any((tmp_path / f"ran-{nanny.pid}").exists() for nanny in cluster.workers.values())


@pytest.mark.slow
def test_on_a_cluster_a_crash_or_a_hang_fails_its_own_run_only(tmp_path, cluster):
    kill_the_dask_worker = "os.kill(os.getppid(), signal.SIGKILL); time.sleep(60)"
    faults = {"crashes": "os.abort()", "hangs": "time.sleep(400)", "loses_worker": kill_the_dask_worker}
    write_plugin(tmp_path, **faults, fine="")
    where = ["--scheduler", cluster.scheduler_address, "--timeout", 10]
    result = zslbench(tmp_path, *comparing(*faults, "fine", "eszsl"), *where)
    assert statuses(result) == dict.fromkeys(faults, "failed") | {"fine": "ok", "eszsl": "ok"}


@pytest.mark.slow
def test_workers_map_the_features_and_divide_the_cores(tmp_path):
    report = """
        import psutil, threadpoolctl
        mapped = any(region.path.endswith(".npy") for region in psutil.Process().memory_maps())
        threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
        raise NotApplicable(f"{mapped} {threads}")
    """
    write_plugin(tmp_path, first=report, second=report)
    environment = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    result = zslbench(
        tmp_path, *comparing("first", "second"), "--jobs", 2, env=environment | {"LOKY_MAX_CPU_COUNT": "2"}
    )
    assert [run["reason"] for run in json.loads(result.stdout)] == ["True 1", "True 1"]


@pytest.mark.slow
def test_retired_workers_hand_their_runs_on_and_an_empty_cluster_ends_the_command(tmp_path):
    write_plugin(tmp_path, waits=WAITING)
    with local_cluster() as cluster, cluster.get_client() as client:
        process, pid = started(tmp_path, cluster, *comparing("waits"))
        cluster.scale(0)
        wait_until(lambda: is_gone(pid) and not client.nthreads())
        cluster.scale(1)
        (tmp_path / "go").touch()
        assert [run["status"] for run in json.loads(process.communicate(timeout=120)[0])] == ["ok"]

        (tmp_path / "go").unlink()
        (tmp_path / "waiting").unlink(missing_ok=True)
        process, pid = started(tmp_path, cluster, *comparing("waits"), "--rerun", "--timeout", "8")
        client.retire_workers(list(client.nthreads()))
        cluster.scale(0)
        (run,) = json.loads(process.communicate(timeout=120)[0])
        assert run["status"] == "failed" and ("no worker" in run["reason"] or "--timeout" in run["reason"])


@pytest.mark.slow
def test_a_killed_command_leaves_nothing_running_on_the_cluster(tmp_path, cluster):
    write_plugin(tmp_path, waits=WAITING)
    process, pid = started(tmp_path, cluster, *comparing("waits"))
    process.kill()
    process.communicate()
    try:
        wait_until(lambda: is_gone(pid))
    finally:
        (tmp_path / "go").touch()
    assert statuses(zslbench(tmp_path, *comparing("eszsl"), "--scheduler", cluster.scheduler_address)) == {
        "eszsl": "ok"
    }


@pytest.mark.slow
@pytest.mark.parametrize("where", ["--jobs", "--scheduler"])
def test_workers_find_their_own_device_and_take_the_gpus_in_turn(tmp_path, cluster, where):
    report = """
        (HERE / f"gpu {sys.modules['torch'].cuda.current}").touch()
        for _ in range(600):
            time.sleep(0.1 * (len(list(HERE.glob("gpu *"))) < 2))
    """
    path = write_plugin(tmp_path, first=report, second=report)
    # Only the cluster's workers have GPUs, not the machine that the command runs on.
    on_a_worker = "True" if where == "--jobs" else f"__import__('os').getppid() != {os.getpid()}"
    path.write_text(f"if {on_a_worker}: exec({TWO_GPUS!r})\n{path.read_text()}")
    place = [where, 2 if where == "--jobs" else cluster.scheduler_address]
    result = zslbench(tmp_path, *comparing("first", "second"), "--device", "auto", *place)
    assert [run["device"] for run in json.loads(result.stdout)] == ["cuda", "cuda"]
    assert sorted(file.name for file in tmp_path.glob("gpu *")) == ["gpu 0", "gpu 1"]


@pytest.mark.slow
def test_a_worker_is_not_used_again_after_a_cuda_error(tmp_path):
    poisons = "os.environ['POISONED'] = '1'; raise RuntimeError('CUDA error: device-side assert triggered')"
    write_plugin(tmp_path, poisons=poisons, next="assert 'POISONED' not in os.environ")
    assert statuses(zslbench(tmp_path, *comparing("poisons", "next"))) == {"poisons": "failed", "next": "ok"}


@pytest.mark.slow
def test_a_loose_class_that_cannot_be_keyed_still_reaches_a_worker(tmp_path):
    path = write_plugin(tmp_path)
    local = "dict(mine=make())"
    maker = (
        "def make():\n    class Local(Method):\n        fit = lambda self, task, rng: least_squares(task)\n"
    )
    path.write_text(path.read_text().replace("dict()", local) + f"{maker}    return Local")
    assert statuses(zslbench(tmp_path, *comparing("mine"))) == {"mine": "ok"}


def test_a_users_thread_limit_reaches_every_library(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    with local_workers(1) as (worker,):
        limit = worker.call(lambda problem: os.environ["MKL_NUM_THREADS"], toy_problem(), code_of(dict), None)
    assert limit == "7"
