"""Saving a model, loading it, and classifying new samples with it."""

import json
import logging
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import zslbench
from tests.commands import write_plugin
from tests.commands import zslbench as in_a_new_process
from tests.toys import toy_dataset, without_last_class
from zslbench.api import ClassVectors, InputError, Learner, Method
from zslbench.catalog.catalog import Catalog

DATA = toy_dataset(classes=12, unseen=4, width=10)
UNSEEN, ROWS = DATA.class_names[8:], DATA.features[DATA.labels >= 8]
VECTORS = DATA.table("attributes").values
PLUGINS = Catalog.load().discovery.plugins
SAVED = Path(__file__).parents[1] / "records/saved/model-1"


def fitted(entry, dataset=DATA, **options):
    return zslbench.fit(entry, dataset, **{"unseen": UNSEEN, "trials": 1, "folds": 1} | options)


def reloaded(model, tmp_path, **options):
    model.save(tmp_path / "model", **options)
    return zslbench.load_model(tmp_path / "model")


def forbid_fits(monkeypatch):
    monkeypatch.setattr(Learner, "_epochs", lambda *_: pytest.fail("it was fitted again"))


def assert_same(first, second):
    assert first.classes == second.classes and first.params == second.params
    np.testing.assert_allclose(first.scores(ROWS), second.scores(ROWS), rtol=1e-4, atol=1e-4)
    if first._training.calibration:
        np.testing.assert_allclose(first.predict_proba(ROWS), second.predict_proba(ROWS), atol=1e-2)


def arrays_in(path):
    with zipfile.ZipFile(path) as archive:
        return [np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")]


def per_row_arrays(path, rows):
    return [array.shape for array in arrays_in(path) if array.ndim > 1 and rows in array.shape]


def brief(name):
    factory, short = PLUGINS["method"][name].factory, {"max_steps": 3, "examples": 4}
    return f"{name}({','.join(f'{key}={value}' for key, value in short.items() if hasattr(factory, key))})"


EVERY = [*map(brief, PLUGINS["method"]), *(f"latem+{name}" for name in PLUGINS["postprocessor"])]
REFUSED = ["logistic()", "tip-adapter()", "latem+examples", "latem+template"]
ENTRIES = [entry for entry in EVERY if entry not in REFUSED]


@pytest.mark.parametrize("entry", REFUSED)
def test_fit_refuses_what_needs_examples_or_texts(entry):
    with pytest.raises(InputError, match=r"takes --examples|as `compare` has with --aux text"):
        fitted(entry)


@pytest.mark.slow
@pytest.mark.parametrize("entry", [*ENTRIES, "stzsl+ias", "ale-paper", "dap-paper+ias-soft+refine"])
def test_every_built_in_loads_with_its_scores_and_without_a_fit(entry, tmp_path, monkeypatch):
    joint = replace(DATA, tables={"attributes": ClassVectors(VECTORS, joint=True)})
    model = fitted(entry, joint, unlabelled=ROWS)
    forbid_fits(monkeypatch)
    assert_same(reloaded(model, tmp_path, training_rows=False), model)
    assert not per_row_arrays(tmp_path / "model", 120)
    assert np.allclose(model.predict_proba(ROWS).sum(axis=1), 1)


@pytest.mark.parametrize("options", [{"generalised": True}, {"aux": "similarity:attributes"}])
def test_a_generalised_model_and_one_of_a_graph_are_kept_whole(options, tmp_path):
    model = fitted("conse", **options)
    assert_same(reloaded(reloaded(model, tmp_path), tmp_path), model)


class Network(torch.nn.Module):
    def __init__(self, width, attributes):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.BatchNorm1d(width), torch.nn.Dropout(), torch.nn.Linear(width, attributes)
        )
        self.activation = torch.nn.functional.relu

    def forward(self, rows):
        return self.activation(self.layers(rows))


class Usual(Method):
    def fit(self, task, rng):
        network = Network(task.features.shape[1], len(task.seen.columns))

        @torch.no_grad()
        def score(features, classes):
            return (
                network.eval()(torch.tensor(features, device=task.device))
                @ torch.tensor(classes.vectors).float().T
            )

        return score


@pytest.mark.parametrize("method", [Usual, make_pipeline(StandardScaler(), Ridge(3))])
def test_a_users_network_or_pipeline_is_stored_as_data(method, tmp_path, monkeypatch):
    model = fitted(method)
    forbid_fits(monkeypatch)
    assert_same(reloaded(model, tmp_path), model)


def test_what_is_no_plain_data_is_fitted_again_from_its_rows(tmp_path, caplog):
    model = fitted(RandomForestRegressor(3))
    assert_same(reloaded(model, tmp_path), model)
    assert "loading will fit it again" in caplog.text
    with pytest.raises(InputError, match="only be saved with its training rows"):
        model.save(tmp_path / "other", training_rows=False)


def test_without_its_rows_a_file_holds_none_even_if_the_scorer_kept_the_task(tmp_path):
    reloaded(fitted(Usual), tmp_path, training_rows=False)
    assert DATA.features[3].tobytes() not in (tmp_path / "model").read_bytes()
    reloaded(fitted(Usual), tmp_path)
    assert (tmp_path / "model").read_bytes().count(DATA.features[3].tobytes()) == 1


def test_a_plugin_may_move_and_an_edit_that_changes_the_scores_is_told(tmp_path, caplog):
    (tmp_path / "old").mkdir()
    model = fitted("moving", plugins=write_plugin(tmp_path / "old", moving=""))
    model.save(tmp_path / "model")
    plugin = Path(shutil.move(tmp_path / "old/plugin.py", tmp_path))
    with caplog.at_level(logging.WARNING):
        assert_same(zslbench.load_model(tmp_path / "model", plugins=plugin), model)
    assert caplog.text == ""
    plugin.write_text(plugin.read_text().replace("classes: features @", "classes: -features @"))
    zslbench.load_model(tmp_path / "model", plugins=plugin)
    assert "gives other scores than it did" in caplog.text


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(header := json.loads(members["model.json"]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(header)}).items():
            archive.writestr(name, content)
    return path


def test_faulty_files_are_named(tmp_path):
    def load(change):
        fitted("eszsl").save(tmp_path / "model")
        return zslbench.load_model(rewritten(tmp_path / "model", change))

    for change, message in [
        (lambda header: header.update(format_version=3), "newer format"),
        (lambda header: header.pop("parts"), "not a whole model"),
        (lambda header: header["arrays"].update(labels="gone"), "damaged"),
        (lambda header: header["parts"][0].update(name="gone", qualname="Gone"), "needs the plugin gone"),
    ]:
        with pytest.raises(InputError, match=message):
            load(change)
    (tmp_path / "model").write_bytes((tmp_path / "model").read_bytes()[:-200])
    with pytest.raises(InputError, match="not a whole model"):
        zslbench.load_model(tmp_path / "model")


@pytest.mark.parametrize("name", ["gfzsl", "sae+ias-soft"])
def test_models_of_format_1_still_predict(name):
    model = zslbench.load_model(SAVED / f"{name}.model")
    assert np.mean(model.predict(ROWS) == np.repeat(UNSEEN, 15)) > 0.7


@pytest.mark.parametrize("entry", ["dap", "prototype", "stzsl", "sae+random(keep=0.8)"])
def test_a_class_added_to_a_saved_model_scores_as_if_it_had_been_there(entry, tmp_path):
    without = without_last_class(DATA)
    model = reloaded(fitted(entry, without, unseen=UNSEEN[:3]), tmp_path)
    added = reloaded(model.with_classes({UNSEEN[3]: VECTORS[11]}), tmp_path)
    assert_same(
        added, fitted(entry, without, unseen=UNSEEN[:3], add={UNSEEN[3]: ",".join(map(str, VECTORS[11]))})
    )
    assert len(model.classes) == 3 and np.mean(added.predict(ROWS[45:]) == UNSEEN[3]) > 0.5
    if entry == "prototype":
        assert_same(added, fitted(entry))


def test_attributes_may_be_named_and_bad_descriptions_are_refused():
    model, row = fitted("sae"), np.r_[VECTORS.max(), 0, 0.5, np.zeros(7)]
    assert_same(model.with_classes({"a": "#1, #3=0.5"}), model.with_classes({"a": row}))
    for wrong, message in [
        ({UNSEEN[0]: row}, "taken"),
        ({"a": "a striped horse"}, "knows classes by attributes"),
        ({"a": row[1:]}, "each of 10"),
        ({"a": "#1=much"}, "must be numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            model.with_classes(wrong)


def test_fit_writes_over_no_other_file_and_predict_names_what_it_cannot_take(command):
    fit = [
        "fit",
        "--plugin",
        "plugin.py",
        "--dataset",
        "small",
        "--method",
        "sae",
        "--unseen",
        "a",
        "--unseen",
        "b",
    ]
    assert command(*fit, "plugin.py")[0] == 2 and command(*fit, "m")[0] == command(*fit, "m")[0] == 0
    np.save("narrow.npy", np.ones((2, 5)))
    for typed, message in [
        ("narrow.npy", "rows of 12"),
        ("gone.npy", "does not exist"),
        ("hello", "feature files only"),
    ]:
        assert message in command("predict", "m", typed)[2]


@pytest.mark.slow
def test_an_unseeded_torch_method_from_its_first_line_to_a_prediction_in_a_new_process(command, tmp_path):
    assert command("new", "method", "net", "--torch")[0] == command("check", "net.py")[0] == 0
    source = Path("net.py").read_text()
    assert "seed" not in source and "loguniform(" in source and "yield" in source
    Path("net.py").write_text(source.replace("Count = 30", "Count = 6"))
    place = ["--plugin", "plugin.py", "--plugin", "net.py"]
    budget = [*place, "--dataset", "small", "--trials", 6, "--folds", 1]
    compare = ["compare", *budget, "--seeds", 3, "--method", "net"]

    runs = json.loads(command(*compare, "--format", "json")[1])
    assert (
        len({run["parts"][0]["tuning"]["trials"][n]["settings"]["rate"] for run in runs for n in range(6)})
        > 2
    )
    assert 1 <= runs[0]["params"]["chosen_epoch"] <= 6
    assert len({run["generalised"]["ausuc"] for run in runs}) == 3
    ablation = command(
        *compare, "--method", "net(keep=1,epochs=2)", "--table", "ablation", "--format", "markdown"
    )[1]
    assert "Ablation of net" in ablation and ablation.count("±") >= 4
    table = command(*compare, "--method", "sae", "--table", "paper", "--format", "latex")[1]
    assert table.index(r"\cite{kodirov") < table.index("Ours") < table.index("\nnet &")
    assert command("verify", f"leaderboard/results/small/{runs[2]['key']}.json", *place)[1].startswith(
        "Reproduces"
    )

    assert (
        command("fit", "net.model", *budget, "--method", "net", *(f"--unseen={name}" for name in "mnop"))[0]
        == 0
    )
    rows = zslbench.load_dataset("small", plugins="plugin.py").features[120:]
    np.save("new.npy", rows)
    scores = zslbench.load_model("net.model", plugins="net.py").scores(rows)
    done = in_a_new_process(
        tmp_path, "predict", "net.model", "new.npy", "--plugin", "net.py", "--format", "json"
    )
    printed = [sample["classes"][0] for sample in json.loads(done.stdout)]
    assert [each["class"] for each in printed] == scores.idxmax(axis=1).tolist() and done.stderr == ""
    assert [each["score"] for each in printed] == pytest.approx(scores.max(axis=1).tolist(), abs=1e-5)
