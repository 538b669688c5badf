import numpy as np
import pytest
from scipy import integrate, stats

from tests.toys import toy_dataset
from zslbench import compare
from zslbench.api import InputError
from zslbench.catalog.catalog import Catalog
from zslbench.engine.cases import Choices
from zslbench.library import analysis
from zslbench.records.store import Store
from zslbench.report.findings import save_findings
from zslbench_plugins.postprocessors.ias.studies import gaussian_distances, theorem_1

STUDIES = Catalog.load().registry.studies


def conduct(name, folder, *methods):
    choices = Choices(folder, [toy_dataset(noise=1, per_class=20)], methods, trials=2, folds=1)
    ((_, findings),) = analysis.analyze(Catalog.load(), STUDIES[name], choices, (), Store(folder / "store"))
    return findings


def accuracies(*methods):
    dataset = toy_dataset(noise=1, per_class=20)
    return compare(list(methods), dataset, trials=2, folds=1, progress=False)["accuracy"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_every_study_makes_its_page_and_no_record(name, tmp_path):
    many = len(STUDIES[name].methods) > 10
    findings = conduct(name, tmp_path, *["dap", "eszsl", "latem"] * many)
    page = save_findings(tmp_path / "page", name, findings)
    assert findings and all(len(finding.table) for finding in findings)
    assert len(list(page.parent.glob("*.png"))) == sum(finding.draw is not None for finding in findings)
    assert all(".tuning" in file.name for file in tmp_path.glob("store/*/*"))


@pytest.mark.parametrize("name", ["stzsl-rounds", "stzsl-lenders", "ias-curve", "ias-map"])
def test_a_study_refuses_an_entry_of_another_kind(name, tmp_path):
    with pytest.raises(InputError, match=r"This study needs .* not eszsl"):
        conduct(name, tmp_path, "eszsl")


def test_one_step_against_two_refuses_a_projection_that_was_refined(tmp_path):
    with pytest.raises(InputError, match="changes with each round"):
        conduct("stzsl-steps", tmp_path, "stzsl-t")


def test_the_curve_holds_the_figures_of_a_comparison_and_the_oracle_is_its_peak(tmp_path):
    curve, summary = (finding.table for finding in conduct("ias-curve", tmp_path, "dap+ias(keep=0.5)"))
    base, wrapped = accuracies("dap", "dap+ias(keep=0.5)")
    assert summary.loc[0, ["all attributes", "gain"]].tolist() == pytest.approx([base, wrapped - base])
    assert summary.loc[0, "gain, oracle"] == pytest.approx(curve["selected"].max() - base)


def test_the_confusion_diagonals_are_the_accuracies(tmp_path):
    every, kept, dropped = (
        finding.table for finding in conduct("ias-confusion", tmp_path, "dap+ias(keep=0.7)")
    )
    diagonals = [np.diag(table).mean() for table in (every, kept, dropped)]
    assert (
        diagonals[:2] == pytest.approx(accuracies("dap", "dap+ias(keep=0.7)")) and diagonals[2] < diagonals[1]
    )


def test_the_round_that_stops_is_the_methods_result(tmp_path):
    (table,) = (finding.table for finding in conduct("stzsl-rounds", tmp_path))
    assert table["accuracy"][table["stops here"]].tolist() == pytest.approx(accuracies("stzsl-t"))


def test_theorem_1_on_a_case_worked_by_hand():
    codes = np.array([[0.0, 0, 0, 0], [1, 1, 1, 0], [1, 1, 0, 1]])
    predicted = np.array([[0, 0, 0, 1], [1, 1, 1, 0], [1, 1, 1, 0], [0, 0, 0, 0]], bool)
    assert theorem_1(codes, predicted, np.array([0, 1, 2, 0])) == (2, 3 / 16, 0.75, 0.25)


def test_the_distances_agree_with_their_integrals():
    draws = stats.zscore(np.random.default_rng(0).normal(size=(500, 1)), ddof=1)
    found, p, q = gaussian_distances(draws, 1 + 2 * draws), stats.norm(0, 1), stats.norm(1, 2)
    overlap = integrate.quad(lambda x: np.sqrt(p.pdf(x) * q.pdf(x)), -20, 20)[0]
    kl = integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), -20, 20)[0]
    expected = [np.sqrt(2), kl, np.sqrt(1 - overlap), -np.log(overlap)]
    assert list(found.values()) == pytest.approx(expected, abs=1e-4)
