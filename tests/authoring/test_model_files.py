"""What a model file holds, what it may name, and what a damaged one gives."""

import ast
import importlib
import pkgutil
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import zslbench
import zslbench_plugins
from tests.authoring.test_models import (
    DATA,
    ROWS,
    VECTORS,
    arrays_in,
    assert_same,
    fitted,
    forbid_fits,
    per_row_arrays,
    reloaded,
    rewritten,
)
from tests.toys import toy_dataset
from zslbench.api import ClassVectors, Dataset, InputError, Method, unit_rows
from zslbench.model import names
from zslbench.model.file import check_replaceable, read
from zslbench.model.state import Reader, Writer

RELEASED = Path(__file__).parents[1] / "records/saved/model-1-no-rows"
FIT = ["--plugin", "plugin.py", "--dataset", "small", "--unseen", "a", "--unseen", "b", "--trials", 1]


def released(name, tmp_path, change):
    (tmp_path / "model").write_bytes((RELEASED / f"{name}.model").read_bytes())
    return rewritten(tmp_path / "model", change)


class Keeping(Method):
    def kept(self, rows):
        return rows

    def fit(self, task, rng):
        kept, weights = self.kept(task.features), np.linalg.pinv(task.seen.vectors) @ task.class_means()
        return lambda features, classes: features @ (classes.vectors @ weights).T + kept.mean()


class KeepingSome(Keeping):
    def kept(self, rows):
        return unit_rows(rows[[50, 3]]).astype(float).T


class KeepingProjected(Keeping):
    def kept(self, rows):
        return rows[:, :3] * 2 + 1


@pytest.mark.parametrize("method", [Keeping, KeepingSome, KNeighborsRegressor(algorithm="brute"), SVR()])
@pytest.mark.parametrize("preprocess", ["none", "whiten"])
def test_a_scorer_that_holds_rows_is_not_saved_without_them(method, preprocess, tmp_path):
    with pytest.raises(InputError, match=r"holds \d+ of the training rows"):
        fitted(method, preprocess=preprocess).save(tmp_path / "model", training_rows=False)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("entry", "warning"),
    [(KeepingProjected, "may be made of the 120 training rows"), ("sae+zlap", "unlabelled"), ("sae", "")],
)
def test_what_else_a_scorer_gives_away_is_told(entry, warning, tmp_path, caplog):
    model = fitted(entry, unlabelled=ROWS)
    caplog.clear()
    model.save(tmp_path / "model", training_rows=False)
    assert warning in caplog.text and len(caplog.records) == bool(warning)


@pytest.mark.parametrize("entry", ["prototype", "cosine", "residual"])
def test_a_sample_that_equals_its_class_vector_does_not_stop_saving_without_rows(entry, tmp_path):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(10), 6)
    vectors = unit_rows(rng.normal(size=(10, 12))).astype(np.float32)
    features = vectors[labels] + rng.normal(size=(60, 12)) / 4
    features[0] = vectors[0]
    joint = {"attributes": ClassVectors(vectors, joint=True)}
    data = Dataset("joint", features, labels, list("abcdefghij"), joint)
    model = zslbench.fit(entry, data, unseen=["i", "j"], generalised=True, trials=1, folds=1)
    model.save(tmp_path / "model", training_rows=False)
    assert list(zslbench.load_model(tmp_path / "model").predict(features)) == list(model.predict(features))


def test_a_class_of_one_row_is_no_probe_and_is_told(tmp_path, caplog):
    data = replace(DATA, features=DATA.features[::15], labels=DATA.labels[::15], splits=())
    fitted(Ridge(), data).save(tmp_path / "model", training_rows=False)
    assert data.features[0].tobytes() not in (tmp_path / "model").read_bytes()
    assert "8 training rows equal their class's" in caplog.text


def test_the_whitening_of_few_wide_rows_keeps_none_of_their_residuals(tmp_path):
    data = toy_dataset(classes=12, unseen=4, width=100, per_class=3)
    model = fitted("prototype", data, preprocess="whiten")
    loaded = reloaded(model, tmp_path, training_rows=False)
    np.testing.assert_allclose(loaded.scores(data.features), model.scores(data.features), atol=1e-4)
    rows = unit_rows(data.features[:24]).reshape(8, 3, -1)
    residuals = unit_rows((rows - rows.mean(axis=1, keepdims=True)).reshape(24, -1))
    stored = np.vstack([array for array in arrays_in(tmp_path / "model") if array.shape[1:] == (100,)])
    assert np.abs(unit_rows(stored) @ residuals.T).max() < 0.99


def test_a_generalised_generator_keeps_its_classifier_and_says_what_it_lost(tmp_path, caplog):
    model = fitted("fclswgan(max_steps=3,examples=4)", generalised=True)
    loaded = reloaded(model, tmp_path, training_rows=False)
    assert_same(loaded, model)
    assert not per_row_arrays(tmp_path / "model", 120) and "can take no new class" in caplog.text
    with pytest.raises(InputError, match="saved without them"):
        loaded.with_classes({"new": VECTORS[0] / 2 + VECTORS[1]}).scores(ROWS)


def test_a_generator_of_unseen_classes_takes_a_new_one_without_its_rows(tmp_path):
    model, new = fitted("fclswgan(max_steps=3,examples=4)"), {"new": VECTORS[0] / 2 + VECTORS[1]}
    assert_same(reloaded(model, tmp_path, training_rows=False).with_classes(new), model.with_classes(new))


def test_a_released_network_loses_its_rows_when_it_is_saved_again(tmp_path):
    zslbench.load_model(RELEASED / "cmt.model").save(tmp_path / "model", training_rows=False)
    assert per_row_arrays(RELEASED / "cmt.model", 40) and not per_row_arrays(tmp_path / "model", 40)


def test_fit_says_when_the_file_holds_rows_and_keeps_its_mode(command):
    assert "It holds the 140 training rows" in command("fit", "m", "--method", "sae", *FIT)[1]
    Path("m").chmod(0o600)
    status, printed, _ = command("fit", "m", "--method", "sae", "--no-rows", *FIT)
    assert status == 0 and "holds" not in printed and Path("m").stat().st_mode & 0o777 == 0o600


def function(module, name):
    return ["function", module, name, 0, [], None, None, None, None]


NEVER = [
    function("textwrap", "dedent"),
    function("zslbench.api.decoding", "read_text"),
    function("zslbench.api.regressor", "regressor"),
    function("zslbench_plugins.postprocessors.ias.studies", "zslbench_studies"),
    function("zslbench_plugins.encoders.texts", "text_encoder"),
    ["class", "zslbench.api.dataset", "Dataset"],
    ["class", "zslbench_plugins.numerics.lazy", "_LazyModule"],
    ["class", "sklearn.datasets._openml", "OpenMLError"],
    ["class", "sklearn.metrics._plot.roc_curve", "RocCurveDisplay"],
    ["class", "sklearn.preprocessing._label", "LabelEncoder"],
    ["module", "numpy"],
    ["ufunc", "sum"],
]


@pytest.mark.parametrize("model", ["sae+ias", "caap", "cmt", "sklearn-ridge", "own-sparse"])
def test_a_file_can_name_only_what_its_entry_needs(model, tmp_path, monkeypatch):
    def plant(node, header):
        state = header["nodes"][header["nodes"][header["scorer"][0]][2][0]]
        state[state.index("transform") + 1] = [len(header["nodes"])]
        header["nodes"].append(node)

    load = partial(zslbench.load_model, plugins=RELEASED / "plugin.py")
    imported, real = [], importlib.import_module
    monkeypatch.setattr(
        importlib, "import_module", lambda name, *rest: imported.append(name) or real(name, *rest)
    )
    for node in NEVER:
        with pytest.raises(InputError, match=f"it holds .*{node[2] if len(node) > 2 else node[1]}"):
            load(released(model, tmp_path, partial(plant, node)))
    assert not {"textwrap", "sklearn.datasets._openml", "sklearn.metrics._plot.roc_curve"} & set(imported)


def test_a_built_in_can_name_no_estimator(tmp_path):
    def plant(header):
        header["nodes"][header["nodes"][header["scorer"][0]][1][0]] = ["class", Ridge.__module__, "Ridge"]

    with pytest.raises(InputError, match="may not name"):
        zslbench.load_model(released("sae", tmp_path, plant))


def test_a_stored_pipeline_writes_no_cache_when_it_is_fitted_again(tmp_path):
    def plant(header):
        header["scorer"] = None
        for node in header["nodes"]:
            if node[0] == "dict" and "memory" in node:
                node[node.index("memory") + 1] = str(tmp_path / "cache")

    (model := fitted(make_pipeline(StandardScaler(), Ridge()))).save(tmp_path / "model")
    assert_same(zslbench.load_model(rewritten(tmp_path / "model", plant)), model)
    assert not (tmp_path / "cache").exists()


class Layered(Method):
    def fit(self, task, rng):
        layers = torch.nn.ModuleDict({"input": torch.nn.Linear(task.width, len(task.seen.columns))})
        ending = partial(torch.nn.Softmax, dim=1)
        return lambda features, classes: (
            ending()(layers["input"](torch.tensor(features))) @ torch.tensor(classes.vectors).float().T
        )


def test_a_users_code_may_hold_constructors_and_use_any_key(tmp_path):
    assert_same(reloaded(model := fitted(Layered), tmp_path, training_rows=False), model)


def test_no_built_in_that_a_file_may_name_uses_files_but_the_one_in_the_docs():
    modules = {each.name for each in pkgutil.walk_packages(zslbench_plugins.__path__, "zslbench_plugins.")}
    allowed, using = names.Names(names.of_built_ins(modules)), set()
    words = {
        "open",
        "Path",
        "read_text",
        "load",
        "save",
        "savefig",
        "to_csv",
        "import_module",
        "text_encoder",
    }
    for module in modules:
        try:
            tree = ast.parse(Path(allowed.home(module, "any", True)[0].__file__).read_text())
        except names.NotData:
            continue
        if words & {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree)}:
            using.add(module.rpartition(".")[2])
    assert using == {"words"}


@pytest.mark.parametrize("name", ["cmt", "cadavae", "zla", "own-torch"])
def test_a_model_from_a_gpu_gives_its_scores_on_a_cpu(name, tmp_path, monkeypatch):
    def as_on_a_gpu(header):
        assert any("cpu" in node for node in header["nodes"])
        header["nodes"] = [["cuda:0" if each == "cpu" else each for each in node] for node in header["nodes"]]

    forbid_fits(monkeypatch)
    load, rows = partial(zslbench.load_model, plugins=RELEASED / "plugin.py"), ROWS[:, :7]
    moved = load(released(name, tmp_path, as_on_a_gpu))
    np.testing.assert_allclose(moved.scores(rows), load(RELEASED / f"{name}.model").scores(rows), atol=1e-6)


def test_a_class_or_a_key_called_cuda_is_no_device():
    writer = Writer(lambda array: "")
    root = writer.write({"cuda": "cuda", "names": ("cuda", "java")})
    reader = Reader(writer.nodes, None, names.Names(frozenset()), "cpu", frozenset({"cuda", "java"}))
    assert reader.whole(root) == {"cuda": "cpu", "names": ("cuda", "java")}


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header["class_names"].pop(),
        lambda header: header.update(generalised=True),
        lambda header: header["arrays"].pop("probes"),
        lambda header: header["arrays"].update(labels=header["arrays"]["probes"]),
        lambda header: header["columns"].pop(),
        lambda header: header.update(parts=[]),
        lambda header: header.update(nodes=[]),
        lambda header: header.update(scorer=None),
    ],
)
def test_a_header_that_does_not_fit_its_arrays_gets_one_message(change, tmp_path, caplog):
    with pytest.raises(InputError, match=str(tmp_path / "model")):
        zslbench.load_model(released("sae", tmp_path, change))
    assert not caplog.records


def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path):
    content, path = (RELEASED / "cosine.model").read_bytes(), tmp_path / "model"
    header, arrays = read(RELEASED / "cosine.model")
    directory, refused = zipfile.ZipFile(RELEASED / "cosine.model").start_dir, 0
    for at in [
        *range(0, directory, 23),
        *range(directory, directory + 60),
        *range(len(content) - 22, len(content)),
    ]:
        path.write_bytes(content[:at] + bytes([content[at] ^ 0x21]) + content[at + 1 :])
        try:
            check_replaceable(path)
            again, same = read(path)
            information = same(header.arrays["information"])
        except (InputError, KeyError):  # `load_model` reports a missing array
            refused += 1
            continue
        assert again == header
        assert np.array_equal(information, arrays(header.arrays["information"]))
    assert refused > 100


MINE = """
from zslbench.api import Method, hookimpl

class Mine(Method):
    def fit(self, task, rng):
        weights = task.seen.vectors.T @ task.class_means()
        def score(features, classes):
            assert len(features) != 1, "one row"
            return features @ (classes.vectors @ weights).T
        return score

@hookimpl
def zslbench_methods():
    return {"raising": Mine}
"""


def test_a_plugin_that_raises_gets_one_message(command, caplog):
    def failure(*words):
        status, _, told = command(*words, "--plugin", "mine.py")
        assert status and told.count("\n") == 1 and not caplog.records
        return told

    Path("mine.py").write_text(MINE)
    assert command("fit", "m", "--method", "raising", "--plugin", "mine.py", *FIT)[::2] == (0, "")
    np.save("row.npy", np.ones((1, 12)))
    assert "raising raised AssertionError: one row" in failure("predict", "m", "row.npy")
    Path("mine.py").write_text(MINE.replace("weights = task", "raise ValueError('no')  # task"))
    assert "raising raised ValueError: no" in failure("predict", "m", "row.npy")
    assert "raising raised ValueError: no" in failure("fit", "n", "--method", "raising", *FIT)
    Path("mine.py").write_text(MINE + "def (")
    rewritten(Path("m"), lambda header: header["parts"][0].update(qualname="NotYetImported"))
    assert "SyntaxError" in failure("predict", "m", "row.npy")
