"""All that a model's final fit depends on, so that it can be repeated without the dataset or the tuning."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from zslbench.api.arrays import Floats, digest
from zslbench.api.errors import InputError, NotApplicable
from zslbench.api.learner import Fitted, Learner
from zslbench.api.task import Needs
from zslbench.model.route import Route
from zslbench.protocol.problem import Problem


class Origin(BaseModel, frozen=True):
    """What it takes to treat a new sample or class as the dataset's own were treated."""

    entry: str
    dataset: str
    provenance: dict[str, str]
    text_tower: str
    aux: str
    has_descriptions: bool
    threshold: float  # above which an attribute is 1 in binary form
    # The first release's files have none of these.
    feature_names: tuple[str, ...] = ()
    route: Route | None = None
    twins: dict[str, str] = {}  # by each added class that has one, the candidate with the same description

    def with_backbone(self, folder: str) -> "Origin":
        """The same, after the backbone's folder has moved."""
        if not (old := self.provenance.get("backbone")):
            return self
        route = self.route or Route()
        folders = {part: folder if path == old else path for part, path in route.folders.items()}
        moved = self.route and route.model_copy(update={"folders": folders})
        return self.model_copy(update={"text_tower": self.text_tower.replace(old, folder, 1), "route": moved})


@dataclass(frozen=True, eq=False)
class Training:
    learner: Learner
    names: tuple[str, ...]  # of the plugins of its parts
    problem: Problem  # its features have no rows if the model was saved without them
    unlabelled: Floats | None
    generalised: bool
    origin: Origin

    def fit(self, why: str = "") -> Fitted:
        if not len(self.problem.features):
            raise InputError(
                f"{self.origin.entry} {why} fit, but the model was saved without its training rows."
            )
        task, rows = self.problem.task(Needs.UNSEEN_CLASSES), self.unlabelled
        if rows is not None:
            task = replace(
                task, _unlabelled=rows, _unlabelled_token=digest(rows), generalised=self.generalised
            )
        try:
            return self.learner.fit(task)
        except NotApplicable as reason:
            raise InputError(f"{self.origin.entry} does not apply: {reason}.") from reason
