"""The plugins of docs/extending-data.md, each run by the command that the page gives for it."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.data.layouts import content, load_folder, write_folder

PAGE = (Path(__file__).parents[2] / "docs/extending-data.md").read_text("utf-8")
PLUGINS, COMMANDS, (REGISTRY,) = (
    re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL) for language in ("python", "sh", "yaml")
)
FETCH, EXTRACT, EXPORT, ANALYZE = (command.split()[1:] for command in COMMANDS)


@pytest.fixture
def run(command, tmp_path):
    (tmp_path / "mine.py").write_text("\n".join(PLUGINS))

    def printed(*arguments, code=0):
        status, output, errors = command(*arguments)
        assert status == code and "Traceback" not in errors, errors
        return " ".join((errors if code else output).split())

    return printed


def test_a_fetcher(run, tmp_path):
    source = write_folder(tmp_path / "drive/moths")
    assert run(*FETCH) == "Copied moths."
    assert content(load_folder(tmp_path / "data/moths")) == content(load_folder(source))
    assert "beetles does not exist" in run(*FETCH, "Beetles", code=2)
    assert "Did you mean beetles?" in run(*FETCH, "beatles", code=2)


def test_a_fetcher_is_called_once_for_all_its_names(run, tmp_path):
    (tmp_path / "echo.py").write_text(
        "from zslbench.api import hookimpl\n@hookimpl\ndef zslbench_fetchers():\n"
        "    return dict.fromkeys('abc', lambda request: print(*request.names, 'once'))\n"
    )
    assert run("data", "fetch", "c", "A", "--plugin", "echo.py") == "c a once"


def test_an_extractor(run, tmp_path):
    for label in ("aa", "b"):
        (tmp_path / "texts" / label).mkdir(parents=True)
        (tmp_path / "texts" / label / "1.txt").write_text(label)
    run(*EXTRACT)
    assert load_folder(tmp_path / "counted").features[:, :2].tolist() == [[2, 0], [0, 1]]
    (tmp_path / "texts/b/folder.txt").mkdir()
    assert "The extractor letters raised" in run(*EXTRACT, code=1)


def test_an_exporter(run, tmp_path):
    run(*EXPORT, "--split", "folds2", "--aux", "attributes:unit", "--name", "d")
    assert sorted(path.name for path in (tmp_path / "exported").iterdir()) == [
        "d-folds21.npz",
        "d-folds22.npz",
    ]
    with np.load(tmp_path / "exported/d-folds21.npz") as arrays:
        assert len(arrays["test"]) == 1700 and np.allclose(np.linalg.norm(arrays["a"], axis=1), 1)


def test_a_study_that_no_registry_mentions(run):
    assert "Margins" in run(*ANALYZE)


def test_a_registry_runs_a_study_by_its_name_or_its_function(run, tmp_path):
    others = "  imported: {run: 'mine:margins', methods: [sae]}\n  slip: {run: margin, methods: [sae]}\n"
    (tmp_path / "registry.yaml").write_text(REGISTRY + others)
    choices = ["--registry", "registry.yaml", "--split", "PS", "--trials", 1]
    assert "sae" in run("analyze", "linear-margins", *choices)
    assert "Margins" in run("analyze", "imported", *choices)
    assert "Did you mean margins?" in run("analyze", "slip", *choices, code=2)


def test_the_new_kinds_are_listed_and_checked_but_have_no_template(run):
    listed = run("list", "--plugin", "mine.py")
    for row in ("moths Our lab's", "letters Letter counts", "npz A NumPy archive", "margins The mean lead"):
        assert row in listed
    checked = "ok study margins ok fetcher moths ok fetcher beetles ok extractor letters ok exporter npz"
    assert run("check", "mine.py") == f"{checked} ok embedder spectra"
    assert "Unknown kind of plugin" in run("new", "study", "x", code=2)


def test_a_registry_may_name_the_built_in_dataset_modules(run, tmp_path):
    modules = [f"zslbench_plugins.datasets.{name}" for name in ("digits", "folder", "official", "*")]
    (tmp_path / "registry.yaml").write_text(f"plugins: {modules}")
    assert "digits" in run("list", "datasets", "--registry", "registry.yaml")
