from dataclasses import replace

import numpy as np
import pytest

import zslbench
from tests.toys import toy_dataset
from zslbench.api import InputError

DATASET = toy_dataset()
NAMES = np.array(DATASET.class_names)
NEW = DATASET.labels >= 18
KNOWN = replace(DATASET, features=DATASET.features[~NEW], labels=DATASET.labels[~NEW], splits=())


@pytest.mark.parametrize("entry", ["eszsl", "sae+ias", "stzsl", "prototype-t"])
def test_any_entry_predicts_the_classes_that_have_no_samples(entry):
    model = zslbench.fit(entry, KNOWN, unlabelled=DATASET.features[NEW], trials=4, folds=1)
    assert model.classes == tuple(NAMES[18:]) == tuple(model.scores(DATASET.features[-1]).columns)
    assert np.mean(model.predict(DATASET.features[NEW]) == NAMES[DATASET.labels[NEW]]) > 0.6


def test_samples_of_classes_named_unseen_are_not_trained_on():
    named = zslbench.fit("eszsl", DATASET, unseen=list(NAMES[18:]))
    assert named.scores(DATASET.features).equals(zslbench.fit("eszsl", KNOWN).scores(DATASET.features))


def test_a_generalised_model_chooses_among_all_classes():
    right = (
        zslbench.fit("prototype", KNOWN, generalised=True).predict(DATASET.features) == NAMES[DATASET.labels]
    )
    assert min(right[NEW].mean(), right[~NEW].mean()) > 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: zslbench.fit("stzsl", DATASET), "`unseen`"),
        (lambda: zslbench.fit("eszsl", DATASET, unseen=["clas 001"]), "class 001"),
        (lambda: zslbench.fit("prototype-t", KNOWN), "`unlabelled`"),
        (lambda: zslbench.fit("eszsl", KNOWN).predict(np.zeros((3, 7))), "20 features"),
        (lambda: zslbench.fit("eszsl", KNOWN).predict(np.full((3, 20), np.nan)), "NaN"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
