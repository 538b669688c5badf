"""CUB's `resnet_fc1000`: a third party's ResNet features, joined to the official splits."""

import io
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np

from zslbench.api import Dataset, DatasetRequest, FetchRequest, InputError, match_classes
from zslbench_plugins.datasets import folder, official
from zslbench_plugins.datasets.fetch import fetch_splits
from zslbench_plugins.datasets.layouts.formats.mat_file import read_mat, texts, write_mat
from zslbench_plugins.datasets.layouts.xlsa import HOMES
from zslbench_plugins.datasets.layouts.xlsa_splits import SPLIT_FILE
from zslbench_plugins.datasets.recipes.pinned import Contents, Pinned
from zslbench_plugins.staging import staging

NAME, FEATURES = "cub-resnet", "resnet_fc1000"
FILES = Pinned(
    "rivercold/Zero-Shot-Learning",
    "c7838308e984beebff00f26c7979561e0b6e9543",
    "features/resnet/*/*.mat",
    "33976281dad1d55fcd1435b76886699503b892436a698250077e277f1bc3df14",
    46_862_938,
)
_STEPS = 16  # per unit, as in the board's copy


def load(request: DatasetRequest) -> Dataset:
    """CUB with the features resnet_fc1000 (Wah et al.; a third party's, no terms stated), once fetched."""
    if own := folder.named(NAME, request.root):
        return folder.load(replace(request, folder=own))
    if not _features(request.root).exists():
        raise InputError(f"{NAME} is not in {request.root}. Run `zslbench data fetch {NAME}`.")
    return official.load("CUB", replace(request, features=request.features or FEATURES))


def fetch(request: FetchRequest) -> None:
    """The board's ResNet features of CUB (no terms stated), and the official splits if you lack them."""
    root, target = request.root, _features(request.root)
    contents = None
    if not target.exists():
        print(f"{NAME}: CUB-200-2011, by Wah et al., with features from {FILES.origin}. Terms: none stated.")
        step = f"Reading {request.source}." if request.source else "Downloading 47 MB of features."
        print(step, flush=True)
        contents = FILES.read_all(request)
    fetch_splits(request, "CUB")
    if contents is None:
        return print(f"{NAME}: already in {target.parent}.")
    with staging(target.parent) as stage:
        _write(contents, target.parent / SPLIT_FILE, stage / target.name)
        (stage / target.name).replace(target)
    print(f"{target}: {len(contents)} rows.")
    print("Next:", shlex.join(["zslbench", "compare", "--data", str(root), "--dataset", NAME]))


def _features(root: Path) -> Path:
    return root / HOMES / "CUB" / f"{FEATURES}.mat"


def _write(contents: Contents, splits: Path, target: Path) -> None:
    """Write the features as one .mat file. The files' sorted order is the official splits' row order."""
    from scipy.io import loadmat

    class_names = texts(read_mat(splits, ("allclasses_names",))["allclasses_names"])
    folders = [name.split("/")[-2] for name in contents]
    labels = match_classes(folders, class_names, f"{splits} lacks these classes of CUB")
    rows = [loadmat(io.BytesIO(content))["feats"]["fc1000"][0, 0].ravel() for content in contents.values()]
    features = np.round(np.stack(rows) * _STEPS) / _STEPS + 0.0  # a fingerprint tells −0 from 0
    write_mat(target, {"features": features.T, "labels": (labels + 1).astype(np.uint8)[:, None]})
