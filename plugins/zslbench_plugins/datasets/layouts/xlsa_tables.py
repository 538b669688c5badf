"""Class tables in the layout of Xian et al.: the `att` of att_splits.mat, and of each NAME_splits.mat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from zslbench.api import ClassVectors, Floats, InputError, match_classes, unit_rows
from zslbench_plugins.datasets.layouts.files import entries
from zslbench_plugins.datasets.layouts.formats.mat_file import mat_shapes, read_mat, texts
from zslbench_plugins.datasets.layouts.inventory import Inventory, Roles, Source, Unused
from zslbench_plugins.datasets.layouts.parts.class_tables import Reader, missing_as_zero
from zslbench_plugins.datasets.layouts.parts.contents import Order, order_mend, stated_order
from zslbench_plugins.datasets.layouts.xlsa_splits import SPLIT_FILE

NAMES, SUFFIX = "allclasses_names", "_splits.mat"
_RAW = ("original_att", "att_original")
_DERIVED = "raw and binary values derive from att, as the file has no original_att that matches it"


def mat_tables(
    inventory: Inventory,
    folders: Sequence[Path],
    class_names: Sequence[str],
    attribute_names: Callable[[], list[str]],
    zero_missing: bool,
    split_roles: Roles,
) -> tuple[dict[str, Reader], Roles]:
    """A reader for each NAME_splits.mat in the folders of splits, and the roles of the files used."""
    tables, roles = dict[str, Reader](), dict[Source, str | Unused]()
    is_numbered = NAMES not in mat_shapes(folders[0] / SPLIT_FILE)  # then no table needs class names
    paths = [path for path in entries(folders[0]) if path.name.endswith(SUFFIX)]
    for path in sorted(paths, key=lambda path: path.name != SPLIT_FILE):
        copies = (folder / path.name for folder in folders)
        sources = [Source(copy, inventory) for copy in copies if copy.exists()]
        if sources[0].is_ignored:
            continue
        is_main = path.name == SPLIT_FILE
        name = "attributes" if is_main else path.name.removesuffix(SUFFIX)
        order = stated_order(sources[0], class_names) or Order(class_names if is_numbered else (), "", {})
        headings = attribute_names if is_main else list
        tables[name] = _MatTable(sources, class_names, order.names, headings, zero_missing)
        role, rows = "the attributes" if is_main else "a class table", split_roles.get(sources[0])
        roles |= {**order.roles, sources[0]: f"{rows}, and {role}" if rows else role}
    return tables, roles


@dataclass(frozen=True)
class _MatTable:
    sources: Sequence[Source]  # one for each member of a family of splits
    class_names: Sequence[str]
    order: Sequence[str]  # of a file that names no class; empty if nothing says
    attribute_names: Callable[[], list[str]]
    zero_missing: bool

    def __call__(self) -> ClassVectors:
        first, *others = map(self._read, self.sources)
        for source, other in zip(self.sources[1:], others, strict=True):
            if not np.array_equal(first.values, other.values):
                raise InputError(
                    f"att in {source} differs from that in {self.sources[0].label}. The splits of a family "
                    "share their class vectors, so make a dataset folder for each."
                )
        return first

    def _read(self, source: Source) -> ClassVectors:
        """Read `original_att` if it matches `att`, and else `att`, which people often replace alone."""
        path = source.path
        variables = read_mat(path, ("att",), (NAMES, "attribute_names", *_RAW))
        if not (own_names := texts(variables[NAMES]) if NAMES in variables else self.order):
            mend = order_mend(source, has_own_order=True)
            raise InputError(
                f"{path} has no {NAMES}, so its vectors cannot be joined to the classes. {mend}."
            )
        problem = f"{path} needs one vector for each of these classes"
        order = match_classes(self.class_names, own_names, problem)
        unit = _att(variables["att"], len(own_names), path)
        candidates = ((key, raw) for key in _RAW for raw in _orientations(variables.get(key), len(own_names)))
        key, values = next((each for each in candidates if _same_directions(each[1], unit)), ("att", unit))
        is_derived = key == "att" and path.name == SPLIT_FILE
        is_listed_apart = "attribute_names" not in variables
        names = self.attribute_names() if is_listed_apart else texts(variables["attribute_names"])
        vectors = ClassVectors(
            values[order],
            names if len(names) == unit.shape[1] else [],
            note=_DERIVED if is_derived else "",
            optional_names=is_listed_apart,
            origin=f"{source.label}: {key}",
        )
        return missing_as_zero(vectors, scaled=is_derived) if self.zero_missing else vectors


def _att(value: Any, classes: int, path: Path) -> Floats:
    if not (candidates := _orientations(value, classes)):
        raise InputError(f"att in {path} must be numbers, with a column for each of the {classes} classes.")
    if len(candidates) > 1:
        candidates = [rows for rows in candidates if np.allclose(rows, unit_rows(rows), atol=1e-5)]
    if not candidates:
        raise InputError(
            f"att in {path} is {classes} × {classes}, so a class may be a row or a column. "
            "Scale each class's vector to length 1, as the official files do."
        )
    return candidates[0]


def _orientations(value: Any, classes: int) -> list[Floats]:
    """The matrix and its transpose, each if it has a row per class. The official orientation is first."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf" or value.ndim > 2:
        return []
    matrix = np.atleast_2d(value).astype(np.float64)
    return [rows for rows in (matrix.T, matrix) if len(rows) == classes]


def _same_directions(raw: Floats, unit: Floats) -> bool:
    return raw.shape == unit.shape and np.allclose(unit_rows(raw), unit_rows(unit), atol=1e-5)
