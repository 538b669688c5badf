"""A class that is added later is described as the model's own classes were."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import zslbench
from tests.authoring.test_models import ENTRIES, reloaded, rewritten
from tests.toys import toy_dataset, without_last_class
from zslbench.api import ClassVectors, InputError

TOY = toy_dataset(classes=12, unseen=4, width=10, per_class=6)
COLUMNS = [f"a{n}" for n in range(10)]
VECTORS = 100 * TOY.table("attributes").values
TABLES = {"attributes": ClassVectors(VECTORS, COLUMNS, joint=True), "other": ClassVectors(VECTORS[:, :4] - 9)}
DATA, ROWS, TWIN = replace(TOY, tables=TABLES), TOY.features[TOY.labels >= 8], TOY.class_names[9]
FRAME = pd.DataFrame(VECTORS[[9, 3]], ["twin", "other"], COLUMNS)

AUXILIARIES = """
import numpy as np
from zslbench.api import ClassVectors, hookimpl

@hookimpl
def zslbench_auxiliaries():
    return {
        "log": lambda request: ClassVectors(np.log1p(request.table("attributes").values)),
        "both": lambda request: ClassVectors(
            np.hstack([request.table("other").values, request.table("attributes").values[:, :2]])
        ),
        "centred": lambda request: ClassVectors((own := request.table("attributes").values) - own.mean(0)),
        "letters": lambda request: ClassVectors([[*map(own.count, "s0189")] for own in request.class_names]),
    }
"""


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "auxiliaries.py").write_text(AUXILIARIES)
    return tmp_path / "auxiliaries.py"


def fitted(entry="sae", dataset=DATA, **options):
    return zslbench.fit(entry, dataset, unseen=DATA.class_names[8:], trials=1, folds=1, **options)


def assert_tied(model, name="twin", twin=TWIN):
    scores = model.scores(ROWS)
    assert scores[name].equals(scores[twin]) and np.ptp(scores.to_numpy(), axis=1).any()


@pytest.mark.slow
@pytest.mark.parametrize("entry", ENTRIES)
def test_an_existing_description_ties_under_every_method(entry):
    model = fitted(entry, aux="attributes:unit", unlabelled=ROWS).with_classes({"a twin": VECTORS[9]})
    scores = model.scores(ROWS)
    assert scores["a twin"].equals(scores[TWIN])


@pytest.mark.parametrize(
    ("aux", "description"),
    [
        ("attributes", VECTORS[9]),
        ("attributes:unit", VECTORS[9]),
        ("attributes:binary", VECTORS[9]),
        ("attributes:binary", VECTORS[9] > VECTORS.mean()),
        ("other", TABLES["other"].values[9]),
        ("table:other", TABLES["other"].values[9]),
        ("similarity", VECTORS[9]),
        ("similarity:attributes:binary", VECTORS[9]),
        ("log", dict(zip(COLUMNS, VECTORS[9], strict=True))),
        ("both", np.r_[TABLES["other"].values[9], VECTORS[9]]),
        ("both", np.r_[TABLES["other"].values[9], VECTORS[9, :2]]),
        ("letters", TWIN),
        ("letters", "2,2,0,0,1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_existing_description_ties_under_every_kind_of_information(aux, description, plugin, tmp_path):
    model = fitted("conse", aux=aux, plugins=plugin)
    model.with_classes({"first": description}).save(tmp_path / "model", training_rows=False)
    larger = zslbench.load_model(tmp_path / "model", plugins=plugin).with_classes({"twin": description})
    assert_tied(larger, "first")
    assert_tied(larger)
    np.testing.assert_allclose(larger.scores(ROWS)[list(model.classes)], model.scores(ROWS), atol=1e-6)


@pytest.mark.parametrize("aux", ["attributes:unit", "similarity", "log"])
def test_a_new_class_scores_as_if_the_dataset_had_it(aux, plugin):
    fewer = without_last_class(DATA)
    options = {"aux": aux, "plugins": plugin, "trials": 1, "folds": 1}
    model = zslbench.fit("conse", fewer, unseen=DATA.class_names[8:11], **options)
    whole = zslbench.fit("conse", DATA, unseen=DATA.class_names[8:], **options)
    added = model.with_classes({DATA.class_names[11]: VECTORS[11]})
    np.testing.assert_allclose(added.scores(ROWS), whole.scores(ROWS), atol=1e-6)


def test_a_seen_class_ties_with_its_twin_in_spite_of_the_penalty(caplog):
    assert_tied(fitted("yu", generalised=True).with_classes({"twin": VECTORS[2]}), twin=DATA.class_names[2])
    assert f"described just as '{DATA.class_names[2]}'" in caplog.text


def test_a_value_marked_as_unknown_is_read_as_in_the_dataset():
    table = ClassVectors(VECTORS * (np.arange(10) > 0), missing=12)
    model = fitted(dataset=replace(DATA, tables={"attributes": table}))
    assert_tied(model.with_classes({"twin": np.r_[-1, VECTORS[9, 1:]]}))


def test_information_that_depends_on_the_set_of_classes_is_refused(plugin):
    with pytest.raises(InputError, match="depends on the set of classes"):
        fitted(aux="centred", plugins=plugin).with_classes({"twin": VECTORS[9]})


def test_a_text_that_no_longer_gives_its_class_s_vector_is_refused(plugin, tmp_path):
    fitted(aux="letters", plugins=plugin).save(tmp_path / "model")
    changed = plugin.with_name("changed.py")
    changed.write_text(AUXILIARIES.replace('"s0189"', '"s0187"'))
    with pytest.raises(InputError, match="no longer gives"):
        zslbench.load_model(tmp_path / "model", plugins=changed).with_classes({"twin": TWIN})


def test_a_file_without_its_route_still_takes_what_it_can(tmp_path):
    def released(aux):
        fitted("conse", aux=aux).save(tmp_path / "model")
        return zslbench.load_model(rewritten(tmp_path / "model", lambda file: file["origin"].pop("route")))

    assert_tied(released("attributes:unit").with_classes({"twin": VECTORS[9]}))
    binary = released("attributes:binary")
    assert_tied(binary.with_classes({"twin": VECTORS[9] > VECTORS.mean()}))
    with pytest.raises(InputError, match="by 0 and 1"):
        binary.with_classes({"twin": VECTORS[9]})
    with pytest.raises(InputError, match="lacks what its graph was made from"):
        released("similarity").with_classes({"twin": VECTORS[9]})


@pytest.mark.parametrize(
    "table",
    [
        FRAME[COLUMNS[::-1]],
        FRAME.rename_axis("Class").reset_index(),
        FRAME.reset_index(),
        FRAME.assign(description="for the reader"),
        FRAME.assign(remarks="checked", empty=np.nan),
        FRAME.set_axis(range(10), axis=1),
        pd.concat([FRAME, FRAME.sum().to_frame("Total").T]),
    ],
)
def test_a_table_of_classes_is_matched_by_name(table, tmp_path):
    model = reloaded(fitted().with_classes(table), tmp_path)
    assert_tied(model)
    assert model.classes[4:] == ("other", "twin")


@pytest.mark.parametrize(
    ("descriptions", "message"),
    [
        (FRAME.set_axis(["twin", "twin"]), "more than once: 'twin'"),
        ({"twin": VECTORS[9], " twin": VECTORS[9]}, "more than once: 'twin'"),
        (FRAME.set_axis(["twin", None]), "class 2 has an empty name"),
        (FRAME.rename(columns={"a3": "a2"}), "repeats the columns 'a2'"),
        (FRAME.rename(columns={"a3": "A2"}), "more than one value for 'a2'"),
        ({"twin": "a2=1,a2=0"}, "more than one value for 'a2'"),
        (FRAME.assign(a3=[1, None]), "'other' needs a finite value for 'a3'"),
        (FRAME.assign(extra=1), "Unknown attribute 'extra'"),
        (FRAME.set_index("a0", append=True), "several levels"),
        (["twin"], "as a dict"),
    ],
)
def test_faults_of_new_classes_are_named(descriptions, message):
    with pytest.raises(InputError, match=message):
        fitted().with_classes(descriptions)


def test_a_column_that_a_table_lacks_is_named(caplog):
    model = fitted()
    partial, zeros = (model.with_classes(each) for each in (FRAME.drop(columns="a3"), FRAME.assign(a3=0)))
    assert partial.scores(ROWS).equals(zeros.scores(ROWS)) and "lacks the columns 'a3'" in caplog.text
