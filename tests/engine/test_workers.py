"""Worker processes, and a real dask cluster on the loopback address."""

import json
import os

import pytest

from tests.commands import comparing, statuses, write_plugin, zslbench

ENTRIES = ["mine", "mine+ias", "eszsl", "latem", "stzsl", "cnzsl"]


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed", reason="the `cluster` extra is not installed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as running:
        yield running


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


def test_on_a_cluster_a_crash_or_a_hang_fails_its_own_run_only(tmp_path, cluster):
    kill_the_dask_worker = "os.kill(os.getppid(), signal.SIGKILL); time.sleep(60)"
    faults = {"crashes": "os.abort()", "hangs": "time.sleep(400)", "loses_worker": kill_the_dask_worker}
    write_plugin(tmp_path, **faults, fine="")
    where = ["--scheduler", cluster.scheduler_address, "--timeout", 10]
    result = zslbench(tmp_path, *comparing(*faults, "fine", "eszsl"), *where)
    assert statuses(result) == dict.fromkeys(faults, "failed") | {"fine": "ok", "eszsl": "ok"}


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
