"""`zslbench fit` and `zslbench predict`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from zslbench.cli import options
from zslbench.cli.options import Texts, option

if TYPE_CHECKING:
    from zslbench.model.model import Model

_FORMATS = ["table", "csv", "json"]
_Add = Annotated[
    Texts,
    Option("--add", metavar="NAME=DESCRIPTION", help="A new class, by a text or by attributes. Repeatable."),
]
_Classes = Annotated[
    Path | None, option("FILE", "New classes: a table with `class`, and `description` or attributes.")
]
_Examples = Annotated[
    Path | None,
    option("FILE|FOLDER", "Labelled examples of new classes: a table with `class`, or a subfolder for each."),
]
_NewShare = Annotated[
    float | None, option("SHARE", "The expected share of inputs of new classes. Default: all classes alike.")
]
_Abstain = Annotated[
    float | None,
    option("RATE", 'Answer "none" to the unlikeliest inputs, keeping this share of in-scope ones.'),
]
_Backbone = Annotated[str | None, option("PATH", "Where the backbone is, if it has moved.")]
_Model = Annotated[Path, Argument(metavar="MODEL", help="From `zslbench fit`.")]


def fit(
    path: Annotated[Path, Argument(metavar="MODEL", help="The file to write.")],
    method: Annotated[str, option("ENTRY", "Such as sae or sae+ias-soft.")] = "auto",
    dataset: Annotated[str, option("NAME|FOLDER", "The training data.")] = "digits",
    data: options.Data = None,
    features: options.Features = None,
    aux: Annotated[str | None, option("NAME", "Class information. Default: the dataset's.")] = None,
    unseen: Annotated[
        Texts, option("CLASS", "A class to recognise untrained. Repeatable. Default: those with no samples.")
    ] = None,
    add: _Add = None,
    classes: _Classes = None,
    examples: _Examples = None,
    generalised: Annotated[
        bool, Option("--generalised", help="Let the seen classes be candidates too.")
    ] = False,
    new_share: _NewShare = None,
    abstain: _Abstain = None,
    unlabelled: Annotated[
        Texts, option("INPUT", "The samples that a transductive entry sees. Repeatable.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the final fit.")] = 0,
    trials: options.Trials = None,
    folds: options.Folds = None,
    preprocess: options.Preprocess = None,
    attributes: options.Attributes = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    device: options.Device = "cpu",
    rows: Annotated[bool, Option(help="Keep the training rows in the file, for a refit.")] = True,
) -> None:
    """Tune an entry, fit it on all of a dataset's samples, and save it for `zslbench predict`."""
    from zslbench.api.names import printable
    from zslbench.catalog.catalog import blaming
    from zslbench.engine.progress import lone_progress
    from zslbench.model import file, fitting

    file.check_replaceable(path)
    with blaming(f"The entry {method}"), lone_progress(method):
        model = fitting.fit(
            method, dataset, unseen=unseen, add=_descriptions(add, classes), examples=examples,
            unlabelled=unlabelled, generalised=generalised, new_share=new_share, abstain=abstain, data=data,
            features=features, aux=aux, seed=seed, trials=trials, folds=folds, preprocess=preprocess,
            attributes=attributes, plugins=plugin, registry=registry, device=device,
        )  # fmt: skip
        model.save(path, rows)
    loading = [word for each in plugin or () for word in ("--plugin", str(each))]
    loading += ["--registry", str(registry)] if registry else []
    print(printable(f"Wrote {path}, which chooses among {len(model.classes)} classes."))
    if rows:
        count = len(model._training.problem.split.train)
        also = " and the unlabelled samples" if unlabelled else ""
        print(f"It holds the {count} training rows{also}. To share it without them, use --no-rows.")
    print(printable(f"Settings: {', '.join(f'{name}={value}' for name, value in model.params.items())}"))
    print("Next:", shlex.join(["zslbench", "predict", str(path), *loading]), "INPUT...")


def add(
    path: _Model,
    add: _Add = None,
    classes: _Classes = None,
    examples: _Examples = None,
    new_share: _NewShare = None,
    abstain: _Abstain = None,
    out: Annotated[Path | None, option("MODEL", "The file to write. Default: the model's own.")] = None,
    backbone: _Backbone = None,
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    device: options.Device = "cpu",
) -> None:
    """Add classes or examples to a saved model, or change its options, and save it again."""
    from zslbench.api.errors import InputError
    from zslbench.api.names import printable, some
    from zslbench.model.file import check_replaceable
    from zslbench.model.loading import load_model

    if not (add or classes or examples) and new_share is None and abstain is None:
        raise InputError("Give --add, --classes or --examples.")
    check_replaceable(out or path)
    before = load_model(path, plugins=plugin, registry=registry, device=device)
    model = _grown(before, _descriptions(add, classes), examples, backbone)
    model = model.with_options(new_share=new_share, abstain=abstain)
    model.save(out or path, before._training.has_rows)
    print(printable(f"Wrote {out or path}, which chooses among {len(model.classes)} classes."))
    if new := [name for name in model.classes if name not in before.classes]:
        print(printable(f"New: {some(new)}."))
    if examples and (held := model._training.examples):
        print(
            printable(f"Examples: {', '.join(f'{count} of {name}' for name, count in held.counts.items())}.")
        )
    if chosen := model._training.calibration:
        print(f"New share: {chosen.new_share or 'all classes alike'}. Abstain: {chosen.abstain:g}.")


def predict(
    path: _Model,
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT...", help="Feature files, images, sounds or folders, or texts or their files."
        ),
    ],
    top: Annotated[int, Option(metavar="N", min=1, help="How many classes to print for each sample.")] = 3,
    add: _Add = None,
    classes: _Classes = None,
    examples: _Examples = None,
    new_share: _NewShare = None,
    abstain: _Abstain = None,
    coverage: Annotated[
        float | None, option("SHARE", "In place of --top, print sets that hold the true class this often.")
    ] = None,
    format: Annotated[str, option("|".join(_FORMATS), "What to print.")] = "table",
    backbone: _Backbone = None,
    embedder: Annotated[str, option("NAME", "One of `zslbench list embedders`.")] = "backbone",
    plugin: options.Plugins = None,
    registry: options.Registry = None,
    device: options.Device = "cpu",
    literal: Annotated[
        bool, Option("--literal", help="Every input is a text, and none names a file.")
    ] = False,
) -> None:
    """Classify new samples with a saved model, and print the best classes with their probabilities."""
    from zslbench.api.errors import find_name
    from zslbench.catalog.catalog import blaming
    from zslbench.model.answers import listed_classes
    from zslbench.model.loading import load_model
    from zslbench.report.best_classes import best_classes

    format = find_name("format", format, _FORMATS)
    model = load_model(path, plugins=plugin, registry=registry, device=device)
    model = model.with_options(new_share=new_share, abstain=abstain)
    model = _grown(model, _descriptions(add, classes), examples, backbone)
    with blaming(f"The entry {model._training.origin.entry}"):
        rows = model.embed(inputs, backbone, embedder, literal=literal)
        found = list(listed_classes(model._training, model._fitted, rows.to_numpy(), top, coverage))
    print(best_classes(list(rows.index), found, format))


def _grown(model: "Model", descriptions: Any, examples: Path | None, backbone: str | None) -> "Model":
    from zslbench.catalog.catalog import blaming

    if not (descriptions or examples):
        return model
    with blaming(f"The entry {model._training.origin.entry}"):
        return model.with_classes(descriptions, backbone, examples=examples)


def _descriptions(typed: list[str] | None, file: Path | None) -> Path | dict[str, Any] | None:
    """A class that `--add` names several times has several descriptions."""
    from zslbench.api.errors import InputError

    if typed and file:
        raise InputError("Give --add or --classes, not both.")
    texts: dict[str, list[str]] = {}
    for name, _, text in (item.partition("=") for item in typed or ()):
        texts.setdefault(name.strip(), []).append(text)
    return file or {name: own[0] if len(own) == 1 else own for name, own in texts.items()} or None
