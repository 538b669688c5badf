"""The schema of board.yaml, which declares the columns that a board ranks."""

import os
import re
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Annotated, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_validator, model_validator

from zslbench.api.errors import find_name
from zslbench.catalog.offers import offered
from zslbench.catalog.registry import TRACKS, Facts, Presentation, Track, TrackName, whole_entries
from zslbench.identity.keys import spelling
from zslbench.records.schema import Protocol, Record
from zslbench.records.sections import Section, read_sections
from zslbench.report.grouping import distinguishing
from zslbench.report.wording import and_list, counted

DECLARATION = "board.yaml"
MAX_BOARD_BYTES = 1_000_000

_Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
_Name = Annotated[str, AfterValidator(str.strip)]
_Entries = Annotated[_Names, AfterValidator(whole_entries)]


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
    preprocess: Annotated[_Names, AfterValidator(partial(offered, "preprocess"))] = ()
    attributes: Annotated[_Names, AfterValidator(partial(offered, "attributes"))] = ()
    entries: _Entries = ()  # the only ones that it takes; without them it is open to any
    fetch: _Names = ()  # the fetchers that get its data

    @field_validator("pin")
    @classmethod
    def _is_digest(cls, pin: str) -> str:
        if not re.fullmatch("[0-9a-f]{20}", pin.lower()):
            raise ValueError("a pin is 20 hexadecimal digits: the `experiment` of any record on this data")
        return pin.lower()

    @property
    def budget(self) -> Protocol:
        """The `protocol` of its records."""
        tuning = self.model_dump(include={"trials", "folds", "preprocess", "attributes"})
        return Protocol(version=self.protocol, **tuning)

    @property
    def place(self) -> str:
        return f"{self.dataset} {self.features} {self.aux} {self.split}"

    @property
    def data(self) -> tuple[str, str, str]:
        return _data(self.pin, self.aux, self.split)

    def takes(self, entry: str) -> bool:
        return not self.entries or spelling(entry) in map(spelling, self.entries)


class Board(Presentation):
    core: _Entries = ()  # a dataset joins the means once each of these has been run on it
    columns: tuple[Column, ...]

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if not self.columns:
            raise ValueError("a board needs at least one column")
        for first, second in combinations(self.columns, 2):
            if first.data == second.data and first.budget == second.budget:
                _check_apart(first, second)
        for name in (*self.datasets, *(name for question in self.questions for name in question.datasets)):
            find_name("dataset of the board", name, [column.dataset for column in self.columns])
        for question in self.questions:
            track = find_name("track of the board", question.track or self.main_track, self.tracks)
            known = [name for c in self.columns if c.track == track for name in names_of_split(c.split)]
            for split in question.splits:
                find_name(f"split of the track {track}", split, known)
        return self

    @property
    def tracks(self) -> list[TrackName]:
        return [track for track in TRACKS if any(column.track == track for column in self.columns)]

    @property
    def main_track(self) -> TrackName:
        return self.tracks[0]

    def facts(self, dataset: str) -> Facts:
        own = (
            facts for name, facts in self.datasets.items() if name.strip().casefold() == dataset.casefold()
        )
        return next(own, Facts())

    @property
    def needed(self) -> list[Column]:
        """The columns that an overall rank needs; empty if the board says nothing of its datasets."""
        main = self.main_track
        return [
            c for c in self.columns if self.datasets and c.track == main and self.facts(c.dataset).overall
        ]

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
        data = _data(record.experiment, record.aux, record.split)
        column = self.column_for(record.method, data, record.protocol)
        return column if column and 0 <= record.seed < column.seeds else None

    def column_for(self, entry: str, data: tuple[str, str, str], budget: Protocol) -> Column | None:
        """The column for an entry on this data and budget. One that names it comes before an open one."""
        fitting = [c for c in self.columns if c.data == data and c.budget == budget and c.takes(entry)]
        return max(fitting, key=lambda column: bool(column.entries), default=None)

    def why_unranked(self, record: Record) -> str:
        """A sentence on why no column ranks the record; empty if one does."""
        data = _data(record.experiment, record.aux, record.split)
        if column := self.column_for(record.method, data, record.protocol):
            seeds = "seed 0" if column.seeds == 1 else f"seeds 0 to {column.seeds - 1}"
            return "" if self.column_of(record) else f"The column takes only {seeds}."
        if not (same_data := [column for column in self.columns if column.data == data]):
            place = f"{record.dataset} {record.features} {record.aux} {record.split}"
            if any(column.place.casefold() == place.casefold() for column in self.columns):
                return "Its data is not the board's, although it has the same name."
            return "The board has no column for this data and split."
        if not (taking := [column for column in same_data if column.takes(record.method)]):
            return "The columns on this data take only the entries that they name."
        # The tuning budget is what a user gets wrong; the offers say which track was meant.
        ours = _traits(record.protocol)
        nearest = min(taking, key=lambda c: [trait not in ours for trait in reversed(_traits(c.budget))])
        made = and_list(distinguishing(record.protocol, [nearest.budget], _traits))
        wanted = and_list(distinguishing(nearest.budget, [record.protocol], _traits))
        return f"Made with {made}; the {nearest.track} column has {wanted}."


def names_of_split(split: str) -> set[str]:
    """What a question may call a split: `PS:shots1` is also `shots1`."""
    return {split.casefold(), split.casefold().split(":", 1)[-1]}


def _check_apart(first: Column, second: Column) -> None:
    """Of columns with the same data and budget, only the entry can tell which one a record is for."""
    alike = f"the columns {first.track} and {second.track} of {first.place} have the same data and budget"
    if not (first.entries or second.entries):
        raise ValueError(f"{alike}, so one of them must name its `entries`")
    if both := [entry for entry in first.entries if second.entries and second.takes(entry)]:
        raise ValueError(f"{alike}, so only one of them can have the entry {both[0]}")


def _data(pin: str, aux: str, split: str) -> tuple[str, str, str]:
    return pin, aux.casefold(), split.casefold()


def _traits(budget: Protocol) -> list[str]:
    offers = {"preprocess": budget.preprocess, "attributes": budget.attributes}
    options = (f"--{name} {','.join(own)}" if own else f"no --{name}" for name, own in offers.items())
    effort = counted(budget.trials, "trial"), counted(budget.folds, "fold")
    return [f"protocol {budget.version}", *effort, *options]
