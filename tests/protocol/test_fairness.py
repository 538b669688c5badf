"""Equal help, the two choices of settings, grids' edges, and imbalanced test rows."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pytest

import zslbench
from tests.commands import write_plugin
from tests.commands import zslbench as command
from tests.toys import toy_dataset, toy_problem
from zslbench.api import InputError, Needs, NonNegative, Positive, unit_rows
from zslbench.catalog.catalog import Catalog
from zslbench.engine import tuner
from zslbench.engine.cases import Choices
from zslbench.engine.plan import plan, protocol_of
from zslbench.protocol.metrics import SeenUnseenCurve
from zslbench.protocol.tuning import Validation
from zslbench.records.store import Store
from zslbench.report.formats import render
from zslbench.testing.probe import NearestMean


@pytest.fixture
def records(tmp_path):
    def run(methods, dataset=None, **options):
        keys = zslbench.compare(
            methods, dataset or toy_dataset(noise=1), out=tmp_path, progress=False, **options
        ).key
        return [Store(tmp_path).record(key) for key in keys]

    return run


@pytest.mark.parametrize("trials", [3, 4, pytest.param(50, marks=pytest.mark.slow)])
def test_no_entry_is_offered_a_choice_that_another_lacks(tmp_path, monkeypatch, trials):
    """Every method, a user's included, whatever validation says. Only the fits are left out."""
    rng, seen = np.random.default_rng(trials), []

    def judge(_, learners, folds, before_fit):
        seen.extend(learner.method for learner in learners)
        return [Validation([rng.random()], harmonic=rng.random(), penalty=0.0) for _ in learners]

    monkeypatch.setattr(tuner, "validate", judge)
    catalog = Catalog.load(plugins=[write_plugin(tmp_path, mine="")])
    protocol = protocol_of(Choices(trials=trials, preprocess="l2,center", attributes=["sqrt", "raw"]))
    by_their_types = {
        **dict.fromkeys(["dap", "iap", "farhadi", "rforest", "hex", "caap"], ({"l2", "center"}, {"binary"})),
        "cosine": ({"none"}, {"unit"}),
        "auto": ({"none"}, {"sqrt", "raw"}),  # its members whiten
        **dict.fromkeys(["residual", "gda", "tip-adapter"], ({"l2"}, {"unit"})),
    }
    for name in catalog.discovery.plugins["method"]:
        seen.clear()
        tuner.tune(catalog.entry(name), toy_problem(), protocol)
        tried = ({each.preprocess for each in seen}, {each.attributes for each in seen})
        assert tried == by_their_types.get(name, ({"l2", "center"}, {"sqrt", "raw"})), name
        assert len(seen) <= trials, name


def test_an_as_published_entry_takes_no_offer():
    catalog, offers = Catalog.load(), {"preprocess": ["none"], "attributes": ["unit"]}
    for name, plugin in catalog.discovery.plugins["method"].items():
        if plugin.factory.citation:
            assert catalog.entry(f"{name}-paper").spaces[0].offer(offers) == {}, name


def test_an_entry_that_fixes_its_own_keeps_it_and_the_table_says_so(records):
    @dataclass(frozen=True)
    class Narrow(NearestMean):
        preprocess: Literal["none", "minmax"] = "minmax"

    found = records(["sae(preprocess=standard)", Narrow, "sae", "sae+random"], preprocess="none,l2", trials=4)
    assert [record.params["preprocess"] for record in found[:2]] == ["standard", "minmax"]
    assert found[2].params["preprocess"] == found[3].params["preprocess"] in ("none", "l2")
    note = "none or l2, except those that fix or restrict their own: Narrow, sae(preprocess=standard)"
    assert note in render(found, "markdown")


def test_an_offer_is_part_of_the_key_and_of_the_column_but_its_order_is_not(records):
    offers = [None, "none,whiten", ["WHITEN", "none"]]
    own, first, second = (records("sae", trials=3, preprocess=offer)[0] for offer in offers)
    assert own.key != first.key == second.key
    assert "preprocess none/whiten" in render([own, first], "markdown")
    with pytest.raises(InputError, match="Did you mean whiten"):
        records("sae", preprocess="white")


def test_a_suite_makes_offers_and_its_records_verify(tmp_path, no_workers):
    write_plugin(tmp_path, mine="")
    suite = "{s: {preprocess: [none, l2], runs: [{datasets: small, methods: mine, attributes: 'unit,sqrt'}]}}"
    (tmp_path / "own.yaml").write_text(f"plugins: [plugin.py]\nsuites: {suite}")
    command(
        tmp_path, "compare", "--registry", "own.yaml", "--suite", "s", "--split", "PS:tail4", "--out", "store"
    )
    (record,) = Store(tmp_path / "store").records()
    assert len(record.parts[0].tuning.trials) == 4
    verified = command(tmp_path, "verify", f"store/small/{record.key}.json", "--registry", "own.yaml")
    assert verified.stdout.startswith("Reproduces")


def test_without_an_offer_a_table_says_that_only_some_entries_whiten(records):
    assert "whitened in 1 of 2 entries" in render(records(["prototype", "eszsl"], trials=1), "markdown")


def test_the_square_root_form_keeps_signs_and_has_length_one():
    classes = toy_problem().seen
    signed = replace(classes, _forms={"raw": classes.in_form("raw").vectors - 0.3}).with_columns(np.arange(4))
    raw, roots = signed.in_form("raw").vectors, signed.in_form("sqrt").vectors
    assert unit_rows(roots * np.abs(roots)) == pytest.approx(unit_rows(raw))
    assert np.linalg.norm(roots, axis=1) == pytest.approx(1)


@dataclass(frozen=True)
class Lopsided(NearestMean):
    """Either right among unseen classes and useless among seen ones, or else blurred among all."""

    lopsided: bool = False
    space = {"lopsided": [False, True]}

    def fit(self, task, rng):
        scorer, seen = super().fit(task, rng), len(task.seen)
        if self.lopsided:
            return lambda rows, classes: scorer(rows, classes) * (classes.ids >= seen)
        return lambda rows, classes: (
            scorer(rows, classes) + 0.5 * np.sin(1000 * rows[:, :1] * (1 + classes.ids))
        )


def test_generalised_figures_rest_on_the_settings_with_the_best_h(records):
    tuned, wrapped, for_accuracy, for_h = records(
        [Lopsided, (Lopsided, "random(keep=1)"), Lopsided(True), Lopsided()]
    )
    for record in (tuned, wrapped):
        assert (record.params["lopsided"], record.generalised_params["lopsided"]) == (True, False)
        assert (record.hits, record.generalised) == (for_accuracy.hits, for_h.generalised)
    assert tuned.generalised.best_harmonic >= tuned.generalised.calibrated.harmonic > 30
    model = zslbench.fit(Lopsided, toy_dataset(noise=1), unseen=["class 022", "class 023"], generalised=True)
    assert model.params["lopsided"] is False


def test_pooled_folds_have_the_mean_u_and_s_at_every_penalty():
    rng = np.random.default_rng(0)

    def curve():
        truth = rng.integers(6, size=50)
        return SeenUnseenCurve.of(
            truth, truth < 3, rng.integers(3, size=50), rng.integers(3, 6, 50), rng.normal(size=50)
        )

    curves = [curve() for _ in range(3)]
    for penalty in (-9, *rng.normal(size=20), 9):
        pooled, each = SeenUnseenCurve.pooled(curves).at(penalty), [one.at(penalty) for one in curves]
        assert (pooled.unseen, pooled.seen) == pytest.approx(
            np.mean([(b.unseen, b.seen) for b in each], axis=0)
        )


@dataclass(frozen=True)
class Noisy(NearestMean):
    noise: NonNegative = 3.0
    idle: Positive = 1.0

    def fit(self, task, rng):
        scorer = super().fit(task, rng)
        return lambda rows, classes: (
            scorer(rows, classes) + self.noise * np.sin(1000 * rows[:, :1] * (1 + classes.ids))
        )


@pytest.mark.parametrize(
    ("values", "edges"), [([0.01, 3, 9], {"noise": "lowest"}), ([0, 3, 9], {}), ([3, 9], {"noise": "lowest"})]
)
def test_an_edge_that_the_budget_ends_at_is_told_unless_it_can_go_no_further(records, caplog, values, edges):
    class Mine(Noisy):
        space = {"noise": values, "idle": [1]}

    (record,) = found = records(Mine, trials=len(values))
    assert record.parts[0].tuning.edges == edges
    assert (
        ("edge of its grid" in caplog.text) == ("edge of a grid" in render(found, "markdown")) == bool(edges)
    )


def test_imbalanced_splits_thin_the_test_rows_and_share_the_balanced_tuning(records):
    told = []

    class Spy(NearestMean):
        needs = Needs.TRANSDUCTIVE
        space = {"attributes": ["unit", "raw"]}

        def fit(self, task, rng):
            told.append((len(task.unseen), len(task.unlabelled)))
            return super().fit(task, rng)

    dataset, splits = toy_dataset(per_class=40), ["PS", "ps:Tail10", "PS:absent34"]
    whole, tail, absent = found = records(Spy, dataset, splits=splits)
    assert sorted(tail.counts) == [4, 7, 11, 16, 26, 40] and sorted(absent.counts) == [0, 0, 40, 40, 40, 40]
    assert whole.parts[0].tuning == tail.parts[0].tuning == absent.parts[0].tuning
    assert absent.left_out["accuracy"] == [
        name for name, n in zip(absent.classes, absent.counts, strict=True) if not n
    ]
    assert absent.accuracy == pytest.approx(100 * sum(absent.hits) / 160) and (6, 160) in told
    assert [record.counts for record in records("sae", dataset, splits=splits, trials=1)] == [
        r.counts for r in found
    ]
    assert "2 of the 6 unseen classes are candidates but have no test row" in render(found, "markdown")
    with pytest.raises(InputError, match="1 to 99"):
        records("sae", splits="PS:absent100")


@pytest.mark.slow
def test_a_study_retunes_each_entry_under_each_choice(tmp_path):
    write_plugin(tmp_path, mine="")
    chosen = [
        "--plugin",
        "plugin.py",
        "--dataset",
        "small",
        "--method",
        "mine",
        "--method",
        "dap",
        "--trials",
        "2",
    ]
    result = command(tmp_path, "analyze", "class-vectors", *chosen)
    (table,) = (
        np.genfromtxt(file, None, delimiter=",", names=True) for file in tmp_path.glob("analysis/*/1.csv")
    )
    mine, dap = table[table["entry"] == "mine"], table[table["entry"] == "dap"]
    assert result.returncode == 0 and mine["gain"] == pytest.approx(mine["test"] - mine["test"][0])
    assert dap["attributes"][~np.isnan(dap["test"])].tolist() == ["binary"]


def test_a_users_method_keeps_a_name_that_a_built_in_entry_has(tmp_path):
    path = write_plugin(tmp_path, mine="")
    path.write_text(path.read_text().replace("dict(mine=mine)", "{'stzsl-paper': mine}"))
    assert Catalog.load(plugins=[path]).entry("stzsl-paper").spaces[0].name == "stzsl-paper"


def test_the_penalty_survives_a_refit_that_changes_the_scores_scale(records):
    class Swelling(NearestMean):
        def fit(self, task, rng):
            scorer = super().fit(task, rng)
            return lambda rows, classes: scorer(rows, classes) * 2.0 ** len(task.seen)

    plain, swelling = (record.generalised for record in records([NearestMean, Swelling]))
    assert swelling.calibrated == plain.calibrated != plain.raw


def test_a_comparison_that_names_no_suite_gets_the_documented_budget(tmp_path):
    runs = plan(Catalog.load(), Choices(tmp_path, methods=["eszsl"]))
    assert {(run.protocol.trials, run.protocol.folds) for run in runs} == {(50, 3)}


def test_the_table_says_which_offers_the_budget_left_untried(command):
    offers = ("--preprocess", "center,l2,whiten", "--trials", 2, "--folds", 1, "--format", "markdown")
    assert (
        "whiten did not fit the budget of sae."
        in command("compare", "--method", "sae", "--split", "SS", *offers)[1]
    )
