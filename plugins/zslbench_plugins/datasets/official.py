"""AWA1, AWA2, CUB, SUN and APY, with the standard (SS) and proposed (PS) splits of Xian et al."""

from collections.abc import Callable
from functools import partial

from zslbench.api import Dataset, DatasetRequest, InputError, hookimpl
from zslbench_plugins.datasets.files.features import feature_files
from zslbench_plugins.datasets.files.xlsa import read_dataset

CITATIONS = {
    "AWA1": "Lampert, Nickisch and Harmeling, CVPR 2009",
    "AWA2": "Xian, Lampert, Schiele and Akata, TPAMI 2019",
    "CUB": "Wah, Branson, Welinder, Perona and Belongie, 2011",
    "SUN": "Patterson and Hays, CVPR 2012",
    "APY": "Farhadi, Endres, Hoiem and Forsyth, CVPR 2009",
}


def load(name: str, request: DatasetRequest) -> Dataset:
    home = request.root / "xlsa17" / "data" / name
    if not home.is_dir() or not feature_files(home):
        raise InputError(f"{name} needs res101.mat and att_splits.mat in {home}. Run `zslbench data fetch`.")
    return read_dataset(name, home, request.features, {"citation": CITATIONS[name]})


@hookimpl
def zslbench_datasets() -> dict[str, Callable[[DatasetRequest], Dataset]]:
    return {name: partial(load, name) for name in CITATIONS}
