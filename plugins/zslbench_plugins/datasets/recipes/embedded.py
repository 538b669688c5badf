"""Loading and fetching a public dataset whose samples are embedded on the user's machine."""

import logging
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from zslbench.api import Dataset, DatasetRequest, ExtractRequest, FetchRequest, Floats, InputError, Recipe
from zslbench_plugins.datasets import folder
from zslbench_plugins.datasets.extract.samples import Samples
from zslbench_plugins.datasets.extract.writing import features_name, write_features
from zslbench_plugins.datasets.layouts.files import entries
from zslbench_plugins.datasets.layouts.formats.yaml_file import read_yaml, write_yaml
from zslbench_plugins.encoders.images import ImageEncoder
from zslbench_plugins.encoders.texts import DEFAULT_MODEL, text_encoder
from zslbench_plugins.staging import staging

_MARK = "fetched_as"


@dataclass(frozen=True)
class Backbone:
    name: str
    revision: str
    megabytes: int


MINILM = Backbone(DEFAULT_MODEL, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91)
SIGLIP = Backbone("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", 816)


@dataclass(frozen=True)
class EmbeddedSet:
    name: str
    megabytes: float  # to download
    facts: Mapping[str, str]  # for dataset.yaml: its credit, terms and settings
    backbone: Backbone  # the default
    sketch: tuple[float, ...]  # of every hundredth row of that backbone's features, as `Recipe.of` gives it

    def load(self, request: DatasetRequest) -> Dataset:
        if (home := folder.named(self.name, request.root)) is None:
            raise InputError(f"{self.name} is not in {request.root}. Run `zslbench data fetch {self.name}`.")
        default = features_name(self.backbone.name)
        has_default = self._is_fetched(home) and (home / f"{default}.npy").exists()
        features = request.features or (default if has_default else None)
        return folder.load(replace(request, features=features, folder=home))

    def begin(self, request: FetchRequest) -> bool:
        """Announce the download, and return False if the dataset is already there."""
        out, backbone = request.root / self.name, request.backbone or self.backbone.name
        for other in entries(request.root) if request.root.is_dir() else ():
            is_namesake = other.name.casefold() == self.name
            if is_namesake and (not other.is_dir() or (entries(other) and not self._is_fetched(other))):
                raise InputError(
                    f"{other} is yours, so nothing was fetched. Move it, or give another --data."
                )
        name = features_name(backbone)
        is_done = (out / f"{name}.npy").exists() and read_yaml(out, name).get("backbone") == backbone
        if is_done and not Path(backbone).is_dir():  # a folder may hold another model by now
            print(f"{self.name}: already in {out}.")
            return False
        data = f"Reading {request.source}" if request.source else f"Downloading {self.megabytes:g} MB of data"
        size = f" ({self.backbone.megabytes} MB, downloaded once)" if backbone == self.backbone.name else ""
        print(f"{self.name}: {self.facts['citation']}. Terms: {self.facts['terms']}.")
        print(f"{data}, to embed it with {backbone}{size} in {out}.", flush=True)
        return True

    def home(self, request: FetchRequest) -> Path:
        """Create the dataset's folder, with a dataset.yaml that marks it as fetched."""
        out = request.root / self.name
        with staging(out) as stage:
            if not self._is_fetched(out):
                write_yaml(stage / "dataset.yaml", {**self.facts, _MARK: self.name})
                (stage / "dataset.yaml").replace(out / "dataset.yaml")
        return out

    def embed(self, samples: Samples, request: FetchRequest, held_out: float | None = None) -> None:
        name, out = request.backbone or self.backbone.name, self.home(request)
        is_default = name == self.backbone.name
        load = ImageEncoder if samples.kind == "image" else text_encoder
        encoder = load(name, request.device, self.backbone.revision if is_default else None)
        extraction = ExtractRequest(out, out, name, request.batch_size, request.device, held_out)
        written = write_features(encoder, samples, extraction, partial(self._recipe, is_default))
        is_shadowed = folder.named(self.name, request.root) not in (out, None)
        command = ["zslbench", "compare", "--data", str(request.root)]
        command += ["--dataset", str(out.absolute()) if is_shadowed else self.name]
        if is_shadowed or not is_default:
            command += ["--features", written.features.stem]
        if written.is_joint:
            command += ["--method", "cosine", "--method", "residual"]
        print("Next:", shlex.join(command))

    def _recipe(self, is_default: bool, inputs: str, features: Floats) -> Recipe | None:
        if is_default and not Recipe(inputs, self.sketch).gives(features[::100]):
            logging.getLogger("zslbench").warning(
                "Your features of %s differ from the recipe's by more than rounding, so a board will show "
                "them in a column of their own. constraints.txt has the tested libraries.",
                self.name,
            )
            return None
        return Recipe.of(inputs, features)

    def _is_fetched(self, home: Path) -> bool:
        return read_yaml(home, "dataset").get(_MARK) == self.name
