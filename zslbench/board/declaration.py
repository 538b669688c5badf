"""board.yaml: the columns that a board ranks. A record that fits none of them is listed apart."""

import os
import re
from itertools import combinations
from pathlib import Path
from typing import Annotated, Self, get_args

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_validator, model_validator

from zslbench.api.classes import Form
from zslbench.api.errors import find_name
from zslbench.api.preprocessing import Preprocessing
from zslbench.catalog.registry import Track
from zslbench.identity.keys import spelling
from zslbench.records.schema import Protocol, Record
from zslbench.records.sections import Section, read_sections

DECLARATION = "board.yaml"
MAX_BOARD_BYTES = 1_000_000

_Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
_Name = Annotated[str, AfterValidator(str.strip)]


def _in_order(kind: str, typed: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    """As a record has them, however they were typed."""
    names = {find_name(kind, name, known) for text in typed for name in text.split(",") if name.strip()}
    return tuple(name for name in known if name in names)


def _whole(entries: tuple[str, ...]) -> tuple[str, ...]:
    if cut := [entry for entry in entries if entry.count("(") != entry.count(")")]:
        raise ValueError(f"{cut[0]!r} is not a whole entry. Put quotes around one that has a comma")
    return entries


_Entries = Annotated[_Names, AfterValidator(_whole)]


class Column(Section):
    """One split of one dataset, at one budget."""

    track: Track
    dataset: _Name
    features: _Name
    aux: _Name
    split: _Name
    pin: _Name  # the `experiment` of the records: it identifies the data, whatever that is called
    protocol: PositiveInt  # its version
    trials: PositiveInt
    folds: PositiveInt
    seeds: Annotated[int, Field(gt=0, le=1000)] = 1  # of an entry that draws random numbers
    preprocess: _Names = ()
    attributes: _Names = ()
    entries: _Entries = ()  # the only ones that it takes; without them it is open to any
    fetch: _Names = ()  # the fetchers that get its data

    @field_validator("pin")
    @classmethod
    def _is_digest(cls, pin: str) -> str:
        if not re.fullmatch("[0-9a-f]{20}", pin.lower()):
            raise ValueError("a pin is 20 hexadecimal digits: the `experiment` of any record on this data")
        return pin.lower()

    @field_validator("preprocess")
    @classmethod
    def _preprocessings(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        return _in_order("preprocessing", typed, get_args(Preprocessing))

    @field_validator("attributes")
    @classmethod
    def _forms(cls, typed: tuple[str, ...]) -> tuple[str, ...]:
        return _in_order("form of class vectors", typed, get_args(Form))

    @property
    def budget(self) -> Protocol:
        """The `protocol` of its records."""
        return Protocol(
            version=self.protocol,
            trials=self.trials,
            folds=self.folds,
            preprocess=self.preprocess,
            attributes=self.attributes,
        )

    @property
    def place(self) -> str:
        return f"{self.dataset} {self.features} {self.aux} {self.split}"

    @property
    def data(self) -> tuple[str, str, str]:
        return _data(self.pin, self.aux, self.split)

    def takes(self, entry: str) -> bool:
        return not self.entries or spelling(entry) in map(spelling, self.entries)


class Board(Section):
    note: str = ""  # what a reader of the front page must know
    featured: _Entries = ()  # entries that the front page shows whatever their rank
    control_wrappers: _Names = ()  # wrappers that the pages label as controls
    columns: tuple[Column, ...]

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if not self.columns:
            raise ValueError("a board needs at least one column")
        for first, second in combinations(self.columns, 2):
            if first.data == second.data and first.budget == second.budget:
                _check_apart(first, second)
        return self

    @classmethod
    def read(cls, folder: Path) -> "Board | None":
        """The declaration in a folder of pages, if it has one."""
        path = folder / DECLARATION
        return read_sections(path, cls, MAX_BOARD_BYTES) if os.path.lexists(path) else None

    def text(self) -> str:
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)

    def column_of(self, record: Record) -> Column | None:
        """The column that ranks this record, whatever its status."""
        column = self._column_for(record)
        return column if column and 0 <= record.seed < column.seeds else None

    def column_for(self, entry: str, data: tuple[str, str, str], budget: Protocol) -> Column | None:
        """A column that names the entry comes before one that is open."""
        fitting = [c for c in self.columns if c.data == data and c.budget == budget and c.takes(entry)]
        return max(fitting, key=lambda column: bool(column.entries), default=None)

    def why_unranked(self, record: Record) -> str:
        """One sentence of plain text, or none if the record has a column."""
        if column := self._column_for(record):
            seeds = "seed 0" if column.seeds == 1 else f"seeds 0 to {column.seeds - 1}"
            return "" if self.column_of(record) else f"The column takes only {seeds}."
        data = _data(record.experiment, record.aux, record.split)
        if not (same_data := [column for column in self.columns if column.data == data]):
            if any(column.place.casefold() == _place(record).casefold() for column in self.columns):
                return "Its data is not the board's, although it has the same name."
            return "The board has no column for this data and split."
        if not (taking := [column for column in same_data if column.takes(record.method)]):
            return "The columns on this data take only the entries that they name."
        # The tuning budget is what a user gets wrong; the offers say which track was meant.
        ours = _traits(record.protocol)
        nearest = min(
            taking, key=lambda c: [a != b for a, b in zip(ours, _traits(c.budget), strict=True)][::-1]
        )
        made, wanted = zip(
            *(pair for pair in zip(ours, _traits(nearest.budget), strict=True) if pair[0] != pair[1]),
            strict=True,
        )
        return f"Made with {_joined(made)}; the {nearest.track} column has {_joined(wanted)}."

    def _column_for(self, record: Record) -> Column | None:
        data = _data(record.experiment, record.aux, record.split)
        return self.column_for(record.method, data, record.protocol)


def _check_apart(first: Column, second: Column) -> None:
    """Of columns with the same data and budget, only the entry can tell which one a record is for."""
    alike = f"the columns {first.track} and {second.track} of {first.place} have the same data and budget"
    if not (first.entries or second.entries):
        raise ValueError(f"{alike}, so one of them must name its `entries`")
    if both := [entry for entry in first.entries if second.entries and second.takes(entry)]:
        raise ValueError(f"{alike}, so only one of them can have the entry {both[0]}")


def _data(pin: str, aux: str, split: str) -> tuple[str, str, str]:
    return pin, aux.casefold(), split.casefold()


def _place(record: Record) -> str:
    return f"{record.dataset} {record.features} {record.aux} {record.split}"


def _traits(budget: Protocol) -> list[str]:
    return [
        f"protocol {budget.version}",
        *(f"{n} {unit}{'s' * (n != 1)}" for n, unit in ((budget.trials, "trial"), (budget.folds, "fold"))),
        *(
            f"--{name} {','.join(budget.offered[name])}" if name in budget.offered else f"no --{name}"
            for name in ("preprocess", "attributes")
        ),
    ]


def _joined(words: tuple[str, ...]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
