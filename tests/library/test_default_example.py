"""The default run's example, in which half of the attributes are unreliable."""

import numpy as np
import pytest

import zslbench
from tests.commands import write_plugin
from zslbench.catalog.catalog import Catalog
from zslbench.library.comparison import Comparison
from zslbench.report.summary import summary

UNRELIABLE = "attributes:unreliable"


def test_each_attribute_gets_a_shuffled_copy():
    catalog, digits = Catalog.load(), zslbench.load_dataset("digits")
    real, found = digits.table("attributes"), catalog.information(digits, UNRELIABLE)
    own, copies = np.hsplit(found.values, 2)
    assert np.array_equal(own, real.values) and found.columns[14] == "tens top (shuffled)"
    assert np.array_equal(np.sort(copies, axis=0), np.sort(own, axis=0))
    assert np.abs(np.corrcoef(own.T, copies.T)[:14, 14:]).max() < 0.4
    assert np.array_equal(catalog.information(digits, UNRELIABLE).values, found.values)


def test_the_example_keeps_its_own_entries_beside_a_plugin(tmp_path):
    runs = Comparison(plugins=[write_plugin(tmp_path, mine="pass")]).runs()
    assert {run.case.subject.aux for run in runs if run.entry.label == "mine"} == {"attributes"}
    example = [run.entry.label for run in runs if run.case.subject.aux == UNRELIABLE]
    assert example[:3] == ["latem", "latem+ias", "latem+random(keep=like(ias))"] and len(example) == 9


@pytest.mark.parametrize(
    ("choice", "count"),
    [
        ({"methods": "dap+ias"}, 2),
        ({"methods": "dap+random(keep=like(ias))"}, 2),
        ({"methods": "exem"}, 2),
        ({"datasets": "digits"}, 22),
        ({"aux": "attributes"}, 22),
    ],
)
def test_a_choice_of_entries_or_data_leaves_the_example_out(choice, count):
    assert [run.case.subject.aux for run in Comparison(**choice).runs()] == ["attributes"] * count


def test_the_table_says_that_the_attributes_are_unreliable():
    comparison = Comparison(methods="sae", splits="SS", aux=UNRELIABLE, trials=1, folds=1, progress=False)
    notes = " ".join(summary(comparison.records())[0].notes)
    assert "Half of these 28 attributes are unreliable by construction" in notes
