"""Options that several commands share. Typer names each after the parameter that uses it."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

STORE = Path("leaderboard/results")

Texts = list[str] | None  # the values of a repeatable option


def option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


Data = Annotated[
    Path | None, option("DIR", "Where datasets lie. Default: ZSLBENCH_DATA, else your cache folder.")
]
Datasets = Annotated[Texts, option("NAME|FOLDER", "Repeatable. Default: the digits demo.")]
Splits = Annotated[Texts, option("NAME", "SS, PS, pairs, folds4, PS:tail10... Repeatable. Default: its own.")]
Features = Annotated[str | None, option("NAME", "The feature file NAME.*. Default: res101, or the only one.")]
FeatureSets = Annotated[Texts, option("NAME", "A file NAME.*. Repeatable. Default: res101, or the only one.")]
Aux = Annotated[
    Texts,
    option(
        "NAME", "attributes, another table, text, or similarity:NAME. Repeatable. Default: the dataset's."
    ),
]
Methods = Annotated[Texts, option("ENTRY", "Such as sae, sae+ias or 'eszsl(gamma=1000)'. Repeatable.")]
Plugins = Annotated[list[Path] | None, option("FILE", "A plugin file. Repeatable.")]
Registry = Annotated[Path | None, option("FILE", "Your own registry, added to the built-in one.")]
Out = Annotated[Path, option("DIR", "The result store.")]
Trials = Annotated[int | None, option("N", "Most settings tried per method. Default: 50.")]
Folds = Annotated[int | None, option("N", "Validation folds. Default: 3.")]
Preprocess = Annotated[
    Texts, option("A,B,...", "Preprocessings to offer every entry, as none,center,whiten.")
]
Attributes = Annotated[Texts, option("A,B,...", "Forms of class vectors to offer every entry, as unit,sqrt.")]
Device = Annotated[str, option("cpu|cuda|auto", "Where torch and the heavy kernels run.")]
Jobs = Annotated[int, option("N", "Worker processes; -1 is one per core.")]
Timeout = Annotated[float | None, option("SECONDS", "Fail a run that takes longer.")]


def beside(store: Path) -> Path:
    """The folder that holds a store, which is the default place of its board."""
    return (store.resolve() if store.name in ("", "..") else store).parent
