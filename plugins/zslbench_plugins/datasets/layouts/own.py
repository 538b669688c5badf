"""A dataset in zslbench's own layout, which is also that of AwA's download: plain files in one folder."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from zslbench.api import Dataset, InputError, Ints, Split, match_classes, near_matches
from zslbench_plugins.datasets.layouts.files import ARRAYS, JSON_LINES, TABLES, some
from zslbench_plugins.datasets.layouts.formats.name_lists import ALL_CLASSES, class_list
from zslbench_plugins.datasets.layouts.inventory import Inventory, Source
from zslbench_plugins.datasets.layouts.own_classes import (
    check_repeated_rows,
    name_classes,
    notice_left_out,
    plainly_listed,
)
from zslbench_plugins.datasets.layouts.own_splits import read_own_splits, split_files
from zslbench_plugins.datasets.layouts.parts.class_tables import ClassTable, read_table_of
from zslbench_plugins.datasets.layouts.parts.contents import Contents
from zslbench_plugins.datasets.layouts.parts.descriptions import (
    descriptions_file,
    read_descriptions,
    texts_by_class,
)
from zslbench_plugins.datasets.layouts.parts.features import choose_features
from zslbench_plugins.datasets.layouts.parts.samples import (
    Samples,
    features_of,
    label_files,
    own_labels,
    read_labels,
    read_samples,
)

_FOOTERS = ("total", "sum", "mean", "average")


def read_own(inventory: Inventory, features: str | None) -> Dataset:
    samples, features = _samples(inventory, features)
    listed, described = class_list(inventory, ALL_CLASSES), descriptions_file(inventory)
    samples, rows = name_classes(inventory, samples, listed)
    sampled = sorted({samples.classes[row] for row in rows})

    other_labels = _other_labels(inventory, samples)
    apart = {listed, described, *split_files(inventory)}
    contents = Contents(inventory, sampled, len(samples.classes), listed)
    contents.sort([source for source in inventory.sources if source not in apart])
    if not (defaults := contents.feature_files()) and not (features and contents.shapes):
        raise InputError(expected(inventory, "feature file"))
    file = choose_features(inventory, defaults, list(contents.shapes), features)
    own = {
        each.label: names
        for each, names in other_labels.items()
        if features_of(each) in ("", file.source.name)
    }
    matrix, headings = file.read(samples, own)
    check_repeated_rows(inventory, samples, matrix)
    if len(rows) < len(matrix):
        held_out = None if samples.held_out is None else samples.held_out[rows]
        matrix = matrix[rows]
        samples = replace(samples, classes=[samples.classes[row] for row in rows], held_out=held_out)
    tables = {name: table for name, table in contents.tables.items() if table.source != file.source}

    class_names = sampled + _classes_without_samples(contents, file.source, described, sampled)
    if listed and samples.numbers:
        notice_left_out(listed, class_names)
    labels = match_classes(samples.classes, class_names, "")
    readers = {
        n: partial(read_table_of, t, class_names, file.minus_one_is_missing) for n, t in tables.items()
    }
    splits = read_own_splits(inventory, labels, sampled, samples.held_out)
    _refuse_untrained(samples, rows, splits)
    make = partial(
        Dataset,
        inventory.path.name,
        matrix,
        labels,
        class_names,
        file.marking_joint(dict(readers)),
        splits,
        file.name,
        samples.held_out,
        read_descriptions(described, class_names),
        default_aux=file.default_aux,
        text_tower=file.text_tower,
        recipe=file.recipe,
        feature_names=headings,
    )
    return inventory.close(make, file.provenance)


def expected(inventory: Inventory, lacking: str) -> str:
    found = [source.described for source in inventory.sources]
    return (
        f"{inventory.path} has no {lacking}; it holds {some(found, 12) or 'nothing'}. A dataset folder needs "
        "features (such as NAME.npy or features.csv), samples.csv with a class column, and attributes.csv or "
        "--aux text. From images or texts, make one with `zslbench data extract`; download a public dataset "
        "with `zslbench data fetch`."
    )


def _refuse_untrained(samples: Samples, file_rows: Ints, splits: Sequence[Split]) -> None:
    """A slip in the class of a held-out row makes a seen class with nothing to train on."""
    for split in splits:
        trained = {samples.classes[row] for row in split.train}
        for row in (row for row in split.test_seen if samples.classes[row] not in trained):
            name = samples.classes[row]
            near = near_matches(name, sorted(set(samples.classes) - {name}))
            raise InputError(
                f"Sample {file_rows[row] + 1} of {samples.listed_in} is held out, but its class {name!r}"
                + (f" (did you mean {near[0]!r}?)" if near else "")
                + f" has no training row in split {split.name}. Correct the class, set held_out to 0 in one "
                "of its rows, or list it as unseen."
            )


def _samples(inventory: Inventory, features: str | None) -> tuple[Samples, str | None]:
    """The samples, and the feature file that they belong to if not to all."""
    if table := inventory.named("samples"):
        return read_samples(table), features
    by_features = {features_of(source): source for source in reversed(label_files(inventory))}
    names = {source.name for source in inventory.sources}
    wanted = (features or "").casefold()
    if labels := by_features.get(wanted) or by_features.get(wanted.rpartition(".")[0]) or by_features.get(""):
        return read_labels(labels), features
    if len(by_features) == 1:
        ((name, labels),) = by_features.items()
        return read_labels(labels), features or (name if name in names else None)
    if by_features:
        files = some(source.file for source in by_features.values())
        paired = some(sorted(names.intersection(by_features))) or "NAME-features, which goes with NAME-labels"
        raise InputError(
            f"{inventory.path} has several lists of labels: {files}. Put all the samples in one feature file "
            f"with one list, or choose with --features: {paired}."
        )
    return _carried_by_features(inventory, features)


def _carried_by_features(inventory: Inventory, features: str | None) -> tuple[Samples, str]:
    found, problems = {}, {}
    for source in inventory.sources:
        is_wanted = not features or features.casefold() in (source.name, source.path.name.casefold())
        is_apart = source.name in ("attributes", "descriptions", "splits", "split")
        if is_wanted and not is_apart and source.suffix in (*TABLES, *ARRAYS):
            try:
                if samples := own_labels(source):
                    found[source] = samples
            except InputError as error:
                if features or source.name == "features":
                    raise
                problems[source] = str(error)
    if not found:
        for source, problem in problems.items():
            source.leave(problem)
        raise InputError(expected(inventory, "samples.csv"))
    # JSON Lines beside another labelled file holds the texts that were embedded.
    found = {source: found[source] for source in found if source.suffix not in JSON_LINES} or found
    if len(found) > 1:
        choices = some(source.sheet or source.path.name for source in found)
        raise InputError(f"{inventory.path} has several feature files. Choose with --features: {choices}.")
    ((source, samples),) = found.items()
    return samples, source.sheet or source.path.name


def _other_labels(inventory: Inventory, samples: Samples) -> dict[Source, Sequence[str]]:
    """The further lists with a label for each sample, which must agree with the samples."""
    found: dict[Source, Sequence[str]] = {}
    for source in filter(lambda each: each.is_free, label_files(inventory)):
        with suppress(InputError):
            listed = read_labels(source)
            if len(listed.classes) == len(samples.classes):
                source.leave(f"the classes come from {samples.listed_in}")
                found |= {} if listed.columns else {source: listed.classes}  # a table has an order of its own
                continue
        inventory.roles.pop(source.label, None)
    return found


def _classes_without_samples(
    contents: Contents, features: Source, described: Source | None, sampled: Sequence[str]
) -> list[str]:
    """Those of the attributes, or else of the descriptions, that the folder's other tables have as well."""

    def listed(table: ClassTable | Source, plainly: bool = False) -> set[str]:
        """Empty for a faulty table, such as one with a misspelt class: that is reported when it is used."""
        names: list[str] = []
        with suppress(InputError):
            if isinstance(table, Source):
                names = plainly_listed(table, sampled) if plainly else list(texts_by_class(table, sampled))
            else:
                names = table.listed(sampled)
        return set(names) - {""} if set(names).issuperset(sampled) else set()

    main = contents.tables.get("attributes") or described
    if main is None or not (spare := listed(main) - set(sampled)):
        return []
    tables = [*contents.tables.values(), *([described] if described else [])]
    first = main if isinstance(main, Source) else main.source
    if first.suffix == ".csv" and listed(first, plainly=True):
        # Only files like it count, so that no file of another kind changes the fingerprint.
        sources = {
            *(table.source for table in contents.tables.values()),
            *contents.shapes,
            described or first,
        }
        alike = [each for each in sources - {features} if each.suffix == ".csv" and each.name != "features"]
        lists = [listed(each, plainly=True) for each in alike]
    else:
        lists = [listed(table) for table in tables]
    return sorted(
        name for name in spare.intersection(*filter(None, lists)) if name.casefold() not in _FOOTERS
    )
