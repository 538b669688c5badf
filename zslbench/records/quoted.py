"""Figures copied from publications. They are shown apart and never ranked with measured ones."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Metric: TypeAlias = Literal["accuracy", "U", "S", "H"]


class _Quoted(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Figure(_Quoted):
    """A figure with the digits that were printed, written as `89.72` or `89.72 ± 0.56`."""

    value: Decimal
    spread: Annotated[Decimal, Field(ge=0)] | None = None

    def __str__(self) -> str:
        return f"{self.value}" if self.spread is None else f"{self.value} ± {self.spread}"


def _read_figure(written: Any) -> Any:
    """The registry reads every value as text, so YAML's null arrives as a word."""
    if not isinstance(written, str | float | int):
        return written
    value, sign, spread = str(written).replace("+/-", "±").replace("+-", "±").partition("±")
    return None if written == "null" else {"value": value.strip(), "spread": spread.strip() if sign else None}


class QuotedColumn(_Quoted):
    """What the figures of one column measure."""

    dataset: str
    split: str = ""
    metric: Metric = "accuracy"


class QuotedData(_Quoted):
    """The properties that a run's features must have to be shown beside a quoted table."""

    backbone: str
    width: int
    fine_tuned: bool = False
    attributes: dict[str, int] = {}  # by dataset
    rows: dict[str, dict[str, tuple[int, int, int]]] = {}  # by dataset and split: train, seen and unseen test


class QuotedTable(_Quoted):
    """One published table, in percent."""

    title: str
    source: str  # the publication, and where the figures were read
    features: str  # in the publication's words
    matches: str = ""  # the name of the same features here; runs on them are set beside this table
    data: QuotedData | None = None  # stated once for all the tables that match the same name
    aux: str = "attributes"  # the class information that those runs must have used
    note: str = ""
    columns: list[QuotedColumn]
    # By the method's published name; None where there is no figure.
    rows: dict[str, list[Annotated[Figure | None, BeforeValidator(_read_figure)]]]
    entries: dict[str, str] = {}  # a row's entry here, where that is not its name without case and hyphens

    @model_validator(mode="after")
    def _rows_fit(self) -> Self:
        for name, figures in self.rows.items():
            if len(figures) != len(self.columns):
                raise ValueError(f"row {name!r} has {len(figures)} figures for {len(self.columns)} columns")
        if unknown := sorted(self.entries.keys() - self.rows.keys()):
            raise ValueError(f"`entries` names rows that the table lacks: {', '.join(unknown)}")
        return self

    def entry(self, row: str) -> str:
        """The entry that implements a row's method."""
        return self.entries.get(row, row.casefold().replace("-", ""))
