"""Tells a folder's remaining files apart by what they hold: features, or class information."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from zslbench.api import InputError, find_name
from zslbench_plugins.datasets.layouts.columns import is_label_heading
from zslbench_plugins.datasets.layouts.files import ARRAYS, TABLES, TEXTS
from zslbench_plugins.datasets.layouts.formats.array_files import Shape, shape_text
from zslbench_plugins.datasets.layouts.formats.matrix import (
    ARRAY_NAMES,
    has_numbers_alone,
    shape_of,
    vectors_beside,
)
from zslbench_plugins.datasets.layouts.formats.name_lists import LIST_ROLE, lists_classes, read_list
from zslbench_plugins.datasets.layouts.formats.word_vectors import WordVectors, first_words, vector_width
from zslbench_plugins.datasets.layouts.inventory import FileKind, Roles, Source
from zslbench_plugins.datasets.layouts.parts.class_tables import BareMatrix, ClassTable, NamedTable

OWN_ORDER = "allclasses_names"
_AWA_MATRICES = ("predicate-matrix-continuous", "predicate-matrix-binary")
_ATTRIBUTE_LISTS = ("predicates", "attribute_names", "attributes")


class Order(NamedTuple):
    """The classes of a matrix's rows, where they are listed, and the role of that list."""

    names: Sequence[str]
    listed_in: str
    roles: Roles


def is_usual(source: Source) -> bool:
    """Whether its name alone makes it a feature file. Such files are preferred to others that fit."""
    return source.suffix in (".npy", ".npz", ".mat") or source.path.name.casefold() == "features.csv"


def stated_order(source: Source, own_order: Sequence[str]) -> Order | None:
    """The order that the setting `class_order` gives a file."""
    if not (stated := source.setting("class_order")):
        return None
    lists = {each.file: each for each in source.inventory.sources if each.suffix == ".txt"}
    name = find_name(f"class_order for {source}:", stated, [*lists, OWN_ORDER] if own_order else lists)
    return Order(own_order, name, {}) if name == OWN_ORDER else _listed_in(lists[name], own_order)


def order_mend(source: Source, has_own_order: bool) -> str:
    if has_own_order:
        same = source.example("class_order", OWN_ORDER)
        return f"If it is in the order of att_splits.mat, write {same} in dataset.yaml, or name a list there"
    return f"List its classes in order in classes.txt, or in {source.path.stem}_names.txt"


def _listed_in(source: Source, classes: Sequence[str]) -> Order:
    return Order(read_list(source, classes), source.label, {source: LIST_ROLE})


@dataclass(frozen=True)
class Contents:
    """The class tables among some files, and the shapes of the others, which may be features."""

    tables: Mapping[str, ClassTable]
    shapes: Mapping[Source, Shape | None]  # None if unreadable
    roles: Roles  # a file that could hold the features has none yet

    def feature_files(self, count: int) -> list[Source]:
        """The candidates for the default features of `count` samples, by the first rule that finds any."""
        shapes = {each: shape for each, shape in self.shapes.items() if not is_label_heading(each.name)}
        matrices = [each for each, shape in shapes.items() if shape is None or len(shape) > 1]
        fitting = [each for each in matrices if count in (shapes[each] or ())]
        named = [each for each in shapes if each.name.endswith("features")]
        groups = [
            [*filter(is_usual, fitting)],
            [each for each in fitting if each in named],
            [*filter(is_usual, matrices)],
            named,
            fitting,
            [*filter(is_usual, self.shapes)],
            [each for each in matrices if shapes[each] or each.suffix in ARRAYS],
        ]
        return next(filter(None, groups), [])


@dataclass(frozen=True)
class Sorter:
    """Tells class tables from feature files, given the classes and the number of samples."""

    classes: Sequence[str]
    count: int
    class_list: Source | None  # which orders the rows of a bare matrix
    own_order: Sequence[str] = ()  # that of the layout, which dataset.yaml may give such a matrix

    def sort(self, sources: Sequence[Source]) -> Contents:
        known = Contents({}, {}, {})
        for source in filter(_is_readable, sources):
            if source in known.roles:  # a list that names the rows or columns of an earlier matrix
                continue
            new = self._examine(source)
            roles = {**known.roles, **new.roles}
            if not new.shapes and (first := known.tables.get(source.name)):
                roles |= source.unused(f"{first.source.label} is read instead")
            known = Contents({**new.tables, **known.tables}, {**known.shapes, **new.shapes}, roles)
        tables = dict(known.tables)
        awa = [name for name in _AWA_MATRICES if name in tables]
        if awa and "attributes" not in tables and not self.own_order:
            tables["attributes"] = tables.pop(awa[0])
        return replace(known, tables=dict(sorted(tables.items())))

    def _examine(self, source: Source) -> Contents:
        """What one file holds."""
        problem, shape, may_be_table = "", None, source.name != "features"
        try:
            if may_be_table and (found := self._class_table(source)):
                return found
        except InputError as error:
            problem = str(error) if source.suffix in TABLES else ""
        try:
            if self.count in (shape := shape_of(source, self.count)):
                roles = source.unused("it has one number for each sample") if len(shape) == 1 else {}
                return Contents({}, {source: shape}, roles)
            if shape and may_be_table and (found := self._bare_matrix(source, shape)):
                return found
            misfit = f"it is {shape_text(shape)}, for {self.count:,} samples of {len(self.classes):,} classes"
        except InputError as error:
            misfit = str(error)
        # A faulty table is still offered, so that choosing it with --aux gives its fault.
        is_offered = problem and (source.suffix == ".csv" or source.name == "attributes")
        tables = {source.name: NamedTable(source)} if is_offered else {}
        return Contents(tables, {source: shape}, source.unused(problem or misfit))

    def _class_table(self, source: Source) -> Contents | None:
        """The file as a table that names its classes, if it is one."""
        if source.suffix in ARRAYS:
            return None
        if source.suffix in TEXTS and vector_width(source, self.classes):
            words = first_words(source, self.count + 1)
            is_vocabulary = len(set(words)) == len(words) and lists_classes(words, self.classes)
            if len(words) == self.count and not is_vocabulary:
                return None
            return Contents({source.name: WordVectors(source)}, {}, {source: "word vectors"})
        if source.suffix in TEXTS and source.is_large:
            return None
        table = NamedTable(source)
        opened, key, is_transposed = table.open(self.classes)
        if source.name != "attributes" and not is_transposed:
            names = opened.column(key)
            is_per_sample = 2 * len(set(names)) <= len(names) or not lists_classes(names, self.classes)
            if len(names) >= self.count and is_per_sample:
                return None
        return Contents({source.name: table}, {}, table.check(self.classes))

    def _bare_matrix(self, source: Source, shape: Shape) -> Contents | None:
        if source.suffix in TABLES and not has_numbers_alone(source, len(self.classes)):
            return None
        is_attributes = source.name in ("attributes", *_AWA_MATRICES)
        if order := self._order(source, shape, is_attributes):
            headings, roles = _attribute_names(source, shape) if is_attributes else ([], {})
            matrix = BareMatrix(source, order.names, order.listed_in, headings)
            return Contents({source.name: matrix}, {}, {source: "a class table", **order.roles, **roles})
        if source.suffix in TABLES or not (is_attributes or len(self.classes) in shape):
            return None
        mend = order_mend(source, bool(self.own_order))
        roles = source.unused(f"it names no class. {mend}")
        return Contents({source.name: BareMatrix(source, (), mend)}, {}, roles)

    def _order(self, source: Source, shape: Shape, is_attributes: bool) -> Order | None:
        """From dataset.yaml, the file's own names, a list named after the file, or the folder's list."""
        if stated := stated_order(source, self.own_order):
            return stated
        for key, names in vectors_beside(source).items() if source.suffix in ARRAYS else ():
            if len(set(names)) == len(names) and lists_classes(names, self.classes):
                return Order(names, key if key == ARRAY_NAMES else f"its array {key}", {})
        kind = FileKind((f"{source.name}_names", f"{source.name}_classes"), [".txt"])
        own = source.inventory.find(kind)
        if own and lists_classes(names := read_list(own, self.classes), self.classes):
            return Order(names, own.label, {**source.inventory.passed_over(kind), own: LIST_ROLE})
        order = _listed_in(self.class_list, self.classes) if self.class_list else None
        return order if order and (is_attributes or len(order.names) in shape) else None


def _is_readable(source: Source) -> bool:
    is_file = source.suffix in (*TABLES, *ARRAYS, *TEXTS) and source.path.is_file()
    return is_file and not source.is_prose and not source.path.name.casefold().endswith("_splits.mat")


def _attribute_names(matrix: Source, shape: Shape) -> tuple[list[str], Roles]:
    for source in matrix.inventory.sources:
        is_list = source.name in _ATTRIBUTE_LISTS and source.suffix == ".txt" and source != matrix
        if is_list and len(names := read_list(source)) in shape:
            return names, {source: "the names of the attributes"}
    return [], {}
