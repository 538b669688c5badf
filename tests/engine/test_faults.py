"""Faults, brought about in the real command."""

import errno
import json
import os
import resource
import signal
import subprocess

import pytest

from tests.commands import COMMAND, WAITING, comparing, is_gone, statuses, wait_until, write_plugin, zslbench
from tests.toys import toy_dataset
from zslbench import compare
from zslbench.api import InputError
from zslbench.engine import scheduler
from zslbench.records.store import Store

FAULTS = {
    "raises": "if not (HERE / 'go').exists(): raise KeyError('oops')",
    "exits": "raise SystemExit(0)",
    "crashes": "import ctypes; ctypes.string_at(0)",
    "killed": "os.kill(os.getpid(), signal.SIGKILL)",
    "chatty": "print('noise'); os.write(1, b'more noise')",
}


@pytest.mark.parametrize("jobs", [pytest.param(1, marks=pytest.mark.slow), 2])
def test_a_failing_plugin_costs_only_its_own_runs_and_is_retried(tmp_path, jobs):
    write_plugin(tmp_path, **FAULTS)
    result = zslbench(tmp_path, *comparing(*FAULTS, "eszsl"), "--jobs", jobs)
    assert statuses(result) == dict.fromkeys(FAULTS, "failed") | {"chatty": "ok", "eszsl": "ok"}
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "KeyError: 'oops' (plugin.py, line" in result.stdout and "SIGSEGV" in result.stdout
    (tmp_path / "go").touch()
    assert statuses(zslbench(tmp_path, *comparing("raises"))) == {"raises": "ok"}


@pytest.mark.slow
def test_a_hanging_run_is_stopped_by_the_timeout(tmp_path):
    write_plugin(tmp_path, hangs=WAITING, fine="")
    result = zslbench(tmp_path, *comparing("hangs", "fine"), "--timeout", 6)
    assert statuses(result) == {"hangs": "failed", "fine": "ok"} and "--timeout" in result.stdout
    assert is_gone(int((tmp_path / "pid").read_text()))


@pytest.mark.slow
@pytest.mark.parametrize("methods", [["mine", "eszsl"], ["eszsl"]])
def test_a_plugin_that_fails_to_import_is_shown(tmp_path, methods):
    write_plugin(tmp_path)
    (tmp_path / "broken.py").write_text("import a_library_that_is_not_installed")
    result = zslbench(tmp_path, *comparing(*methods), "--plugin", "broken.py")
    assert sorted(statuses(result).values()) == ["failed", "ok"] and result.returncode == 1
    assert "a_library_that_is_not_installed" in result.stdout


@pytest.mark.slow
def test_a_dataset_plugin_that_raises_costs_only_its_own_runs(tmp_path):
    path = write_plugin(tmp_path)
    path.write_text(
        path.read_text().replace('{"small": small}', '{"small": small, "bad": lambda request: 1 / 0}')
    )
    result = zslbench(tmp_path, *comparing("eszsl"), "--dataset", "bad")
    assert [(run["dataset"], run["status"]) for run in json.loads(result.stdout)] == [
        ("small", "ok"),
        ("bad", "failed"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_loses_nothing_and_leaves_nothing(tmp_path, stop):
    write_plugin(tmp_path, early="", waits=WAITING, late="")
    arguments, scratch = comparing("early", "waits", "late"), tmp_path / "scratch"
    scratch.mkdir()
    process = subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until((tmp_path / "waiting").exists)
    process.send_signal(stop)
    errors = process.communicate(timeout=60)[1]
    assert "Traceback" not in errors and process.returncode != 0
    assert "[1/3]" in errors and "[2/3]" not in errors
    wait_until(lambda: is_gone(int((tmp_path / "pid").read_text())) and not list(scratch.glob("zslbench-*")))
    (early,) = Store(tmp_path / "store").records()
    assert "3 runs: 1 done, 2 to do" in zslbench(tmp_path, *arguments, "--dry-run").stdout
    (tmp_path / "go").touch()
    again = zslbench(tmp_path, *arguments)
    assert set(statuses(again).values()) == {"ok"} and "early" not in again.stderr
    assert early in Store(tmp_path / "store").records()


@pytest.mark.slow
def test_kills_at_arbitrary_moments_leave_only_whole_records(tmp_path):
    write_plugin(tmp_path, quick="")
    arguments, kept = [*comparing("quick"), "--seeds", "100"], []
    for reached in (3, 30):
        goal = len(kept) + reached
        process = subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.DEVNULL)
        wait_until(lambda goal=goal: len(list(tmp_path.glob("store/*/*.npz"))) >= goal)
        process.kill()
        process.wait()
        now = Store(tmp_path / "store").records()
        assert all(record in now for record in kept)
        kept = now
    assert zslbench(tmp_path, *arguments).stderr.count("quick seed") == 100 - len(kept)


@pytest.mark.slow
def test_two_commands_share_one_store(tmp_path):
    write_plugin(tmp_path, quick="")
    command = [*COMMAND, *comparing("quick"), "--seeds", "40"]
    processes = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait(200) for process in processes] == [0, 0]
    assert sorted(record.seed for record in Store(tmp_path / "store").records()) == list(range(40))
    assert not list(tmp_path.glob("store/*/.*"))


def test_a_store_that_cannot_be_made_is_named_before_any_work(tmp_path):
    write_plugin(tmp_path, marks="(HERE / 'ran').touch()")
    (tmp_path / "store").write_text("a file")
    result = zslbench(tmp_path, *comparing("marks"))
    assert (result.returncode, "Cannot write to the result store" in result.stderr) == (2, True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_no_room_for_the_shared_features_is_named(tmp_path):
    write_plugin(tmp_path)
    result = zslbench(
        tmp_path,
        *comparing("eszsl"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert result.returncode == 2 and "TMPDIR" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_is_named_and_spoils_no_record(command, tmp_path, monkeypatch, code):
    command(*comparing("eszsl"))
    store, before = Store(tmp_path / "store"), sorted(tmp_path.glob("store/*/*"))
    (record,) = store.records()

    def refuse(descriptor):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(InputError, match=os.strerror(code)):
        store.put_record(record.model_copy(update={"accuracy": 1.0}), {})
    assert store.records() == [record] and sorted(tmp_path.glob("store/*/*")) == before


@pytest.mark.slow
def test_text_that_is_not_valid_unicode_is_stored_and_shown(tmp_path):
    write_plugin(
        tmp_path,
        raises="raise OSError(os.fsdecode(b'caf\\xe9'))",
        declines="raise NotApplicable('caf\\udce9')",
        mute="raise type('Mute', (Exception,), {'__str__': lambda self: 1 / 0})()",
        notes="scorer = least_squares(task); scorer.diagnostics = {'\\udce9': ['\\udce9']}; return scorer",
    )
    result = zslbench(tmp_path, *comparing("raises", "declines", "mute", "notes"))
    assert statuses(result) == {"raises": "failed", "declines": "n/a", "mute": "failed", "notes": "ok"}
    reasons = {record.method: record.reason for record in Store(tmp_path / "store").records()}
    assert reasons["declines"] == "caf\\udce9" and reasons["raises"].startswith("OSError: caf\\udce9")


@pytest.mark.slow
def test_nothing_that_a_plugin_prints_reaches_the_results(tmp_path):
    path = write_plugin(tmp_path, mine="")
    noise = "import os, sys\nos.system('echo a child')\nprint('past the redirect', file=sys.__stdout__)\n"
    path.write_text(
        noise + path.read_text().replace("def small(request):", "def small(request):\n    print(1)")
    )
    result = zslbench(tmp_path, *comparing("mine"))
    assert statuses(result) == {"mine": "ok"} and "a child" in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")  # noqa: PTH110
@pytest.mark.parametrize(
    "arguments", [comparing("eszsl"), [*comparing("eszsl"), "--format", "table"], ["list"]]
)
def test_a_full_standard_output_is_one_message(tmp_path, arguments):
    write_plugin(tmp_path)
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = subprocess.run(
            [*COMMAND, *arguments], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert result.returncode == 2 and "Traceback" not in result.stderr and "Exception" not in result.stderr
    assert result.stderr.count("Cannot write to standard output: No space left on device") == 1


def test_the_wait_for_workers_can_always_be_interrupted(monkeypatch):
    timeouts, wait = [], scheduler.wait
    monkeypatch.setattr(
        scheduler,
        "wait",
        lambda futures, **options: timeouts.append(options.get("timeout")) or wait(futures, **options),
    )
    compare("eszsl", toy_dataset(), jobs=1, trials=1, progress=False)
    assert timeouts and None not in timeouts
