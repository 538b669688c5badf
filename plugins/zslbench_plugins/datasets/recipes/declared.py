"""Fetches and loads the dataset that a recipe declares."""

import logging
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from zslbench.api import (
    Dataset,
    DatasetRequest,
    ExtractRequest,
    FetchRequest,
    Floats,
    InputError,
    Recipe,
    Split,
    find_name,
    match_classes,
)
from zslbench_plugins.datasets import folder
from zslbench_plugins.datasets.extract.kinds import commonest_kind
from zslbench_plugins.datasets.extract.samples import Samples, labelled_texts
from zslbench_plugins.datasets.extract.writing import features_name, write_features
from zslbench_plugins.datasets.layouts.files import entries
from zslbench_plugins.datasets.layouts.formats.csv_file import write_csv
from zslbench_plugins.datasets.layouts.formats.table import read_table
from zslbench_plugins.datasets.layouts.formats.yaml_file import read_yaml, write_yaml
from zslbench_plugins.datasets.layouts.inventory import OUT_OF_SCOPE, Source
from zslbench_plugins.datasets.layouts.parts.descriptions import write_descriptions
from zslbench_plugins.datasets.layouts.xlsa import HOMES
from zslbench_plugins.datasets.recipes.backbones import Backbone, backbone_of
from zslbench_plugins.datasets.recipes.declaration import Declaration, File
from zslbench_plugins.datasets.recipes.reader import Reader
from zslbench_plugins.datasets.recipes.selection import Row, selected
from zslbench_plugins.datasets.recipes.sources import READERS
from zslbench_plugins.encoders.images import ImageEncoder
from zslbench_plugins.encoders.sounds import SoundEncoder
from zslbench_plugins.encoders.texts import text_encoder
from zslbench_plugins.staging import staging

_MARK, _SAMPLES = "fetched_as", "samples.csv"
log = logging.getLogger("zslbench")


@dataclass(frozen=True)
class DeclaredSet:
    name: str
    declaration: Declaration

    @property
    def backbone(self) -> Backbone:
        return backbone_of(self.declaration.backbone)

    def load(self, request: DatasetRequest) -> Dataset:
        if (home := folder.named(self.name.casefold(), request.root) or self._users(request.root)) is None:
            raise InputError(f"{self.name} is not in {request.root}. Run `zslbench data fetch {self.name}`.")
        if not self._is_fetched(home):
            return folder.load(replace(request, folder=home))
        default = features_name(self.backbone.name)
        features = request.features or (default if (home / f"{default}.npy").exists() else None)
        dataset = folder.load(replace(request, features=features, folder=home))
        return replace(dataset, splits=[*map(_in_its_family, dataset.splits)])

    def fetch(self, request: FetchRequest) -> None:
        out, descriptions = request.root / self.name, self.declaration.descriptions
        if self._begin(request):
            with self._reader(request) as reader:
                parts = [*map(reader.named_rows, self.declaration.rows)]
                rows, copies = selected(parts, self.declaration)
                sampled = {row.label for row in rows}
                print(f"Keeping {len(rows):,} rows of {len(sampled)} classes. Copies left out: {copies:,}.")
                if not (out / _SAMPLES).exists():
                    self._write_classes(reader, sampled, out)
                (self._save if self.declaration.is_ready else self._embed)(rows, request)
        if descriptions and not (out / "descriptions.csv").exists():
            self._describe(descriptions, request)
        if self.declaration.out_of_scope and not (out / OUT_OF_SCOPE).exists():
            with self._reader(request) as reader:
                (others := reader.stage / OUT_OF_SCOPE).mkdir()
                reader.out_of_scope(self.declaration.out_of_scope, others)
                others.replace(out / OUT_OF_SCOPE)

    def _users(self, root: Path) -> Path | None:
        """A user's folder of this name that has no samples.csv, such as one of Tip-Adapter's caches."""
        folders = (
            path for parent in (Path(), root, root / "data", root / HOMES) for path in parent.glob("*/")
        )
        namesakes = (path for path in folders if path.name.casefold() == self.name.casefold())
        return next((path for path in namesakes if entries(path) and not self._is_fetched(path)), None)

    def _begin(self, request: FetchRequest) -> bool:
        """Announce the download, and return False if the dataset is already there."""
        out, backbone, declared = request.root / self.name, self._model(request), self.declaration
        for other in entries(request.root) if request.root.is_dir() else ():
            is_namesake = other.name.casefold() == self.name.casefold()
            if is_namesake and (not other.is_dir() or (entries(other) and not self._is_fetched(other))):
                raise InputError(
                    f"{other} is yours, so nothing was fetched. Move it, or give another --data."
                )
        if declared.is_ready and request.backbone:
            raise InputError(f"{self.name} comes as ready features, so it takes no --backbone.")
        name = features_name(backbone.name)
        is_done = (out / f"{name}.npy").exists() and read_yaml(out, name).get("backbone") == backbone.name
        if is_done and not Path(backbone.name).is_dir():  # a folder may hold another model by now
            print(f"{self.name}: already in {out}.")
            return False
        megabytes = declared.megabytes or sum(part.size for part in declared.rows) / 1e6
        data = f"Reading {request.source}" if request.source else f"Downloading {megabytes:.1f} MB of data"
        size = f" ({backbone.megabytes} MB, downloaded once)" if backbone.megabytes else ""
        purpose = "keep it" if declared.is_ready else f"embed it with {backbone.name}{size}"
        print(f"{self.name}: {declared.citation}. The copy of {declared.copy_of}. Terms: {declared.terms}.")
        print(f"{data}, to {purpose} in {out}.", flush=True)
        return True

    def _model(self, request: FetchRequest) -> Backbone:
        return self.backbone if request.backbone in (None, self.backbone.name) else Backbone(request.backbone)

    @contextmanager
    def _reader(self, request: FetchRequest) -> Iterator[Reader]:
        reader = READERS[find_name("reader", self.declaration.reader, READERS)]
        with staging(request.root) as stage:
            try:
                yield reader(self.declaration, request, stage)
            except InputError as error:
                raise InputError(str(error).replace(f"{stage}/", "")) from error

    def _write_classes(self, reader: Reader, sampled: set[str], out: Path) -> None:
        """Create the folder, with a dataset.yaml that marks it as fetched, the splits and any attributes."""
        listed = [name for name in dict.fromkeys(map(reader.renamed, reader.listed)) if name in sampled]
        classes = listed + sorted(sampled.difference(listed))
        unseen = [(split, name) for split, names in reader.splits(classes).items() for name in names]
        match_classes((name for _, name in unseen), classes, "`splits` lists classes with no row")
        attributes = reader.attributes(classes)
        with staging(out):
            write_yaml(out / "dataset.yaml", {**self.declaration.facts, _MARK: self.name})
            if unseen:
                write_csv(out / "splits.csv", ["split", "unseen_class"], unseen)
            if listed:
                lines = (f"{number} {name}\n" for number, name in enumerate(classes, 1))
                (out / "classes.txt").write_text("".join(lines), encoding="utf-8")
            if attributes:
                attributes.replace(out / f"attributes{attributes.suffix}")

    def _describe(self, file: File, request: FetchRequest) -> None:
        """Add the class descriptions. A failure only warns, if the dataset runs without them."""
        out = request.root / self.name
        classes = sorted(set(read_table(Source.alone(out / _SAMPLES), "class").texts("class")))
        try:
            with self._reader(request) as reader:
                write_descriptions(reader.stage, reader.descriptions(file, classes))
                (reader.stage / "descriptions.csv").replace(out / "descriptions.csv")
        except InputError as error:
            if self.declaration.default_aux.endswith("descriptions"):
                raise
            log.warning("%s Fetch again to add the class descriptions.", error)

    def _save(self, rows: Sequence[Row], request: FetchRequest) -> None:
        out, name = request.root / self.name, features_name(self.backbone.name)
        if len({np.shape(row.sample) for row in rows}) > 1:  # type: ignore[arg-type]
            raise InputError("The matrices under `rows` differ in width.")
        with staging(out) as stage:
            write_yaml(out / f"{name}.yaml", {"backbone": self.backbone.name, "sample_per": "row"})
            table = ((row.name, row.label, str(int(row.test))) for row in rows)
            write_csv(out / _SAMPLES, ["row", "class", "held_out"], table)
            np.save(stage / "features.npy", np.array([row.sample for row in rows]))
            (stage / "features.npy").replace(out / f"{name}.npy")
        self._suggest(request, name, is_joint=False)

    def _embed(self, rows: Sequence[Row], request: FetchRequest) -> None:
        out, model, samples = request.root / self.name, self._model(request), _samples(rows)
        load: Any = {"image": ImageEncoder, "sound": SoundEncoder, "text": text_encoder}[samples.kind]
        extraction = ExtractRequest(out, out, model.name, request.batch_size, request.device)
        recipe = partial(self._recipe, model == self.backbone)
        written = write_features(
            load(model.name, request.device, model.revision), samples, extraction, recipe
        )
        self._suggest(request, written.features.stem, written.is_joint)

    def _suggest(self, request: FetchRequest, features: str, is_joint: bool) -> None:
        out = request.root / self.name
        is_shadowed = folder.named(self.name.casefold(), request.root) not in (out, None)
        command = ["zslbench", "compare", "--data", str(request.root)]
        command += ["--dataset", str(out.absolute()) if is_shadowed else self.name]
        if is_shadowed or self._model(request) != self.backbone:
            command += ["--features", features]
        print("Next:", shlex.join(command + ["--method", "cosine", "--method", "residual"] * is_joint))

    def _recipe(self, is_default: bool, inputs: str, features: Floats) -> Recipe | None:
        if is_default and not self.declaration.sketch:
            sketch = [*Recipe.of(inputs, features[::100]).sketch]
            print(f"To have others' features checked against yours, add to the recipe: sketch: {sketch}")
        elif is_default and not Recipe(inputs, self.declaration.sketch).gives(features[::100]):
            log.warning(
                "Your features of %s differ from the recipe's by more than rounding, so a board will show "
                "them in a column of their own. constraints.txt has the tested libraries.",
                self.name,
            )
            return None
        return Recipe.of(inputs, features)

    def _is_fetched(self, home: Path) -> bool:
        return read_yaml(home, "dataset").get(_MARK) == self.name


def _samples(rows: Sequence[Row]) -> Samples:
    if not (paths := [row.sample for row in rows if isinstance(row.sample, Path)]):
        train, test = ([(row.name, row.label) for row in rows if row.test == side] for side in (False, True))
        return labelled_texts(train, test)
    top = posixpath.commonpath([row.name for row in rows])
    names, classes = [row.name.removeprefix(f"{top}/") for row in rows], [row.label for row in rows]
    return Samples(commonest_kind(paths), names, classes, paths, [row.test for row in rows])


def _in_its_family(split: Split) -> Split:
    """The split `published 2` is the member `2` of the family `published`."""
    name, _, member = split.name.partition(" ")
    return replace(split, name=name, member=member)
