"""Options that several commands share. Typer names each after the parameter that uses it."""

from pathlib import Path
from typing import Annotated

from typer import Option

STORE = Path("leaderboard/results")

Data = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where datasets lie. Default: ZSLBENCH_DATA, else your cache folder."),
]
Datasets = Annotated[
    list[str] | None, Option(metavar="NAME|FOLDER", help="Repeatable. Default: the digits demo.")
]
Splits = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="SS, PS, pairs, folds4, PS:tail10... Repeatable. Default: its own."),
]
Features = Annotated[
    str | None, Option(metavar="NAME", help="The feature file NAME.*. Default: res101, or the only one.")
]
FeatureSets = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A file NAME.*. Repeatable. Default: res101, or the only one."),
]
Aux = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="attributes, another table, text, or similarity:NAME. Repeatable. Default: the dataset's.",
    ),
]
Methods = Annotated[
    list[str] | None, Option(metavar="ENTRY", help="Such as sae, sae+ias or 'eszsl(gamma=1000)'. Repeatable.")
]
Plugins = Annotated[list[Path] | None, Option(metavar="FILE", help="A plugin file. Repeatable.")]
Registry = Annotated[
    Path | None, Option(metavar="FILE", help="Your own registry, added to the built-in one.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The result store.")]
Trials = Annotated[int | None, Option(metavar="N", help="Most settings tried per method. Default: 50.")]
Folds = Annotated[int | None, Option(metavar="N", help="Validation folds. Default: 3.")]
Preprocess = Annotated[
    list[str] | None,
    Option(metavar="A,B,...", help="Preprocessings to offer every entry, as none,center,whiten."),
]
Attributes = Annotated[
    list[str] | None,
    Option(metavar="A,B,...", help="Forms of class vectors to offer every entry, as unit,sqrt."),
]
Device = Annotated[str, Option(metavar="cpu|cuda|auto", help="Where torch and the heavy kernels run.")]
Jobs = Annotated[int, Option(metavar="N", help="Worker processes; -1 is one per core.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="Fail a run that takes longer.")]


def beside(store: Path) -> Path:
    """The folder that holds a store, which is the default place of its board."""
    return (store.resolve() if store.name in ("", "..") else store).parent
