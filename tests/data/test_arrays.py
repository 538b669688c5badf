import numpy as np
import pandas as pd
import pytest

import zslbench
from tests.data.layouts import ATTRIBUTES, FEATURES, SAMPLES, content, load_folder, write_folder
from zslbench.api import InputError

FRAME = pd.DataFrame(ATTRIBUTES, index=["furry", "big size", "légs"]).T


@pytest.mark.parametrize(
    "attributes", [ATTRIBUTES, FRAME, FRAME[::-1], FRAME.T, FRAME.reset_index(names="Class")]
)
@pytest.mark.parametrize("features", [FEATURES, FEATURES.T, FEATURES.tolist(), pd.DataFrame(FEATURES)])
def test_arrays_and_frames_give_the_dataset_that_a_folder_gives(tmp_path, features, attributes):
    labels, held_out = pd.Series(SAMPLES, dtype="category"), np.arange(18) >= 12
    made = zslbench.make_dataset(
        features, labels, attributes, unseen={"PS": {"café", "007"}}, held_out=held_out
    )
    assert content(made) == content(load_folder(write_folder(tmp_path)))


@pytest.mark.parametrize("transposed", [False, True])
def test_a_described_class_with_no_sample_is_kept(tmp_path, transposed):
    frame = pd.concat([pd.DataFrame([[9, 8, 7]], ["bear"], FRAME.columns), FRAME])
    table = frame.T.to_csv() if transposed else frame.to_csv() + "Total,1,2,3\n"
    write_folder(tmp_path, attributes=table)
    for dataset in (zslbench.make_dataset(FEATURES, SAMPLES, frame), load_folder(tmp_path)):
        assert dataset.class_names == (*sorted(ATTRIBUTES), "bear")
        assert dataset.table("attributes").values[-1].tolist() == [9, 8, 7]
    with pytest.raises(InputError, match="no sample: 'bear'"):
        load_folder(write_folder(tmp_path / "b", attributes=table, splits="split,unseen_class\nPS,bear"))

    (tmp_path / "words.csv").write_text(FRAME.to_csv())
    assert len(load_folder(tmp_path).table("words").values) == 6


def test_numbered_labels_index_a_bare_array():
    vectors = np.arange(24.0).reshape(12, 2)
    made = zslbench.make_dataset(np.ones((12, 3)), np.arange(12.0)[:, None], vectors, unseen=range(10, 12))
    assert np.array_equal(made.table("attributes").values[made.labels], vectors)
    assert (made.splits[0].name, made.splits[0].test_unseen.tolist()) == ("own", [10, 11])


def test_later_changes_to_the_array_do_not_reach_the_dataset():
    features = FEATURES.astype(np.float32)
    made = zslbench.make_dataset(features, SAMPLES)
    features[:] = 0
    assert made.features.tolist() == FEATURES.tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"attributes": FRAME.to_numpy()}, "labels must number its rows, 0 to 5"),
        ({"attributes": FRAME.rename({"café": "cafe"})}, "did you mean 'cafe'"),
        ({"attributes": FRAME.assign(note="text")}, "Column 'note' of attributes"),
        ({"attributes": FRAME.assign(furry=np.nan)}, "NaN"),
        ({"features": pd.DataFrame(FEATURES).assign(name=SAMPLES)}, "Column 'name' of features"),
        ({"features": pd.DataFrame(FEATURES), "labels": pd.Series(SAMPLES)[::-1]}, "another order"),
        ({"labels": [None, *SAMPLES[1:]]}, "no value at position 0"),
        ({"labels": np.eye(18)}, "not a table"),
        ({"labels": SAMPLES[1:]}, "18 feature rows but 17 labels"),
        ({"unseen": ["café", "grizly bear"]}, "did you mean 'grizzly bear'"),
        ({"held_out": np.arange(18)}, "True or False"),
    ],
)
def test_bad_arrays(changes, message):
    with pytest.raises(InputError, match=message):
        zslbench.make_dataset(**{"features": FEATURES, "labels": SAMPLES, "attributes": FRAME} | changes)
