"""registry.yaml: what is loaded and compared. It holds no algorithm defaults."""
# ruff: noqa: RUF012  (pydantic copies each default)

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import AfterValidator, BeforeValidator, PositiveInt, model_validator

from zslbench.api.errors import find_name
from zslbench.records.papers import Paper
from zslbench.records.pretraining import Pretraining
from zslbench.records.quoted import QuotedTable
from zslbench.records.sections import Section, read_sections

MAX_REGISTRY_BYTES = 1_000_000

TrackName: TypeAlias = Literal[
    "equal-help", "as-published", "joint-space", "base-to-new", "examples", "papers", "controls"
]
TRACKS: tuple[TrackName, ...] = get_args(TrackName)
Track = Annotated[TrackName, BeforeValidator(lambda name: find_name("track", str(name), TRACKS))]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
ROLES = ("confirmation", "development")


def whole_entries(entries: Sequence[str]) -> Sequence[str]:
    if cut := [entry for entry in entries if entry.count("(") != entry.count(")")]:
        raise ValueError(f"{cut[0]!r} is not a whole entry. Put quotes around one that has a comma")
    return entries


Entries = Annotated[Names, AfterValidator(whole_entries)]


class Facts(Section):
    """What a board says of one dataset."""

    role: Annotated[str, AfterValidator(lambda name: find_name("role", name, ROLES))] = ""
    modality: str = ""
    information: str = ""  # its kind of class information
    overall: bool = True  # whether the overall rank needs it


class Question(Section):
    """What a board's front page answers from the records."""

    title: str
    entries: Entries = []  # without them, it asks for the leader
    against: Entries = []  # without them, each entry's base, or else the board's reference
    track: Track | None = None  # by default the main one
    splits: Names = []  # answered one by one; a suffix such as `shots1` stands for all that have it
    datasets: Names = []  # by default all


class Presentation(Section):
    """The keys that a suite hands on to the declaration of a board."""

    note: str = ""  # what a reader of the front page must know
    featured: Entries = []  # entries that the front page shows whatever their rank
    control_wrappers: Names = []  # wrappers that make an entry a control, which is no rival
    reference: str = ""  # an entry that is shown beside every column where it has a figure
    caveats: Names = []  # for index.html
    datasets: dict[str, Facts] = {}
    questions: list[Question] = []


class Budget(Section):
    seeds: PositiveInt | None = None
    trials: PositiveInt | None = None
    folds: PositiveInt | None = None
    preprocess: Names = []
    attributes: Names = []


class Block(Budget):
    """Every method on every split of every dataset."""

    datasets: Names = []
    methods: Names = []
    splits: Names = []
    features: Names = []
    aux: Names = []
    fetch: Names = []  # the fetchers that get its data
    example: bool = False  # left out if the user chooses a dataset, method or aux, and never given plugins
    track: Track = "equal-help"  # where it stands on a board that is declared from the suite


class Suite(Budget, Presentation):
    description: str = ""
    fetch_first: bool = False  # whether `compare` runs the blocks' fetchers unasked
    runs: list[Block]

    @property
    def fetchers(self) -> list[str]:
        return [name for block in self.runs for name in block.fetch]

    def blocks_on(self, dataset: str, features: str) -> list[Block]:
        return [b for b in self.runs if dataset in b.datasets and features in (b.features or [features])]

    def out_of_reach(self, dataset: str, features: str) -> bool:
        """Whether the suite needs this data but has no fetcher for it, although it has for other data."""
        blocks = self.blocks_on(dataset, features)
        return bool(blocks and self.fetchers) and not any(block.fetch for block in blocks)


class StudySpec(Section):
    """A function to run, or a setting to sweep."""

    description: str = ""
    methods: Names = []
    run: str = ""  # module:function
    sweep: str = ""
    values: Names = []
    retune: bool = False  # whether the other settings are tuned again for each value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.run) == bool(self.sweep and self.values):
            raise ValueError("a study has either `run`, or `sweep` with `values`")
        return self


class Registry(Section):
    plugins: Names = []
    entries: dict[str, str] = {}
    recipes: dict[str, dict[str, Any]] = {}  # datasets to fetch, which the plugin `recipe_reader` checks
    recipe_reader: str = ""  # module:class; it takes the recipes and the file's name, and has hooks
    table_reader: str = ""  # module:function; it reads the files of new classes and examples for a model
    suites: dict[str, Suite] = {}
    studies: dict[str, StudySpec] = {}
    quoted: list[QuotedTable] = []
    papers: list[Paper] = []
    pretraining: list[Pretraining] = []

    def extended_by(self, other: "Registry") -> "Registry":
        return Registry.model_construct(
            plugins=self.plugins + other.plugins,
            entries=self.entries | other.entries,
            recipes=self.recipes | other.recipes,
            recipe_reader=other.recipe_reader or self.recipe_reader,
            table_reader=self.table_reader,
            suites=self.suites | other.suites,
            studies=self.studies | other.studies,
            quoted=self.quoted + other.quoted,
            papers=self.papers + other.papers,
            pretraining=self.pretraining + other.pretraining,
        )


def builtin_registry_path() -> Path:
    """A wheel has the file inside the package; a checkout has it at the top."""
    package = Path(__file__).parents[1]
    return next(path for folder in (package, package.parent) if (path := folder / "registry.yaml").exists())


def read_registry(path: Path) -> Registry:
    return read_sections(path, Registry, MAX_REGISTRY_BYTES, own=path == builtin_registry_path())
