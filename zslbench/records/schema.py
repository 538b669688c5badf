"""The record of one run. Users keep these files: a change needs a new schema version and a migration."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

SCHEMA_VERSION = 1

Status: TypeAlias = Literal["ok", "failed", "n/a"]
Settings: TypeAlias = dict[str, Any]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class Protocol(_Model):
    """The rules and the tuning budget that a run was made under."""

    version: int
    trials: int
    folds: int


class Trial(_Model):
    """One setting tried on the validation folds."""

    settings: Settings  # only those that vary
    accuracies: list[float] = []  # per fold
    dropped: str = ""  # why it could not be scored


class Tuning(_Model):
    """What the validation classes chose for one part of an entry."""

    settings: Settings  # all of the part's settings
    trials: list[Trial] = []
    seen_penalty: float | None = None  # calibrated stacking's γ, for the entry up to this part
    seconds: float = 0.0
    note: str = ""


class Part(_Model):
    """The method of an entry, or one of its wrappers."""

    name: str  # the plugin's, such as "sae" or "ias"
    source: str | None  # a digest of its code; None if it has no source file
    fidelity: str
    citation: str
    tuning: Tuning | None = None


class Balance(_Model):
    """Per-class accuracy in percent with all classes as candidates."""

    unseen: float
    seen: float
    harmonic: float


class Generalised(_Model):
    """Generalised zero-shot results."""

    raw: Balance
    calibrated: Balance | None  # None when there are too few seen classes to validate on
    ausuc: float  # the exact area under the seen-unseen curve, in percent of the unit square
    curve: list[tuple[float, float]]  # (unseen, seen), thinned for plotting


class Record(_Model):
    """One entry, on one split, with one seed. Accuracies are in percent."""

    schema_version: Literal[1] = 1
    key: str
    dataset: str
    features: str
    split: str
    member: str = ""  # which one of a family such as `pairs`
    members: int = 1  # how many the family has
    aux: str
    method: str  # the entry
    base: str | None = None  # the entry without its outermost wrapper
    seed: int
    status: Status
    reason: str = ""  # why it failed, or is n/a

    accuracy: float | None = None  # mean per-class top-1 on the unseen classes
    accuracy_per_image: float | None = None
    classes: list[str] = []  # the unseen classes; `hits` and `counts` follow this order
    hits: list[int] = []
    counts: list[int] = []
    generalised: Generalised | None = None
    generalised_note: str = ""  # why it is not available

    params: Settings = {}  # resolved settings; a wrapper's are prefixed, as in "ias.keep"
    parts: list[Part] = []
    sees: list[Literal["unseen classes", "test rows"]] = []  # "test rows" makes it transductive
    stochastic: bool = True
    diagnostics: dict[str, Any] = {}
    seconds: float = 0.0  # tuning, the final fit and scoring; work that an earlier run shared is not counted
    fit_seconds: float = 0.0  # the final fit and scoring alone

    fingerprint: str  # of the features, labels, class information and this member's rows
    experiment: str  # the same over the whole family: only runs that share it and `protocol` are comparable
    protocol: Protocol
    provenance: dict[str, str] = {}
    demo: bool = False
    device: str = "cpu"
    versions: dict[str, str] = {}
    created: str = ""  # ISO 8601, UTC
