"""The release's models open without a fit, and give the scores that they gave then.

They were saved without their training rows, so no refit can stand in for a scorer that no longer loads.
The release could save every built-in so. If a name in them must change, add it to `names.RENAMED`.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

import zslbench
from zslbench.api import InputError, Learner
from zslbench.model.names import RENAMED, Names

SAVED = Path(__file__).parent / "saved/model-1-no-rows"
SCORES = dict(np.load(SAVED / "scores.npz"))


def assert_scores_as_then(model, name):
    then, rows = SCORES[name], SCORES["rows of 40" if name.endswith("_wide") else "rows of 7"]
    np.testing.assert_allclose(model.scores(rows), then, rtol=1e-3, atol=1e-3 * np.ptp(then))


@pytest.fixture(autouse=True)
def no_fits(monkeypatch):
    monkeypatch.setattr(Learner, "_epochs", lambda *_: pytest.fail("it was fitted again"))


@pytest.mark.parametrize("name", [name for name in SCORES if not name.startswith("rows of")])
def test_a_released_model_gives_its_scores(name):
    plugins = SAVED / "plugin.py" if "own-" in name else None
    try:
        model = zslbench.load_model(SAVED / f"{name}.model", plugins=plugins)
    except InputError as error:
        pytest.fail(f"{error} If you renamed or moved it, add it to RENAMED in zslbench/model/names.py.")
    assert_scores_as_then(model, name)


@pytest.mark.parametrize("name", ["own-torch", "sae+own-centred"])
def test_it_opens_after_its_plugin_was_moved_and_edited(name, tmp_path):
    text = (SAVED / "plugin.py").read_text()
    assert "mapped" in text
    (tmp_path / "edited.py").write_text(text.replace("mapped", "embedded") + "\nADDED = 1\n")
    assert_scores_as_then(zslbench.load_model(SAVED / f"{name}.model", plugins=tmp_path / "edited.py"), name)


def test_a_renamed_class_opens_once_the_table_has_it(monkeypatch):
    module = "zslbench_plugins.numerics.autoencoder"
    zslbench.load_model(SAVED / "sae.model")
    scorer = sys.modules[module].AutoencoderScorer
    monkeypatch.delattr(sys.modules[module], "AutoencoderScorer")
    monkeypatch.setattr(sys.modules[module], "Decoder", scorer, raising=False)
    with pytest.raises(InputError, match="AutoencoderScorer"):
        zslbench.load_model(SAVED / "sae.model")
    monkeypatch.setitem(RENAMED, f"{module}:AutoencoderScorer", f"{module}:Decoder")
    assert_scores_as_then(zslbench.load_model(SAVED / "sae.model"), "sae")


def test_a_renamed_module_or_class_takes_along_what_is_inside_it(monkeypatch):
    for old, new in {"a.b": "c", "a.b:Gone": "d:New"}.items():
        monkeypatch.setitem(RENAMED, old, new)
    today = Names(frozenset()).today
    assert today("a.b", "Kept") == ("c", "Kept") and today("a.b.sub", "f") == ("c.sub", "f")
    assert today("a.b", "Gone.fit.<locals>.score") == ("d", "New.fit.<locals>.score")
    assert today("a.b", "Goner") == ("c", "Goner") and today("a.bc", "Gone") == ("a.bc", "Gone")
