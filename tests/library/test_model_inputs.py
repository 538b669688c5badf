"""A model takes features in any container, and matches their columns by name."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_matrix

import zslbench
from tests.toys import toy_dataset
from zslbench.api import InputError

DATA = toy_dataset(classes=12, unseen=4, width=12)
NAMES = [f"f{n}" for n in range(12)]
TABLE = pd.DataFrame(DATA.features, columns=NAMES)
LABELS = np.array(DATA.class_names)[DATA.labels]
ATTRIBUTES = pd.DataFrame(DATA.table("attributes").values, DATA.class_names)
NEW = TABLE[120::10].reset_index(drop=True)
SORTED = NEW[sorted(NAMES)]


def fitted(dataset, entry="sae", **options):
    return zslbench.fit(entry, dataset, unseen=DATA.class_names[8:], trials=1, folds=1, **options)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    TABLE.assign(**{"class": LABELS}).to_csv(folder / "features.csv", index=False)
    ATTRIBUTES.add_prefix("a").to_csv(folder / "attributes.csv", index_label="class")
    fitted(folder).save(path := tmp_path_factory.mktemp("model") / "model")
    return path


@pytest.fixture(scope="module")
def model(saved):
    return zslbench.load_model(saved)


def assert_right(model, found):
    np.testing.assert_allclose(found, model.scores(NEW.to_numpy()), atol=1e-5)


@pytest.mark.parametrize(
    "features",
    [
        SORTED,
        SORTED.rename(columns=str.upper),
        SORTED.assign(note="seen twice", weight=0.5),
        SORTED.to_dict("records"),
        SORTED.to_dict("list"),
        SORTED.to_records(),
        [row for _, row in SORTED.iterrows()],
        SORTED.itertuples(),
        pa.table(SORTED),
        pd.DataFrame(NEW.to_numpy()),
        pd.Series(list(NEW.to_numpy())),
        pa.array(list(NEW.to_numpy())),
        (row for row in NEW.to_numpy()),
        csr_matrix(NEW.to_numpy()),
        NEW.to_numpy().astype(str),
    ],
    ids=lambda features: type(features).__name__,
)
def test_every_container_gives_the_same_scores(model, features, caplog):
    assert_right(model, model.scores(features))
    assert not caplog.text


@pytest.mark.parametrize("row", [SORTED.iloc[2], SORTED.iloc[2].to_dict(), [*map(str, NEW.iloc[2])]])
def test_one_row_may_come_alone(model, row):
    np.testing.assert_allclose(model.scores(row), model.scores(NEW)[2:3], atol=1e-5)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (NEW.drop(columns="f3"), "lacks the feature columns 'f3'"),
        (NEW.rename(columns={"f3": "g3"}), "lacks the feature columns 'f3'.* other columns are 'g3'"),
        (NEW.rename(columns={"f3": "f2"}), "lacks the feature columns 'f3' and repeats the columns 'f2'"),
        (NEW[[*NAMES, "f2"]], "repeats the columns 'f2'"),
    ],
)
def test_missing_and_repeated_columns_are_named(model, table, message, tmp_path):
    table.to_csv(tmp_path / "new.csv", index=False)
    for given in (table, tmp_path / "new.csv"):
        with pytest.raises(InputError, match=message):
            model.predict(given)


def test_columns_that_cannot_be_matched_go_by_position_with_a_warning(model, caplog):
    assert_right(model, model.scores(NEW.add_prefix("emb_")))
    assert "none of the model's feature columns" in caplog.text
    fitted(DATA).predict(SORTED)
    assert "alphabetical order" in caplog.text


def test_a_dataframe_names_the_features_of_a_fit_and_of_its_unlabelled_rows():
    dataset = zslbench.make_dataset(TABLE, LABELS, ATTRIBUTES)
    assert dataset.fingerprint == zslbench.make_dataset(DATA.features, LABELS, ATTRIBUTES).fingerprint
    first, second = (fitted(dataset, "prototype-t", unlabelled=rows) for rows in (NEW.to_numpy(), SORTED))
    assert_right(first, second.scores(SORTED))


TOTALS = pd.concat([SORTED.set_axis(list("abcdef")), SORTED.sum().to_frame("Total").T])


@pytest.mark.parametrize(
    ("name", "write", "warning"),
    [
        ("a.csv", lambda path: SORTED.to_csv(path, index=False), ""),
        ("a.parquet", SORTED.to_parquet, ""),
        ("a.csv", SORTED.T.to_csv, ""),
        ("a.csv", pd.concat([SORTED[:1].astype(str).replace(".+", "-", regex=True), SORTED]).to_csv, ""),
        ("a.csv", SORTED.set_axis(["two\nlines", *"bcdef"]).to_csv, ""),
        ("a.csv", lambda path: NEW.set_axis([*"abcdef"]).to_csv(path, header=False), ""),
        ("a.csv", SORTED.assign(weight=0.5).to_csv, "column 'weight' of a.csv was left out"),
        ("a.csv", TOTALS.to_csv, "line 8 of a.csv sums up the others"),
        ("a.csv", lambda path: TOTALS.round(6).to_csv(path, index=False), "sums up"),
        ("a.csv", TOTALS.set_axis([*range(6), "Sum"]).rename_axis("id").to_csv, "sums up"),
        ("a.xlsx", TOTALS.to_excel, "sums up"),
        ("a.parquet", TOTALS.to_parquet, "sums up"),
        ("a.csv", SORTED.set_axis([*"abcde", "total"]).to_csv, ""),
    ],
)
def test_a_file_is_matched_by_name_and_its_totals_are_no_sample(
    command, saved, model, caplog, name, write, warning
):
    write(Path(name))
    code, output, errors = command("predict", saved, name, "--top", 4, "--format", "json")
    found = [{each["class"]: each["score"] for each in sample["classes"]} for sample in json.loads(output)]
    assert_right(model, pd.DataFrame(found)[list(model.classes)])
    said = errors + caplog.text
    assert code == 0 and (warning in said if warning else not said)


def test_a_dataframe_keeps_its_rows_and_is_warned_of_its_totals(model, caplog):
    assert model.scores(TOTALS).index.equals(TOTALS.index) and "looks like the totals" in caplog.text
