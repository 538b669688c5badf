"""The module names that programs and registries written for zslbench 0.1 may hold."""

import pkgutil
import subprocess
import sys

import pytest

from zslbench.catalog.catalog import Catalog
from zslbench.identity.sources import code_of

STZSL, IAS = "zslbench_plugins.methods.stzsl", "zslbench_plugins.postprocessors.ias"
MOVED_STUDIES = {
    "stzsl": (STZSL, ["rounds", "lenders", "sample_map", "one_step_against_two"]),
    "ias_subsets": (IAS, ["curve", "confusion", "overlap", "bound"]),
    "ias_generator": (IAS, ["sample_map", "distances", "predicted_attributes"]),
}


def run_fresh(code):
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("module", MOVED_STUDIES)
def test_a_study_is_found_under_its_released_name(module):
    (package, functions), released = MOVED_STUDIES[module], f"zslbench_plugins.studies.{module}"
    run_fresh(f"import pkgutil; pkgutil.resolve_name('{released}:{functions[0]}')")
    for function in functions:
        found = pkgutil.resolve_name(f"{released}:{function}")
        assert found is pkgutil.resolve_name(f"{package}.studies:{function}")


@pytest.mark.parametrize(
    "name", [STZSL, IAS, "zslbench_plugins.methods.*", "zslbench_plugins.postprocessors.*"]
)
def test_a_registry_may_name_the_built_in_plugins(name, tmp_path):
    (tmp_path / "registry.yaml").write_text(f"plugins: [{name}]")
    catalog = Catalog.load(tmp_path / "registry.yaml")
    assert catalog.definitions("stzsl+ias") == Catalog.load().definitions("stzsl+ias") is not None
    assert catalog.names("method") == Catalog.load().names("method") and not catalog.discovery.broken


def test_the_classes_and_the_generator_import_from_their_released_modules():
    run_fresh(
        "from zslbench_plugins.numerics.avae import generate\n"
        f"from {STZSL} import STZSL, TransductiveSTZSL\n"
        f"from {IAS} import IAS"
    )


def test_loading_the_papers_and_their_studies_imports_nothing_heavy():
    run_fresh(
        f"import sys, {STZSL}.studies, {IAS}.studies\n"
        "from zslbench.catalog.catalog import Catalog\n"
        "Catalog.load()\n"
        "assert not {'torch', 'sklearn', 'pandas', 'matplotlib'} & sys.modules.keys()"
    )


@pytest.mark.parametrize("package", [STZSL, IAS])
def test_editing_a_study_does_not_outdate_the_papers_records(package):
    files = {source.path.name for source in code_of(None, package).sources.values()}
    assert len(files) > 5 and not files & {"studies.py", "plots.py"}
