"""A model's probabilities, abstention, prediction sets and examples."""

import json
import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import zslbench
from tests.toys import joint_dataset, toy_dataset
from zslbench.api import ClassVectors, InputError, Method, Predictions
from zslbench.protocol.confidence import Case, auroc, softmax_weights
from zslbench_plugins.analyses.metrics import ece

DATA = joint_dataset(classes=120, width=24, per_class=40, noise=0.4)
NAMES, VECTORS = np.array(DATA.class_names), DATA.table("attributes").values
TRUE, PLACE = NAMES[DATA.labels], np.arange(len(DATA.labels)) % 40
IS_NEW, IS_TESTED = DATA.labels >= 80, PLACE >= 20
NEW = dict(zip(NAMES[80:], VECTORS[80:], strict=True))
SEEN = zslbench.make_dataset(
    DATA.features[~IS_NEW & ~IS_TESTED],
    TRUE[~IS_NEW & ~IS_TESTED],
    pd.DataFrame(VECTORS[:80], NAMES[:80]),
    joint=True,
)
SAVED = Path(__file__).parents[1] / "records/saved"


@dataclass(frozen=True)
class Rescaled(Method):
    """`cosine` in other units, with an offset for each row."""

    factor: float = 1.0

    def fit(self, task, rng):
        return lambda rows, classes: self.factor * (rows @ classes.vectors.T + 30 * rows[:, :1])


@pytest.fixture(scope="module")
def bare():
    return zslbench.fit(dataset=SEEN, trials=6)


@pytest.fixture(scope="module")
def model(bare):
    return bare.with_classes(NEW)


def accuracy(model, rows):
    return model.score(DATA.features[rows], TRUE[rows])


def shown(count, names=NEW):
    return {name: DATA.features[(name == TRUE) & (count > PLACE)] for name in names}


@pytest.mark.slow
@pytest.mark.parametrize("entry", ["auto", "eszsl", Rescaled(1e-3), Rescaled(1e3)], ids=str)
@pytest.mark.parametrize("generalised", [False, True])
def test_confidence_matches_accuracy_on_added_classes(entry, generalised):
    model = zslbench.fit(entry, SEEN, add=NEW, generalised=generalised, trials=6)
    rows = IS_TESTED & (IS_NEW | generalised)
    probabilities = model.predict_proba(DATA.features[rows])
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert (model.classes_[probabilities.argmax(axis=1)] == model.predict(DATA.features[rows])).all()
    assert 0.4 < accuracy(model, rows) < 0.95
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy(model, rows), abs=0.06)


def test_adding_classes_or_examples_changes_no_other_score(bare, model):
    rows = DATA.features[::50]
    for grown in (model, model.with_classes(examples=shown(2)), bare.with_classes(examples=shown(1))):
        pd.testing.assert_frame_equal(grown.scores(rows)[list(bare.classes)], bare.scores(rows), atol=1e-5)
        assert (grown.scores(rows).idxmax(axis=1) == grown.predict(rows)).all()


def test_the_share_of_new_classes_is_a_prior(model):
    rows, is_new = DATA.features[::50], np.isin(model.classes_, NAMES[80:])
    even, rare = (each.predict_proba(rows) for each in (model, model.with_options(new_share=0.02)))
    expected = even * np.where(is_new, 0.02 / 40, 0.98 / 80)
    assert np.allclose(rare, expected / expected.sum(axis=1, keepdims=True))
    assert accuracy(model.with_options(new_share=0.9), IS_NEW) > accuracy(model, IS_NEW) + 0.02


def test_abstaining_keeps_its_share_and_refuses_absent_classes(bare):
    answers = bare.predict(DATA.features, abstain=0.8)
    assert np.mean(answers[~IS_NEW & IS_TESTED] != "none") == pytest.approx(0.8, abs=0.06)
    assert np.mean(answers[IS_NEW] == "none") > 0.5
    stored = bare.with_options(abstain=0.8)
    assert (stored.predict(DATA.features) == answers).all()
    assert [not own for own in stored.predict_set(DATA.features, 0.9)] == (answers == "none").tolist()
    assert "none" not in stored.predict(DATA.features, abstain=1)
    assert "(none)" in stored.with_classes({"none": VECTORS[-1]}).predict(DATA.features)


@pytest.mark.parametrize("coverage", [0.9, 0.97])
def test_sets_cover_seen_and_new_classes(model, coverage):
    for rows in (IS_NEW, ~IS_NEW & IS_TESTED):
        sets = model.predict_set(DATA.features[rows], coverage)
        covered = np.mean([true in own for true, own in zip(TRUE[rows], sets, strict=True)])
        assert covered == pytest.approx(coverage, abs=0.04)
        assert [own[0] for own in sets] == model.predict(DATA.features[rows]).tolist()


def test_more_examples_help_with_a_description_and_without(bare, model):
    rows, counts = IS_NEW & IS_TESTED, (1, 3, 8)
    described, alone = (
        [accuracy(m.with_classes(examples=shown(k)), rows) for k in counts] for m in (model, bare)
    )
    assert accuracy(model, rows) < described[0] < described[1] < described[2]
    assert 0.2 < alone[0] < alone[1] < alone[2] and alone[0] < described[0]
    assert (
        accuracy(model.with_classes(examples=shown(3)), ~IS_NEW & IS_TESTED)
        > accuracy(model, ~IS_NEW & IS_TESTED) - 0.01
    )


def test_examples_and_descriptions_may_come_in_any_order_and_survive_saving(bare, model, tmp_path):
    rows, whole = DATA.features[::50], model.with_classes(examples=shown(3))
    bare.with_classes(examples=shown(1)).with_options(abstain=0.8).save(tmp_path / "m", training_rows=False)
    later = zslbench.load_model(tmp_path / "m").with_classes(NEW)
    later = later.with_classes(examples=shown(3))  # the first of each again
    assert np.allclose(later.predict_proba(rows), whole.predict_proba(rows), atol=1e-4)
    assert (later.predict(rows) == whole.predict(rows, abstain=0.8)).all()


def test_classes_known_by_examples_alone_can_be_the_only_candidates():
    model = zslbench.fit(dataset=SEEN, examples=shown(4, NAMES[80:85]), trials=1)
    assert (
        model.classes == tuple(NAMES[80:85]) and accuracy(model, IS_TESTED & (DATA.labels // 5 == 16)) > 0.8
    )


def test_scikit_learn_takes_it_as_a_classifier(bare):
    model = bare.with_classes({"a first name": VECTORS[80]})
    rows = (DATA.labels <= 80) & IS_TESTED
    features, names = DATA.features[rows], np.where(DATA.labels == 80, "a first name", TRUE)[rows]
    assert list(model.classes_) == sorted(model.classes) != list(model.classes)
    loss = log_loss(names, model.predict_proba(features))
    assert get_scorer("neg_log_loss")(model, features, names) == pytest.approx(-loss) and loss < 1
    assert cross_val_score(model, features, names).mean() == pytest.approx(model.score(features, names))
    pipeline = pickle.loads(
        pickle.dumps(
            make_pipeline(StandardScaler(with_std=False, with_mean=False), model).fit(features, names)
        )
    )
    assert np.allclose(pipeline.predict_proba(features), model.predict_proba(features), atol=1e-5)
    assert (
        model.score(features, pd.DataFrame(names)) == model.score(features, names) and len(repr(model)) < 80
    )
    assert CalibratedClassifierCV(model, cv=2).fit(features, names).score(features, names) > 0.6


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda model: model.with_classes(examples=shown(1, NAMES[:1])), "are seen: 'class 000'"),
        (lambda model: model.with_classes(examples={"x": np.ones((1, 3))}), "examples of 'x'.*24 features"),
        (lambda model: model.with_classes(examples={"x": []}), "examples of 'x'"),
        (lambda model: model.with_classes(examples=pd.DataFrame({"a": [1]})), "needs one column `class`"),
        (lambda model: model.with_options(new_share=1), "between 0 and 1"),
        (lambda model: model.predict(DATA.features, abstain=95), "at most 1, such as 0.95"),
        (lambda model: model.predict_set(DATA.features, 0), "above 0"),
        (lambda _: zslbench.fit("sae", SEEN, add=NEW, new_share=0.1), "--generalised"),
        (lambda _: zslbench.fit("stzsl", SEEN), "Name some with --unseen"),
    ],
)
def test_a_misuse_is_named(bare, use, message):
    with pytest.raises(InputError, match=message):
        use(bare)


def test_a_name_that_may_be_a_slip_gets_a_warning(bare, caplog):
    model = bare.with_classes({"change_pin": VECTORS[80]}, examples={"class 100": DATA.features[:1]})
    assert not caplog.text
    model.with_classes({"Class-7": VECTORS[81]}, examples={"change_pn": DATA.features[:1]})
    assert (
        "'Class-7' becomes a class apart from 'class 007'" in caplog.text
        and "from 'change_pin'" in caplog.text
    )


def test_a_model_without_validation_classes_says_what_it_lacks():
    data = toy_dataset(classes=5, unseen=2)
    small, old = (
        zslbench.fit(dataset=data, unseen=data.class_names[3:]),
        zslbench.load_model(SAVED / "model-1/gfzsl.model"),
    )
    for model in (small, old):
        rows = np.ones((1, model._training.problem.features.shape[1]))
        assert model.predict(rows)[0] in model.classes
        with pytest.raises(InputError, match="at least 4 seen classes"):
            model.predict_proba(rows)


def test_a_model_that_cannot_be_calibrated_still_predicts(caplog):
    @dataclass(frozen=True)
    class OnlyWhole(Rescaled):
        def fit(self, task, rng):
            assert len(task.seen) == 80
            return super().fit(task, rng)

    assert (
        accuracy(zslbench.fit(OnlyWhole(), SEEN, add=NEW), IS_NEW) > 0.6 and "no probabilities" in caplog.text
    )
    rows = ~IS_NEW & (PLACE < 2)
    thin = zslbench.make_dataset(DATA.features[rows], TRUE[rows], pd.DataFrame(VECTORS, NAMES), joint=True)
    assert accuracy(zslbench.fit("cosine", thin, generalised=True), ~IS_NEW) > 0.6


def test_the_commands_take_files_as_spreadsheets_save_them(command, bare):
    bare.save("m")
    name, rows = "NA", shown(2)[NAMES[80]]
    pd.DataFrame(VECTORS[80:81], pd.Index([name], name=" Class")).to_csv(
        "new.csv", sep=";", decimal=",", encoding="utf-16"
    )
    pd.DataFrame(rows).assign(label=name).to_csv("shown.csv", index=False, encoding="utf-8-sig")
    assert (
        "New: 'NA'"
        in command("add", "m", "--classes", "new.csv", "--examples", "shown.csv", "--abstain", 0.7)[1]
    )
    np.save("rows.npy", tested := DATA.features[DATA.labels // 2 == 40])
    expected = bare.with_classes({name: VECTORS[80]}, examples={name: rows})
    firsts = [
        each["classes"][0] for each in json.loads(command("predict", "m", "rows.npy", "--format=json")[1])
    ]
    assert [each["class"] for each in firsts] == expected.predict(tested, abstain=0.7).tolist()
    assert {"NA", "none"} <= {each["class"] for each in firsts}
    table = command("predict", "m", "rows.npy", "--format=csv", "--abstain=1", "--coverage=0.99")[
        1
    ].splitlines()
    assert table[0] == "input,rank,class,score,probability"
    assert len(table) - 1 == sum(map(len, expected.predict_set(tested, 0.99)))
    assert float(table[1].split(",")[-1]) == pytest.approx(expected.predict_proba(tested)[0].max(), abs=1e-4)


def test_a_model_of_format_2_gives_its_answers():
    model, then = zslbench.load_model(SAVED / "model-2/auto.model"), np.load(SAVED / "model-2/answers.npz")
    assert np.allclose(model.predict_proba(then["rows"]), then["probabilities"], atol=1e-3)
    assert (model.predict(then["rows"]) == then["answers"]).all() and "none" in then["answers"]


def test_the_softmax_weights_are_those_of_logistic_regression():
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(500, 3)), rng.uniform(0.5, 1.5, 500)
    true = (rows @ [2, -1, 0] + rng.logistic(size=500) > 0) * 1
    expected = LogisticRegression(C=1e3, fit_intercept=False).fit(rows, true, weights).coef_[0]
    found = softmax_weights([Case(np.stack([0 * rows, rows], axis=1), 0.0, true, weights)])
    assert found == pytest.approx(expected, abs=0.03)
    values = rows[:, 0].round(1)
    assert auroc(values, true == 1, weights) == pytest.approx(
        roc_auc_score(true, values, sample_weight=weights)
    )


def test_the_calibration_error_weighs_classes_alike():
    probabilities, true = np.array([[0.9, 0.1], [0.9, 0.1], [0.9, 0.1], [0.6, 0.4]]), np.array([0, 0, 0, 1])
    predictions = Predictions(("a", "b"), true, 0 * true, true + 1, None, lambda: probabilities)
    assert ece(predictions) == pytest.approx((10 + 60) / 2)


def test_compare_measures_calibration_and_out_of_scope_rows():
    data = joint_dataset(classes=60, width=24, noise=0.4)
    vectors = np.c_[data.table("attributes").values, np.zeros(60)]
    data = replace(
        data,
        features=np.c_[data.features, 0 * data.labels],
        tables={"attributes": ClassVectors(vectors, joint=True)},
    )
    options = {"metrics": ["ece", "oos-auroc"], "splits": "PS", "progress": False}
    absent, far = (
        zslbench.compare("cosine", replace(data, out_of_scope=own), **options).iloc[0]
        for own in (None, np.eye(25)[24:])
    )
    assert absent["ece"] < 12 and 60 < absent["oos-auroc"] < 98 and far["oos-auroc"] == pytest.approx(100)
    assert (
        zslbench.compare("cosine", data, **options | {"splits": "all"})[["ece", "oos-auroc"]]
        .isna()
        .all(axis=None)
    )
