import numpy as np
import pytest
from sklearn.datasets import load_digits

import zslbench
from zslbench.protocol.splits import split_members
from zslbench_plugins.datasets.digits import source_pairs


@pytest.fixture(scope="module")
def digits():
    return zslbench.load_dataset("digits")


def test_each_row_shows_its_number_and_each_number_has_its_segments(digits):
    images, shown = load_digits(return_X_y=True)
    pairs = source_pairs(shown)[0]
    assert np.array_equal(digits.features * 16, images[pairs].reshape(-1, 128))
    assert np.array_equal(shown[pairs] @ [10, 1], digits.labels)
    table = digits.table("attributes")
    assert table.values[:10, 7:].sum(axis=1).tolist() == [6, 2, 5, 5, 4, 5, 6, 3, 7, 6]
    lit = [column for column, on in zip(table.columns, table.values[17], strict=True) if on]
    assert lit == [
        "tens upper right",
        "tens lower right",
        "units top",
        "units upper right",
        "units lower right",
    ]
    assert digits.demo and len(np.unique(table.values, axis=0)) == 100


@pytest.mark.parametrize("name", ["SS", "PS", "folds4", "random3"])
def test_no_source_image_is_in_both_training_and_test(digits, name):
    pairs = source_pairs(load_digits().target)[0]
    for split in split_members(digits, name):
        assert len(set(digits.labels[split.test_unseen])) == 25
        assert not np.isin(pairs[np.r_[split.test_unseen, split.test_seen]], pairs[split.train]).any()
