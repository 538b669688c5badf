"""What a method may know about a set of classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from zslbench.api.arrays import Floats, Ints, digest, read_only, unit_rows
from zslbench.api.errors import NoJointSpace, NotApplicable
from zslbench.api.limits import check_size
from zslbench.api.preprocessing import Preprocessing

Form: TypeAlias = Literal["raw", "unit", "binary", "sqrt"]


def scaled_forms(raw: Floats) -> dict[Form, Floats]:
    """The `unit` and `sqrt` forms of class vectors. The signed square root boosts weak attributes."""
    return {"unit": unit_rows(raw), "sqrt": unit_rows(np.sign(raw) * np.sqrt(np.abs(raw)))}


@dataclass(frozen=True, eq=False)
class Classes:
    """Classes with their descriptors. It holds nothing about any other class.

    `ids` number a task's seen classes 0..K-1, as in `task.labels`, and its unseen classes from K on.
    """

    ids: Ints
    names: tuple[str, ...]
    columns: tuple[str, ...]
    _forms: Mapping[Form, Floats]  # empty when only a graph is known
    _graph: Floats | None = None  # a row per class, a column per id
    _form: Form = "unit"
    _joint: bool = False

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | slice) -> "Classes":
        """The classes at these positions. Positions may repeat."""
        positions = np.arange(len(self))[rows]
        return replace(
            self,
            ids=read_only(self.ids[positions]),
            names=tuple(self.names[position] for position in positions),
            _forms={form: values[positions] for form, values in self._forms.items()},
            _graph=None if self._graph is None else self._graph[positions],
        )

    @property
    def has_vectors(self) -> bool:
        """False when the class information is a similarity graph alone."""
        return bool(self._forms)

    @property
    def vectors(self) -> Floats:
        """A float64 row per class, in the form that the method's `attributes` setting asks for."""
        return read_only(self._vectors_by_form()[self._form])

    @property
    def embeddings(self) -> Floats:
        """A row of length 1 per class, in the space of the features. Without such a space, the run is n/a."""
        if not self._joint:
            raise NoJointSpace(
                "needs class vectors in the space of the features, as from --aux text after a backbone with "
                "a text tower, with no attribute left out and no preprocessing but l2"
            )
        return read_only(self._forms["unit"])

    def similarity(self, other: "Classes") -> Floats:
        """Similarities of these classes (rows) to the others: the graph's, or else squared cosines."""
        check_size("Similarities of classes × classes", len(self), len(other), 48)
        if self._graph is None or other._graph is None:
            return (unit_rows(self.vectors) @ unit_rows(other.vectors).T) ** 2
        if other.ids.max() < self._graph.shape[1]:
            return self._graph[:, other.ids]
        return other._graph[:, self.ids].T

    def in_form(self, form: Form) -> "Classes":
        """The same classes, with `vectors` in that form."""
        return self if form == self._form else replace(self, _form=form)

    def with_columns(self, columns: Ints) -> "Classes":
        """Only these attributes. Unit vectors are scaled to length 1 again; binary ones keep their bits."""
        forms = {form: values[:, columns] for form, values in self._vectors_by_form().items()}
        forms |= scaled_forms(forms["raw"])
        names = tuple(self.columns[column] for column in columns)
        return replace(self, columns=names, _forms=forms, _joint=self._joint and names == self.columns)

    def masked(self, mask: NDArray[Any], fill: "Classes | None" = None) -> "Classes":
        """Vectors multiplied by `mask` (one value per attribute, or a row per class), and not rescaled.

        With `fill`, what the mask removes is replaced by the mean of those classes.
        """
        forms = {form: values * mask for form, values in self._vectors_by_form().items()}
        if fill is not None:
            forms = {form: kept + (1 - mask) * fill._forms[form].mean(axis=0) for form, kept in forms.items()}
        return replace(self, _forms=forms)

    @cached_property
    def token(self) -> str:
        """A hash of the content, for use in a `task.memo` key."""
        return digest(self.ids, self._form, self._joint, self._graph, *self._forms.values(), *self.columns)

    def _followed_by(self, unseen: "Classes") -> "Classes":
        """These seen classes and then the unseen ones, whose rows of a graph fill in these classes' rows."""
        graph = None
        if self._graph is not None and unseen._graph is not None:
            graph = np.vstack([np.hstack([self._graph, self.similarity(unseen)]), unseen._graph])
        return replace(
            self,
            ids=read_only(np.concatenate([self.ids, unseen.ids])),
            names=self.names + unseen.names,
            _forms={form: np.vstack([values, unseen._forms[form]]) for form, values in self._forms.items()},
            _graph=graph,
        )

    def _after(self, preprocessing: Preprocessing) -> "Classes":
        """The classes for preprocessed rows. Any preprocessing but l2 moves rows out of a joint space."""
        return replace(self, _joint=False) if self._joint and preprocessing not in ("none", "l2") else self

    def _vectors_by_form(self) -> Mapping[Form, Floats]:
        if not self._forms:
            raise NotApplicable("needs class vectors, and the class information is a similarity graph alone")
        return self._forms
