"""Classes with the same vector tie, whatever the method and whichever of them holds which label."""

from dataclasses import replace

import numpy as np
import pytest

import zslbench
from tests.toys import problem_of, toy_dataset
from zslbench.api import ClassVectors, Learner, Method
from zslbench.catalog.catalog import Catalog
from zslbench.engine import plan
from zslbench.library.audit import trial
from zslbench.protocol.folds import validation_folds
from zslbench.protocol.scoring import BestClasses, predict, predict_and_rank
from zslbench.protocol.tuning import validate
from zslbench.protocol.twins import Twins
from zslbench.records.store import Store


def with_twins(*twins, scale=1.0, swap=False):
    """Classes 0 to 11 are seen, and 12 to 15 unseen."""
    dataset = toy_dataset(classes=16, unseen=4, noise=0.1)
    values, names = dataset.table("attributes").values.copy(), list(dataset.class_names)
    values[list(twins[1:])] = scale * values[twins[0]]
    if swap:
        names[twins[0]], names[twins[1]] = names[twins[1]], names[twins[0]]
    return replace(dataset, class_names=names, tables={"attributes": ClassVectors(values)})


def oracle(problem):
    """A scorer that is always right, as the luckiest guess between twins would be."""
    ids = problem.class_ids(np.arange(len(problem.labels)))
    known = {row.tobytes(): own for row, own in zip(problem.features, ids, strict=True)}
    return lambda rows, classes: 1.0 * (classes.ids == np.array([[known[row.tobytes()]] for row in rows]))


def run(method, dataset, out):
    zslbench.compare(method, dataset, trials=1, folds=1, out=out, progress=False)
    (record,) = Store(out).records()
    return record


@pytest.mark.parametrize("method", ["gfzsl-t", "eszsl", "sae+transclip"])
@pytest.mark.parametrize("scale", [1.0, 2.0])
def test_no_figure_depends_on_which_twin_holds_which_label(tmp_path, method, scale):
    one, other = (run(method, with_twins(13, 14, scale=scale, swap=s), tmp_path / str(s)) for s in (0, 1))
    assert one.accuracy == pytest.approx(other.accuracy) and max(one.hits[1:3]) <= 7
    assert one.generalised.ausuc == pytest.approx(other.generalised.ausuc, abs=0.01)
    assert one.generalised.raw.unseen == pytest.approx(other.generalised.raw.unseen)


def test_each_of_k_twins_gets_one_row_in_k_and_its_ranks_agree():
    problem = problem_of(with_twins(12, 13, 15))
    true, (predicted, rank) = (
        problem.class_ids(problem.test_rows()),
        predict_and_rank(oracle(problem), problem),
    )
    assert np.bincount(true[true == predicted])[12:].tolist() == [5, 5, 15, 5]
    assert np.array_equal(predicted, predict(oracle(problem), problem))
    assert np.array_equal(rank == 1, true == predicted)
    assert np.bincount(rank[true == 13]).tolist() == [0, 5, 5, 5]
    curve = BestClasses.of(oracle(problem), problem).curve(problem)
    assert curve.at(0).unseen == pytest.approx(50)


def test_validation_classes_tie_too():
    dataset = with_twins(0, *range(1, 12))
    scorer = oracle(problem_of(dataset))

    class Knowing(Method):
        def fit(self, task, rng):
            ids = {name: label for label, name in enumerate(dataset.class_names)}
            return lambda rows, classes: scorer(
                rows, replace(classes, ids=np.array([*map(ids.get, classes.names)]))
            )

    (result,) = validate([Learner(Knowing())], [None], validation_folds(problem_of(dataset), 1))
    assert result.accuracies == pytest.approx([25])


def test_seen_twins_tie_only_where_their_scores_do():
    problem = problem_of(with_twins(0, 1, 2))
    knowing = oracle(problem)

    def by_vector(rows, classes):
        return problem.twins().levelled(knowing(rows, classes))

    true = problem.class_ids(problem.test_rows(generalised=True))
    for scorer, hits in ((knowing, [3, 3, 3, 3]), (by_vector, [1, 1, 1, 3])):
        assert np.bincount(true[BestClasses.of(scorer, problem).best_seen == true])[:4].tolist() == hits


def test_what_counts_as_the_same_vector():
    def groups(values, form="unit"):
        return [group.tolist() for group in Twins.of(ClassVectors(values), form).groups]

    rng = np.random.default_rng(0)
    embedded = rng.normal(size=(5000, 64))
    embedded[7] = embedded[3] + 1e-6 * rng.normal(size=64)
    assert groups(embedded) == [[3, 7]]
    assert groups([[1, 2], [2, 4], [0, 0], [0, -0.0]]) == [[0, 1], [2, 3]]
    assert groups([[1, 2], [2, 4], [2, 4]], "raw") == [[1, 2]]
    assert groups([[1e6, 0], [1e6, 1]]) == []


def test_a_graph_has_twins_too():
    assert problem_of(with_twins(13, 14), graph=True).twins().groups[0].tolist() == [13, 14]


def test_audit_compare_and_fit_warn_once(tmp_path, caplog):
    dataset, named = with_twins(13, 14), "'class 013' = 'class 014'"
    trial(Catalog.load(), dataset, None, ())
    assert caplog.text.count(named) == 1
    assert named in run("sae", dataset, tmp_path).warnings[0] and caplog.text.count(named) == 2
    zslbench.fit("sae", dataset, unseen=dataset.class_names[12:], trials=1)
    assert caplog.text.count(named) == 3


@pytest.mark.parametrize(("twins", "records"), [((13, 14), 2), ((0, 1), 2), ((0,), 1)])
def test_only_runs_on_twins_miss_what_the_first_release_stored(tmp_path, monkeypatch, twins, records):
    with monkeypatch.context() as patch:
        patch.setattr(plan.Run, "twin_warnings", [])
        run("sae", with_twins(*twins), tmp_path)
    zslbench.compare("sae", with_twins(*twins), trials=1, folds=1, out=tmp_path, progress=False)
    assert len(Store(tmp_path).records()) == len(list(tmp_path.glob("*/*.tuning.json"))) == records
