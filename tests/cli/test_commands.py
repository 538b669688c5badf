import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import comparing, statuses, write_plugin, zslbench
from zslbench.catalog.catalog import Catalog
from zslbench.catalog.manual import methods_page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare --method ezsl", "Did you mean eszsl"),
        ("compare --method transclip", "is a wrapper"),
        ("compare --method sae(lamb=1)", "Did you mean lam"),
        ("compare --dataset digit", "Did you mean digits"),
        ("compare --dataset ./no/where", "not a folder"),
        ("compare --dataset CUB --data .", "zslbench data fetch"),
        ("compare --split PZ", "Unknown split"),
        ("compare --aux atributes", "Did you mean attributes"),
        ("compare --suite defualt", "Did you mean default"),
        ("compare --plugin absent.py", "does not exist"),
        ("compare --registry absent.yaml", "absent.yaml"),
        ("compare --format xml", "Unknown format"),
        ("compare --device gpu", "Unknown device"),
        ("compare --seeds 0", "seeds must be"),
        ("compare --jobs 0", "jobs must be"),
        ("compare --timeout -1", "timeout must be"),
        ("compare --shard 5/4", "I/N"),
        ("analyze sweep --method sae", "--setting"),
        ("analyze swep", "Did you mean sweep"),
        ("new method sae", "already a method"),
        ("new method plugin", "already exists"),
        ("new method ../up", "starts with a letter"),
        ("verify plugin.py", "not a whole record"),
        ("merge nowhere", "no result records"),
    ],
)
def test_bad_input_gets_one_message_and_exit_code_2(command, arguments, message):
    code, output, errors = command(*arguments.split())
    assert (code, output) == (2, "") and message in errors and errors.count("Error") == 1


def test_json_follows_the_contract(command):
    code, output, _ = command(
        *comparing("ESZSL( gamma=10 )", "mine+random"), "--seeds", 2, "--split", "folds2"
    )
    runs = json.loads(output)
    assert code == 0 and len(runs) == 8
    assert {"dataset", "features", "split", "aux", "status", "accuracy", "seconds"} <= set(runs[0])
    assert (runs[0]["method"], runs[0]["params"]["gamma"], runs[1]["seed"]) == ("ESZSL( gamma=10 )", 10, 1)


def test_a_plugin_file_joins_the_default_comparison(command):
    output = command("compare", "--plugin", "plugin.py", "--dry-run")[1]
    assert "to do digits pixels attributes SS mine seed 0" in output and "33 runs: 0 done" in output


def test_choices_select_within_a_suite(command):
    Path("own.yaml").write_text(
        "suites: {mixed: {seeds: 2, runs: [{datasets: small, methods: [sae, mine]}, "
        "{datasets: digits, splits: PS, methods: sae, seeds: 1}]}}"
    )
    suite = ["compare", "--plugin", "plugin.py", "--registry", "own.yaml", "--suite", "mixed", "--dry-run"]
    narrowed = [[], ["--dataset", "digits"], ["--method", "mine"], ["--method", "dap"], ["--seeds", 1]]
    assert [command(*suite, *more)[1].splitlines()[-1].split()[0] for more in narrowed] == [
        "5",
        "1",
        "2",
        "3",
        "3",
    ]


def test_verify_tells_a_true_record_from_an_altered_one(command):
    command(*comparing("eszsl"))
    (path,) = [file.with_suffix(".json") for file in Path().glob("store/*/*.npz")]
    assert command("verify", path, "--plugin", "plugin.py")[:2] == (
        0,
        "Reproduces: the same settings and figures.\n",
    )
    record = json.loads(path.read_text())
    path.write_text(json.dumps(record | {"accuracy": 1.0}))
    code, output, _ = command("verify", path, "--plugin", "plugin.py")
    assert code == 1 and "accuracy: 1.0, now" in output
    path.write_text(json.dumps(record | {"fingerprint": "other"}))
    assert command("verify", path, "--plugin", "plugin.py")[0] == 2


def test_a_sweep_varies_any_setting_is_labelled_and_makes_no_record(command):
    choices = ["--plugin", "plugin.py", "--dataset", "small", "--method", "mine+random", "--out", "store"]
    code, output, _ = command("analyze", "sweep", *choices, "--setting", "random.keep", "--values", "0.2, 1")
    (page,) = Path("analysis").glob("*/README.md")
    assert code == 0 and "uses test labels" in output and "uses test labels" in page.read_text()
    few, every = (float(line.split(",")[3]) for line in page.with_name("1.csv").read_text().splitlines()[1:])
    assert few < every and page.with_name("1.png").exists()
    assert all(".tuning" in file.name for file in Path().glob("store/*/*"))


@pytest.mark.parametrize(
    ("kind", "use"),
    [
        ("method", "--method own"),
        ("postprocessor", "--method sae+own"),
        ("auxiliary", "--aux own"),
        ("dataset", "--dataset own"),
    ],
)
def test_a_new_plugin_passes_its_checks_and_runs(command, kind, use):
    assert command("new", kind, "own")[0] == 0
    assert command("check", "own.py")[:2] == (0, f"ok     {kind} own\n")
    code, output, _ = command(
        "compare", "--plugin", "own.py", "--method", "eszsl", "--trials", 2, "--format", "json", *use.split()
    )
    assert code == 0 and min(run["accuracy"] for run in json.loads(output)) > 40


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["method", "postprocessor", "auxiliary", "dataset"])
def test_a_new_package_passes_its_own_test(command, kind):
    assert command("new", kind, "own-package", "--package")[0] == 0
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd="zslbench-own-package", capture_output=True
    )
    assert b"1 passed" in tested.stdout


def test_the_minimal_method_is_at_most_15_lines(command):
    command("new", "method", "own")
    assert len(Path("own.py").read_text().splitlines()) <= 15


def test_check_fails_with_advice(command):
    write_plugin(Path(), mine="return lambda rows, classes: rows")
    code, output, _ = command("check", "plugin.py")
    assert code == 1 and "FAILED method mine\n  shapes:" in output and "ok     dataset small" in output


def test_list_shows_fidelity_and_describes_a_method(command):
    assert any("sse" in line and "re-derivation" in line for line in command("list")[1].splitlines())
    assert "| `gamma` | 1000 | 0.01, 0.1, 1" in command("list", "eszsl")[1]


@pytest.mark.slow
def test_results_print_in_an_ascii_locale(tmp_path):
    write_plugin(tmp_path, mine="")
    arguments = [*comparing("mine", "eszsl"), "--seeds", 2, "--format", "markdown"]
    result = zslbench(tmp_path, *arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0 and "eszsl" in result.stdout


def test_the_methods_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "methods.md"
    assert page.read_text(encoding="utf-8") == methods_page(Catalog.load()) + "\n", "run `make docs`"


def test_help_and_a_stored_comparison_import_nothing_heavy(tmp_path):
    def imported(*arguments):
        script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import zslbench.__main__"
        done = subprocess.run(
            [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        return set(done.stdout.splitlines()[-1].split())

    write_plugin(tmp_path)
    assert statuses(zslbench(tmp_path, *comparing("eszsl"))) == {"eszsl": "ok"}
    assert "typer" in (modules := imported("--help")) and "numpy" not in modules
    assert "numpy" in (modules := imported(*comparing("eszsl")))
    assert not modules & {"torch", "sklearn", "pandas", "matplotlib", "joblib"}
    assert not modules & {"scipy.sparse", "scipy.special"}
