"""The dataset interface: features, labels and splits, and the requests to load, get or write them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zslbench.api.arrays import Floats, Ints, chunks, digest, read_only
from zslbench.api.auxiliary import ClassVectors
from zslbench.api.errors import InputError, as_input_error, find_name
from zslbench.api.limits import MAX_CLASSES, check_size
from zslbench.api.names import repeated_names
from zslbench.api.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Split:
    """Row numbers, from 0. The seen classes are those of `train`, the unseen those of `test_unseen`."""

    name: str
    train: Ints
    test_unseen: Ints
    test_seen: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # for generalised zero-shot
    validation: Sequence[Ints] = ()  # the validation classes of each official fold, as labels
    member: str = ""  # which one of a family such as `pairs`
    notes: Mapping[str, str] = field(default_factory=dict)  # for the audit and the record, e.g. "release"

    def __post_init__(self) -> None:
        for rows in ("train", "test_unseen", "test_seen"):
            numbers = _whole_numbers(getattr(self, rows), f"{rows} of split {self.name}")
            object.__setattr__(self, rows, read_only(np.unique(numbers)))
        folds = tuple(_whole_numbers(fold, f"validation of split {self.name}") for fold in self.validation)
        object.__setattr__(self, "validation", folds)

    @classmethod
    def by_classes(
        cls,
        name: str,
        labels: Ints,
        unseen: Ints | Sequence[int],
        held_out: NDArray[np.bool_] | None = None,
        member: str = "",
    ) -> "Split":
        """Test on every row of the `unseen` labels, and train on the others that are not `held_out`."""
        is_unseen = np.isin(labels, unseen)
        is_held = np.zeros(len(labels), bool) if held_out is None else np.asarray(held_out, bool)
        train, test_seen = np.flatnonzero(~is_unseen & ~is_held), np.flatnonzero(~is_unseen & is_held)
        return cls(name, train, np.flatnonzero(is_unseen), test_seen, member=member)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples with their classes. Construction checks it all, and raises InputError with the cause."""

    name: str
    features: Floats  # a row per sample; held as read-only float32
    labels: Ints  # positions in `class_names`
    class_names: Sequence[str]
    tables: Mapping[str, ClassVectors | Callable[[], ClassVectors]] = field(default_factory=dict)
    splits: Sequence[Split] = ()
    features_name: str = "features"
    held_out: NDArray[np.bool_] | None = None  # rows that generated splits test on while their class is seen
    descriptions: Sequence[str | Sequence[str]] = ()  # a text, or several, for each class
    provenance: Mapping[str, str] = field(default_factory=dict)  # backbone, citation and the like
    demo: bool = False
    default_aux: str = "attributes"
    text_tower: str = ""  # the model that embeds texts in the space of the features: NAME or NAME@REVISION
    recipe: Recipe | None = None  # stands for the features in the fingerprint, while it gives them
    files: Mapping[str, str] = field(default_factory=dict)  # for the audit: what each file was taken for
    feature_names: Sequence[str] = ()  # the headings of the features, by which a model matches new columns
    sample_tables: Mapping[str, Floats] = field(default_factory=dict)  # each with a row per sample
    class_order: Sequence[int] = ()  # the labels as the source orders them, if not as `class_names` does
    validation_rows: NDArray[np.bool_] | None = None  # the source's own, which are never drawn as shots
    out_of_scope: Floats | Callable[[], Floats] | None = None  # feature rows that belong to no class

    def __post_init__(self) -> None:
        features = _float32_matrix(self.features, f"Features {self.features_name} of {self.name}")
        object.__setattr__(self, "features", read_only(features))
        object.__setattr__(self, "labels", read_only(_whole_numbers(self.labels, f"Labels of {self.name}")))
        object.__setattr__(self, "class_names", tuple(map(str, self.class_names)))
        for flags in ("held_out", "validation_rows"):
            if getattr(self, flags) is not None:
                object.__setattr__(self, flags, read_only(np.asarray(getattr(self, flags), bool)))
        tables = {
            n: _float32_matrix(t, f"The values of sample table {n}") for n, t in self.sample_tables.items()
        }
        object.__setattr__(self, "sample_tables", tables)
        # What a loader added is dropped if replace(dataset, ...) has changed the sizes that it was for.
        if len(self.feature_names) != features.shape[1]:
            object.__setattr__(self, "feature_names", ())
        if sorted(self.class_order) != [*range(len(self.class_names))]:
            object.__setattr__(self, "class_order", ())
        if self.validation_rows is not None and self.validation_rows.shape != self.labels.shape:
            object.__setattr__(self, "validation_rows", None)
        self._check_classes()
        self._check_samples()
        split_names = [f"{split.name} {split.member}".strip().casefold() for split in self.splits]
        if twice := repeated_names(split_names):
            raise InputError(f"{self.name} has two splits named {twice[0]}.")
        for split in self.splits:
            self.check_split(split)

    def table(self, name: str) -> ClassVectors:
        """A class table by name. One given as a function is read only now."""
        if not self.tables:
            raise InputError(
                f"{self.name} has no class table such as attributes.csv. Add one, or embed the class names "
                "with --aux text."
            )
        source = self.tables[find_name(f"class table of {self.name}", name, self.tables)]
        table = source() if callable(source) else source
        if (rows := len(table.values)) != len(self.class_names):
            raise InputError(f"Table {name} has {rows} rows for {len(self.class_names)} classes.")
        if table.joint and table.values.shape[1] != self.features.shape[1]:
            raise InputError(
                f"Table {name} has {table.values.shape[1]} columns and the features of {self.name} have "
                f"{self.features.shape[1]}, so they cannot lie in one space."
            )
        return table

    @cached_property
    def _out_of_scope_rows(self) -> Floats | None:
        if self.out_of_scope is None:
            return None
        what = f"The out-of-scope rows of {self.name}"
        rows = _float32_matrix(
            self.out_of_scope() if callable(self.out_of_scope) else self.out_of_scope, what
        )
        if rows.shape[1] != self.features.shape[1] or not np.isfinite(rows).all():
            raise InputError(f"{what} need {self.features.shape[1]} finite features each.")
        return rows

    @property
    def phrases(self) -> tuple[tuple[str, ...], ...]:
        """Each class's descriptions as a tuple, even where a single text was given."""
        return tuple((texts,) if isinstance(texts, str) else tuple(texts) for texts in self.descriptions)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the features, labels and class names. File names and formats do not affect it."""
        if self.recipe and self.recipe.gives(self.features):
            return digest(self.recipe.name, *self.features.shape, self.labels, *self.class_names)
        return digest(self.features, self.labels, *self.class_names)

    def check_split(self, split: Split) -> None:
        """Raise InputError unless the split is a zero-shot split of this dataset."""
        where = f"Split {split.name} of {self.name}"
        rows = np.concatenate([split.train, split.test_unseen, split.test_seen])
        if len(rows) and (rows.min() < 0 or rows.max() >= len(self.labels)):
            raise InputError(f"{where} refers to rows outside the {len(self.labels)} samples.")
        seen, unseen = np.unique(self.labels[split.train]), np.unique(self.labels[split.test_unseen])
        if len(both := np.intersect1d(seen, unseen)):
            raise InputError(f"{where} has classes that are both seen and unseen: {self._names(both)}.")
        if min(len(seen), len(unseen)) < 2:
            raise InputError(
                f"{where} has {len(seen)} seen and {len(unseen)} unseen classes; it needs 2 of each."
            )
        if repeated := len(rows) - len(np.unique(rows)):
            raise InputError(f"{where} uses {repeated} rows twice, for training and test or in both tests.")
        if len(untrained := np.setdiff1d(self.labels[split.test_seen], seen)):
            raise InputError(
                f"{where} holds out rows of classes with no training row: {self._names(untrained)}."
            )

    def _check_classes(self) -> None:
        classes = len(self.class_names)
        if classes > MAX_CLASSES:
            raise InputError(f"{self.name} has {classes:,} classes; the limit is {MAX_CLASSES:,}.")
        if twice := repeated_names(self.class_names):
            raise InputError(f"{self.name} has two classes named {twice[0]!r}.")
        if len(self.descriptions) not in (0, classes):
            raise InputError(f"{self.name} has {len(self.descriptions)} descriptions for {classes} classes.")
        if () in self.phrases:
            raise InputError(f"{self.name} has no description of {self.class_names[self.phrases.index(())]}.")

    def _check_samples(self) -> None:
        count = len(self.features)
        if self.labels.shape != (count,):
            raise InputError(f"{self.name} has {count} feature rows but {self.labels.size} labels.")
        if self.held_out is not None and self.held_out.shape != self.labels.shape:
            raise InputError(f"held_out of {self.name} needs a value for each of {count} samples.")
        for name, table in self.sample_tables.items():
            if len(table) != count:
                raise InputError(f"Sample table {name} has {len(table)} rows for {count} samples.")
        if self.labels.min() < 0 or self.labels.max() >= len(self.class_names):
            raise InputError(f"Labels of {self.name} must run from 0 to {len(self.class_names) - 1}.")
        for rows in chunks(count):
            if not (finite := np.isfinite(self.features[rows])).all():
                row, column = np.argwhere(~finite)[0] + (rows.start + 1, 1)
                raise InputError(
                    f"Features {self.features_name} of {self.name} have a NaN or infinite value "
                    f"in row {row}, column {column}."
                )

    def _names(self, labels: Ints) -> str:
        more = ", ..." if len(labels) > 10 else ""
        return ", ".join(self.class_names[label] for label in labels[:10]) + more


def _float32_matrix(values: Any, what: str) -> Floats:
    with as_input_error(f"{what} must be a table of numbers", TypeError, ValueError):
        matrix = np.asarray(values)
        if matrix.ndim != 2 or matrix.size == 0:
            raise InputError(f"{what} need a row per sample, not shape {matrix.shape}.")
        is_ready = matrix.dtype == np.float32 and matrix.flags.c_contiguous
        check_size(what, len(matrix), matrix.shape[1], 0 if is_ready else 4)
        with np.errstate(over="ignore"):  # a value past float32 becomes infinite, and is reported as that
            return np.ascontiguousarray(matrix, np.float32)


def _whole_numbers(values: Any, what: str) -> Ints:
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "iuf" or (np.mod(array, 1) != 0).any()):
        raise InputError(f"{what} must be whole numbers that count from 0, not {array.dtype} values.")
    return array.astype(np.int64)


@dataclass(frozen=True)
class DatasetRequest:
    """What a dataset loader is given."""

    root: Path  # `--data`
    features: str | None = None  # `--features`
    folder: Path | None = None  # the user's folder; only the loader named `folder` gets one


DatasetLoader: TypeAlias = Callable[[DatasetRequest], Dataset]


@dataclass(frozen=True)
class FetchRequest:
    """What `zslbench data fetch NAME...` asks for."""

    names: tuple[str, ...]  # those typed that map to this function, which is called once for them all
    root: Path  # `--data`
    source: str | None  # `--from`
    backbone: str | None = None  # None leaves the choice to the fetcher
    batch_size: int = 32
    device: str = "cpu"


@dataclass(frozen=True)
class ExtractRequest:
    """What `zslbench data extract SOURCE` asks for."""

    source: Path
    out: Path
    backbone: str | None  # None leaves the choice to the extractor
    batch_size: int
    device: str  # "cpu" or "cuda"
    held_out: float | None = None  # the share of each class's rows to test on while it is seen


@dataclass(frozen=True)
class ExportRequest:
    """What `zslbench data export` asks for."""

    dataset: Dataset  # with `--aux` as its table `attributes`, and without the tables that cannot be read
    splits: Mapping[Split, Sequence[Ints]]  # those to write, each with the validation classes of its folds
    name: str  # `--name`, or else the dataset's
    out: Path
