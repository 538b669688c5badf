"""`+ias-soft`, `+refine` and `+ias-paper`, and how the harness chooses and shows a wrapper's settings."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import zslbench
from tests.postprocessors.test_selection import fit, planted
from tests.toys import accuracy_of, toy_dataset, toy_problem
from zslbench.api import Learner, Method, Needs, NotApplicable, PostProcessor, unit_rows
from zslbench.protocol.scoring import BestClasses
from zslbench.protocol.tuning import Validation
from zslbench.records.store import Store
from zslbench.report.summary import summary
from zslbench.report.table import to_markdown
from zslbench_plugins.methods.dap import DAP
from zslbench_plugins.methods.eszsl import ESZSL
from zslbench_plugins.methods.latem import LatEm
from zslbench_plugins.methods.sae import SAE
from zslbench_plugins.methods.stzsl import STZSL
from zslbench_plugins.postprocessors.ias import IAS
from zslbench_plugins.postprocessors.ias.plain_generator import generate_plainly
from zslbench_plugins.postprocessors.ias.soft import SoftIAS, _WeightedScores
from zslbench_plugins.postprocessors.ias.wrapper import PaperIAS
from zslbench_plugins.postprocessors.refine import Refine


@dataclass(frozen=True)
class Biased(Method):
    """A good regression, whose scores favour some classes for no reason."""

    stochastic = False

    scale: float = 1.0

    def fit(self, task, rng):
        mean, targets = task.features.mean(axis=0), task.seen.vectors[task.labels]
        weights = np.linalg.lstsq(task.features - mean, targets - targets.mean(axis=0))[0]

        def score(rows, classes):
            cosines = unit_rows((rows - mean) @ weights + targets.mean(axis=0)) @ classes.vectors.T
            return self.scale * (cosines + 0.35 * (classes.ids % 2))

        return score


def scores_of(fitted, problem, classes=None):
    return fitted(problem.features[problem.test_rows()], classes or problem.unseen)


def test_offsets_remove_a_bias():
    problem = toy_problem(classes=40, unseen=8)
    fitted = fit(Biased(), SoftIAS(adapt="offsets"), problem)
    offsets, favoured = np.array([*fitted.diagnostics["offsets"].values()]), problem.unseen.ids % 2 == 1
    assert 0.08 < offsets[~favoured].mean() - offsets[favoured].mean() < 0.35  # the penalty shrinks them
    assert accuracy_of(Learner(Biased(), (SoftIAS(),)), problem) > accuracy_of(Learner(Biased()), problem) + 5


@pytest.mark.parametrize("base", [DAP(), LatEm(), SAE()], ids=repr)
def test_planted_noise_attributes_get_the_lower_weights_by_name(base):
    problem = planted(0)
    weights = fit(base, SoftIAS(adapt="weights"), problem).diagnostics["weights"]
    in_order = [weights[name] for name in problem.unseen.columns]
    assert np.mean(in_order[:6]) < np.mean(in_order[6:])


@pytest.mark.parametrize("base", [DAP(), LatEm(), SAE(), ESZSL()], ids=repr)
def test_the_scores_that_the_weights_are_fitted_on_are_those_that_the_wrapper_gives(base):
    import torch

    problem = toy_problem()
    fitted, rows = fit(base, SoftIAS(adapt="weights"), problem), problem.features[problem.test_rows()]
    terms = _WeightedScores(fitted.scorer.base.attribute_terms(rows, problem.unseen), 1, "cpu")
    modelled, given = terms(torch.tensor(fitted.scorer.weights).log()).numpy(), fitted(rows, problem.unseen)
    assert np.diff(modelled) == pytest.approx(np.diff(given), abs=2e-3 * float(np.abs(np.diff(given)).max()))


def test_soft_selection_leaves_seen_classes_alone_and_neither_is_the_base():
    problem = toy_problem()
    plain = scores_of(Learner(SAE()).fit(problem.task()), problem, problem.classes)
    both, neither = (
        scores_of(fit(SAE(), SoftIAS(adapt=adapt), problem), problem, problem.classes)
        for adapt in ("both", "neither")
    )
    seen = len(problem.seen)
    assert np.array_equal(neither, plain) and both[:, :seen] == pytest.approx(plain[:, :seen], abs=1e-6)
    assert not np.allclose(both[:, seen:], plain[:, seen:], atol=1e-4)


def test_a_base_that_is_not_additive_gets_offsets_alone():
    assert "weights" not in fit(STZSL(), SoftIAS(), toy_problem()).diagnostics
    with pytest.raises(NotApplicable, match="add over attributes"):
        fit(STZSL(), SoftIAS(adapt="weights"), toy_problem())


@pytest.mark.parametrize("wrapper", [SoftIAS(adapt="offsets"), Refine()], ids=repr)
def test_the_scale_of_the_bases_scores_does_not_matter(wrapper):
    problem = toy_problem(noise=1)
    small, large = (scores_of(fit(Biased(scale=s), wrapper, problem), problem) for s in (2**-10, 2**10))
    assert np.mean(small.argmax(axis=1) == large.argmax(axis=1)) > 0.97


@pytest.mark.parametrize("wrappers", [(), (IAS(keep=0.8),), (SoftIAS(adapt="weights"),)], ids=repr)
def test_refinement_gains_on_any_stack(wrappers):
    problem = planted(1)
    gain = accuracy_of(Learner(DAP(), (*wrappers, Refine())), problem)
    assert gain > accuracy_of(Learner(DAP(), wrappers), problem) + 3


def test_classes_are_forced_to_one_size_only_on_request():
    problem = toy_problem(per_class=40)
    rows = problem.split.test_unseen
    thinned = rows[(problem.labels[rows] == problem.labels[rows[0]]) | (rows % 10 == 0)]
    problem = replace(problem, split=replace(problem.split, test_unseen=thinned))
    free, uniform = (
        np.bincount(scores_of(fit(SAE(), Refine(prior=prior), problem), problem).argmax(axis=1)).max()
        for prior in ("none", "uniform")
    )
    assert free >= 35 and uniform <= 20  # the large class has 40 of the 60 rows


@pytest.mark.parametrize("count", [5, None], ids=["five rows", "all rows of the other classes"])
def test_a_class_without_unlabelled_rows_keeps_its_bases_answers(count):
    problem = toy_problem(classes=40, unseen=8, per_class=40, noise=0.7)
    rows, true = problem.rows(problem.test_rows()), problem.truth() - len(problem.seen)
    task = replace(problem.task(Needs.TRANSDUCTIVE), _unlabelled=rows[true >= 3][:count])
    plain, refined = (
        np.mean(
            Learner(SAE(), wrappers).fit(task)(rows, problem.unseen).argmax(axis=1)[true < 3]
            == true[true < 3]
        )
        for wrappers in ((), (Refine(),))
    )
    assert refined >= plain - 0.02 > 0.5


def test_refinement_works_among_seen_classes_too():
    problem = toy_problem(classes=40, unseen=8, noise=1)
    plain, refined = (
        BestClasses.of(learner.fit(problem.task(learner.needs, True)), problem).curve(problem).area
        for learner in (Learner(DAP()), Learner(DAP(), (Refine(),)))
    )
    assert refined > plain + 5


def test_the_plain_generator_puts_rows_near_their_classes():
    problem = toy_problem(classes=60, per_class=40)
    rows, labels = generate_plainly(problem.task(), problem.unseen, 20, 0)
    truth = problem.class_ids(problem.test_rows()) - len(problem.seen)
    real = problem.features[problem.test_rows()]
    distances = [
        [np.linalg.norm(rows[labels == a].mean(0) - real[truth == b].mean(0)) for b in range(6)]
        for a in range(6)
    ]
    assert np.mean(np.argmin(distances, axis=1) == np.arange(6)) > 0.8


def test_algorithm_1_starts_at_random_and_stops_by_epsilon():
    problem = planted(0)
    random, ridge = (fit(DAP(), PaperIAS(start=start), problem).diagnostics for start in ("random", "ridge"))
    assert random["judge"] == "own" and random["order"] != ridge["order"]
    assert len(fit(DAP(), PaperIAS(epsilon=1e9), problem).diagnostics["kept"]) == 2


@pytest.mark.parametrize(("leads", "expected"), [([9, -6, 3], False), ([3, 1, 2], True), ([0, 0, 0], False)])
def test_a_lead_must_exceed_its_standard_error(leads, expected):
    ours, theirs = ({str(i): [50 + scale * lead] for i, lead in enumerate(leads)} for scale in (1, 0))
    assert Validation(by_class=ours).clearly_beats(Validation(by_class=theirs)) is expected


@dataclass(frozen=True)
class Eager(PostProcessor):
    """With `on`, it finds every row of one favoured class, and changes nothing else."""

    space = {"on": [False, True]}

    on: bool = False

    def fit(self, base, task, rng):
        def score(rows, classes):
            scores = np.zeros((len(rows), len(classes)))
            scores[:, 0] = 1
            lucky = np.array(classes.names) == "class 007"
            return scores + self.on * 2 * np.outer(rows[:, 0] == 7, lucky)

        return score


class Cautious(Eager):
    cautious = True


def test_a_cautious_wrapper_is_not_swayed_by_one_class(tmp_path):
    dataset = toy_dataset()
    dataset = replace(dataset, features=np.column_stack([dataset.labels, dataset.features]))
    zslbench.compare([("eszsl(gamma=1,lam=1)", each) for each in (Eager, Cautious)], dataset, out=tmp_path)
    chosen = {each.parts[-1].name: each.parts[-1].tuning.settings for each in Store(tmp_path).records()}
    assert chosen == {"Eager": {"on": True}, "Cautious": {"on": False}}


def test_tables_say_kept_all_and_mark_an_assumed_prior(tmp_path):
    wrappers = ["", "+ias(keep=1)", "+ias-soft(adapt=neither)", "+refine(prior=uniform)", "+refine"]
    zslbench.compare([f"sae{each}" for each in wrappers], toy_dataset(), out=tmp_path, trials=1, folds=1)
    text = to_markdown(summary(Store(tmp_path).records())[0]).replace("\N{NO-BREAK SPACE}", " ")
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert sorted("ias" in row for row in rows if "kept all" in row) == [True, True]
    assert ["uniform" in row for row in rows if "§" in row] == [True]
    assert "§ Assumes unseen classes of equal size" in text
