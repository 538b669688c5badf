"""A key names everything that could change a result, and nothing else."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import zslbench_plugins
from tests.commands import (
    COMMAND,
    INSTRUCTION_SETS,
    WAITING,
    accuracies,
    comparing,
    wait_until,
    write_plugin,
    zslbench,
)
from tests.toys import toy_dataset
from zslbench import compare
from zslbench.api import InputError
from zslbench.records.store import Store

SIGNED = "scorer = least_squares(task); by = {}; return lambda rows, classes: by * scorer(rows, classes)"
PROJECTING = """
@hookimpl
def zslbench_auxiliaries():
    mixing = np.random.default_rng(0).normal(size=(300, 40))
    return {
        "projected": lambda request: ClassVectors(request.table("attributes").values @ mixing),
        "filed": lambda request: ClassVectors(np.load(HERE / "vectors.npy")),
        "declared": lambda request: request.identify_by(HERE / "vectors.npy")
        or ClassVectors(np.load(HERE / "vectors.npy") + np.random.uniform(size=(24, 1)) / 1e5),
    }
"""


def signed_plugin(folder, sign, head="", name="mine"):
    """A method that does well if `sign` comes to 1, and badly if it comes to -1."""
    folder.mkdir(exist_ok=True)
    path = write_plugin(folder, **{name: SIGNED.format(sign)})
    path.write_text(f"{head}\n{path.read_text()}")
    return path


def run(method, tmp_path, dataset=None, **options):
    (row,) = compare(
        method, dataset or toy_dataset(), out=tmp_path / "store", progress=False, **options
    ).itertuples()
    return row


@pytest.mark.slow
def test_keys_are_the_same_under_two_instruction_sets(tmp_path):
    path = write_plugin(tmp_path, mine="")
    grid = "class mine(Method):\n    space = {'a': np.logspace(-3, 3, 70)}\n    a: float = 1"
    text = path.read_text().replace("class mine(Method):", f"@dataclass(frozen=True)\n{grid}")
    path.write_text(text + PROJECTING)
    script = """
import numpy as np, zslbench
rng = np.random.default_rng(0)
data = zslbench.make_dataset(rng.random((96, 5)), np.arange(96) % 48, rng.random((48, 300)), unseen=range(9))
for aux in ["attributes", "attributes:unit", "similarity:attributes", "projected", "similarity:projected"]:
    print(zslbench.compare("mine", data, aux=aux, trials=1, plugins="plugin.py", progress=False).key[0])
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | instructions)
        for instructions in INSTRUCTION_SETS
    )
    assert first == second and len(set(first.split())) == 5


@pytest.mark.parametrize("aux", ["filed", "declared"])
def test_class_information_from_a_file_follows_the_file(tmp_path, aux):
    path = write_plugin(tmp_path)
    path.write_text(path.read_text() + PROJECTING)
    keys = []
    for seed in (0, 0, 1):
        np.save(tmp_path / "vectors.npy", np.random.default_rng(seed).random((24, 5)))
        keys.append(run("eszsl", tmp_path, aux=aux, trials=1, plugins=path).key)
    assert keys[0] == keys[1] != keys[2]


def test_embedded_text_is_known_by_its_texts_and_model(tmp_path, monkeypatch):
    class Model(torch.nn.Linear):
        tokenizer, prompts, default_prompt_name, _model_card_text = None, {}, None, None

        def __init__(self, *arguments, **options):
            super().__init__(1, 1)

        def encode(self, texts, **options):
            return np.eye(24, dtype=np.float32) + np.random.default_rng().random(24, np.float32) / 1e5

    monkeypatch.setitem(sys.modules, "sentence_transformers", type(sys)("sentence_transformers"))
    monkeypatch.setattr("sentence_transformers.SentenceTransformer", Model, raising=False)
    monkeypatch.setattr("zslbench_plugins.encoders.texts._has_a_tower", lambda name, revision: False)
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path))

    def key(revision, dataset=None):
        for name, text in {"refs/main": revision, f"snapshots/{revision}/config.json": "{}"}.items():
            (file := tmp_path / "models--some--model" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return run("eszsl", tmp_path, dataset, aux="text:some/model", trials=1).key

    described = toy_dataset()
    object.__setattr__(described, "descriptions", ["a thing"] * 24)
    assert key("a" * 40) == key("a" * 40)
    assert len({key("a" * 40), key("b" * 40), key("a" * 40, described)}) == 3


def test_shards_divide_the_plan_even_if_their_keys_differ():
    def shard(index, noise):
        runs = compare(
            ["eszsl", "sae"], toy_dataset(noise=noise), splits="folds6", trials=1, shard=f"{index}/2"
        )
        return [*zip(runs.method, runs.member, strict=True)]

    assert len({*shard(1, noise=0.3), *shard(2, noise=0.4)}) == 12


def test_comments_docstrings_layout_and_place_change_no_key(tmp_path):
    path = signed_plugin(tmp_path / "a", 1)
    before = run("mine", tmp_path, plugins=path).key
    text = path.read_text().replace("task):\n", "task):  # why\n\n    '''What.'''\n").replace("\n", "\r\n")
    (tmp_path / "other.py").write_text('"""A new docstring."""\n' + text.replace('"small"', "'small'"))
    assert run("mine", tmp_path, plugins=tmp_path / "other.py").key == before


@pytest.mark.parametrize(
    ("helper", "head", "sign"),
    [
        ("plugin/utils.py", "import utils", "utils.SIGN"),
        ("plugin/utils.py", "", "__import__('utils').SIGN"),
        ("plugin/src/model.py", "from src.model import SIGN", "SIGN"),
        (
            "src/model.py",
            "import sys; sys.path.insert(0, __file__[:-16] + 'src'); import model",
            "model.SIGN",
        ),
    ],
)
@pytest.mark.parametrize("jobs", [None, pytest.param(1, marks=pytest.mark.slow)])
def test_an_edited_helper_is_run_and_keyed_as_it_now_is(tmp_path, monkeypatch, helper, head, sign, jobs):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    path, rows = signed_plugin(tmp_path / "plugin", sign, head), []
    (tmp_path / helper).parent.mkdir(exist_ok=True)
    for text in ("SIGN = +1", "SIGN = -1", "SIGN = +1"):
        (tmp_path / helper).write_text(text)
        rows.append(run("mine", tmp_path, plugins=path, jobs=jobs))
    assert rows[0].accuracy > 50 > rows[1].accuracy and rows[0].key == rows[2].key != rows[1].key


@pytest.mark.parametrize("compared_before", [True, False])
@pytest.mark.parametrize("helper", ["SIGN = {}\nsign = lambda: SIGN", "def sign(): return {}"])
def test_a_class_whose_helper_was_edited_after_its_import_is_not_keyed(
    tmp_path, monkeypatch, caplog, compared_before, helper
):
    package = tmp_path / tmp_path.name
    signed_plugin(package, "sign()", "from .helper import sign")
    (package / "helper.py").write_text(helper.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module(f"{package.name}.plugin")
    assert not compared_before or run(module.mine, tmp_path).accuracy > 50
    (package / "helper.py").write_text(helper.format(-1))
    assert run(module.mine, tmp_path).accuracy > 50 and "helper.py was edited" in caplog.text
    importlib.reload(sys.modules[f"{package.name}.helper"])
    assert run(importlib.reload(module).mine, tmp_path).accuracy < 50


@pytest.mark.slow
def test_the_built_in_code_that_a_plugin_imports_is_in_its_key(tmp_path):
    copy = shutil.copytree(Path(zslbench_plugins.__file__).parent, tmp_path / "site/zslbench_plugins")
    signed_plugin(tmp_path, "getattr(avae, 'SIGN', 1)", "from zslbench_plugins.numerics import avae")
    environment = os.environ | {"PYTHONPATH": f"{copy.parent}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    before = accuracies(zslbench(tmp_path, *comparing("mine"), env=environment))
    with (copy / "numerics/avae.py").open("a") as file:
        file.write("SIGN = -1\n")
    assert before["mine"] > 50 > accuracies(zslbench(tmp_path, *comparing("mine"), env=environment))["mine"]


@pytest.mark.parametrize(
    "declaration", ["data_files = ['weights']", "data_files = property(lambda self: ['weights/sign.txt'])"]
)
def test_a_declared_file_is_in_the_key(tmp_path, declaration):
    path = signed_plugin(tmp_path, "int((HERE / 'weights/sign.txt').read_text())")
    path.write_text(path.read_text().replace("(Method):\n", f"(Method):\n    {declaration}\n"))
    with pytest.raises(InputError, match=r"Cannot read .*weights"):
        run("mine", tmp_path, plugins=path)
    (tmp_path / "weights").mkdir()
    rows = [
        (tmp_path / "weights/sign.txt").write_text(s) and run("mine", tmp_path, plugins=path)
        for s in ("+1", "-1")
    ]
    assert rows[0].accuracy > 50 > rows[1].accuracy


def test_a_run_whose_declared_file_changes_under_it_fails(tmp_path):
    path = write_plugin(tmp_path, mine="(HERE / 'weights').write_text('new')")
    path.write_text(path.read_text().replace("(Method):\n", "(Method):\n    data_files = ['weights']\n"))
    (tmp_path / "weights").write_text("old")
    row = run("mine", tmp_path, plugins=path)
    assert row.status == "failed" and "weights changed while the command ran" in row.reason


@pytest.mark.parametrize(
    ("helper", "head"),
    [
        ("utils.py", "from utils import SIGN, {name}_only"),
        ("src/model.py", "from src.model import SIGN"),
        ("src/model.py", "import sys; sys.path.append(__file__[:-9] + 'src'); from model import SIGN"),
    ],
)
def test_plugins_never_get_each_others_helpers(tmp_path, helper, head):
    paths = {}
    for name, sign in {"alice": 1, "bob": -1}.items():
        paths[name] = signed_plugin(tmp_path / name, "SIGN", head.format(name=name), name)
        paths[name].write_text(paths[name].read_text().replace('"small":', f'"{name}":'))
        (tmp_path / name / helper).parent.mkdir(exist_ok=True)
        (tmp_path / name / helper).write_text(f"SIGN = {name}_only = {sign}")
    with pytest.raises(InputError, match=rf"would get .*alice/{helper} in place of its own .*bob/{helper}"):
        run("bob", tmp_path, plugins=list(paths.values()))
    alice, bob = (run(name, tmp_path, plugins=path).accuracy for name, path in paths.items())
    assert alice > 50 > bob


@pytest.mark.slow
@pytest.mark.parametrize("head", ["import utils", ""])
def test_an_edit_while_a_command_runs_reaches_neither_its_worker_nor_a_restarted_one(tmp_path, head):
    signed = SIGNED.format("__import__('utils').SIGN")
    path = write_plugin(tmp_path, waits=WAITING, early=signed, crashes="os.abort()", late=signed)
    path.write_text(f"{head}\n{path.read_text()}")
    (tmp_path / "utils.py").write_text("SIGN = 1")
    arguments = comparing("waits", "early", "crashes", "late")
    process = subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, stdout=subprocess.PIPE, text=True)
    wait_until((tmp_path / "waiting").exists)
    (tmp_path / "utils.py").write_text("SIGN = -1")
    (tmp_path / "go").touch()
    during = {each["method"]: each["accuracy"] for each in json.loads(process.communicate(timeout=200)[0])}
    assert during["early"] == during["late"] > 50 > accuracies(zslbench(tmp_path, *comparing("late")))["late"]


def test_compare_says_what_it_reused_and_rerun_repeats_it(command, tmp_path):
    write_plugin(tmp_path, mine="with open(HERE / 'fits', 'a') as log: log.write('.')")
    command(*comparing("mine"))
    assert "Reused 1 of 2 runs" in command(*comparing("mine", "sae"))[2]
    (tmp_path / "fits").write_text("")
    assert "Reused" not in command(*comparing("mine"), "--rerun")[2]
    assert (tmp_path / "fits").read_text() == "...." and len(Store(tmp_path / "store").records()) == 2


@pytest.mark.parametrize("origin", [None, '{"url": "file:///lab-1-py3-none-any.whl", "archive_info": {}}'])
def test_own_code_is_not_taken_for_a_library(tmp_path, origin):
    """Beside someone else's distribution, or installed from a wheel of one's own."""
    path, info = signed_plugin(tmp_path, "lab.SIGN", "import lab"), tmp_path / "some-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: some")
    (info / "RECORD").write_text("lab.py,," if origin else "other.py,,")
    (info / "direct_url.json").write_text(origin or "")
    rows = [
        (tmp_path / "lab.py").write_text(f"SIGN = {s}") and run("mine", tmp_path, plugins=path)
        for s in (1, -1)
    ]
    assert rows[0].accuracy > 50 > rows[1].accuracy


@pytest.mark.slow
def test_a_helper_behind_a_path_that_fit_adds_is_never_stale(tmp_path):
    write_plugin(
        tmp_path,
        mine="import sys; sys.path.append(str(HERE / 'src')); import model; " + SIGNED.format("model.SIGN"),
    )
    (tmp_path / "src").mkdir()
    results = []
    for sign in (1, -1):
        (tmp_path / "src/model.py").write_text(f"SIGN = {sign}")
        results.append(zslbench(tmp_path, *comparing("mine")))
    assert accuracies(results[0])["mine"] > 50 > accuracies(results[1])["mine"]
    assert "changes sys.path inside a function" in results[1].stderr


def test_weights_that_an_earlier_import_read_are_not_keyed_as_the_new_ones(tmp_path, monkeypatch):
    package = tmp_path / "weighted"
    path = signed_plugin(package, "SIGN", "SIGN = int(open(__file__[:-9] + 'sign').read())")
    path.write_text(path.read_text().replace("(Method):\n", "(Method):\n    data_files = ['sign']\n"))
    (package / "sign").write_text("1")
    monkeypatch.syspath_prepend(tmp_path)
    mine = importlib.import_module("weighted.plugin").mine
    (package / "sign").write_text("-1")
    assert run(mine, tmp_path).accuracy > 50
    assert [record.parts[0].source for record in Store(tmp_path / "store").records()] == [None]


@pytest.mark.slow
def test_a_scripts_arguments_that_its_class_reads_are_in_the_key(tmp_path):
    head = "import argparse, sys\nargs = argparse.Namespace(sign=int(sys.argv[1]), note=sys.argv[2])"
    path = signed_plugin(tmp_path, "args.sign", head)
    ending = (
        "import zslbench\nr = zslbench.compare(mine, small(None), out='s'); print(r.accuracy[0], r.key[0])"
    )
    path.write_text(f"{path.read_text()}\n{ending}")
    good, same, bad = (
        subprocess.check_output([sys.executable, path, *words], cwd=tmp_path).split()
        for words in (["1", "a"], ["1", "b"], ["-1", "a"])
    )
    assert good == same and float(good[0]) > 50 > float(bad[0])
