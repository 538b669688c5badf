"""Feature files: which one to read, and what the YAML files beside it say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from zslbench.api import ClassVectors, Floats, InputError, Recipe, find_name
from zslbench_plugins.datasets.layouts.formats.yaml_file import read_yaml, yaml_file
from zslbench_plugins.datasets.layouts.inventory import Inventory, Source
from zslbench_plugins.datasets.layouts.parts.class_tables import Reader
from zslbench_plugins.datasets.layouts.parts.contents import is_usual
from zslbench_plugins.datasets.layouts.parts.feature_rows import read_features
from zslbench_plugins.datasets.layouts.parts.samples import Samples
from zslbench_plugins.datasets.layouts.settings import is_setting

DEFAULT = "res101"
MISSING = "minus_one_is_missing"


@dataclass(frozen=True)
class FeatureFile:
    """A feature file, with the provenance and the settings that the YAML files beside it give."""

    source: Source
    name: str
    provenance: dict[str, str]
    sample_per: str  # "row" or "column": needed only for a square matrix
    minus_one_is_missing: bool  # in the class tables
    default_aux: str
    text_tower: str
    joint_tables: list[str]  # the class tables that lie in the space of these features
    recipe: Recipe | None

    @classmethod
    def at(cls, source: Source) -> "FeatureFile":
        path, stem = source.path, _stem(source)
        own = read_yaml(path.parent, stem) if stem.casefold() != "dataset" else {}
        if own_file := yaml_file(path.parent, stem):
            source.inventory.roles.setdefault(
                source.inventory.source(own_file).label, f"about {source.label}"
            )
            for key in [key for key, value in own.items() if is_setting(key, value)]:
                source.inventory.warn(
                    f"{key} in {own_file.name} has no effect", "Move it to dataset.yaml", False
                )
        name = own.pop("features_name", stem)
        facts = source.inventory.facts | own
        if sample_per := facts.pop("sample_per", ""):
            sample_per = find_name("value of sample_per", sample_per, ["row", "column"])
        is_missing = find_name(f"value of {MISSING}", facts.pop(MISSING, "true"), ["true", "false"])
        aux, tower = facts.pop("default_aux", "") or "attributes", facts.pop("text_tower", "")
        joint = [table.strip() for table in re.split("[;,]", facts.pop("joint_tables", "")) if table.strip()]
        recipe = _recipe(facts.pop("recipe_sketch", ""), path)
        return cls(source, name, facts, sample_per, is_missing == "true", aux, tower, joint, recipe)

    def marking_joint(self, tables: dict[str, Reader]) -> dict[str, Reader]:
        kind = f"table in joint_tables of {self.name}:"
        joint = [find_name(kind, name, tables) for name in self.joint_tables]
        return tables | {name: partial(_as_joint, tables[name]) for name in joint}

    def read(
        self, samples: Samples, other_labels: Mapping[str, Sequence[str]] | None = None
    ) -> tuple[Floats, list[str]]:
        return read_features(self.source, samples, self.sample_per, other_labels or {})


def recipe_setting(recipe: Recipe | None) -> dict[str, str]:
    return {"recipe_sketch": f"{recipe.name}; {' '.join(map(str, recipe.sketch))}"} if recipe else {}


def _recipe(setting: str, features: Path) -> Recipe | None:
    if not setting:
        return None
    name, _, numbers = setting.rpartition(";")
    try:
        return Recipe(name, tuple(map(float, numbers.split())))
    except ValueError as error:
        raise InputError(f"recipe_sketch in the YAML file of {features} is damaged. Remove it.") from error


def _as_joint(read: Reader) -> ClassVectors:
    return replace(read(), joint=True)


def choose_features(
    inventory: Inventory, defaults: Sequence[Source], sources: Sequence[Source], wanted: str | None
) -> FeatureFile:
    """The one of `sources` that `--features` names: by default res101, or the only one of `defaults`."""
    offered = [each for each in sources if each in defaults or each.is_free or is_usual(each)]
    files = {source: FeatureFile.at(source) for source in offered}
    if wanted is None and any(source.path.stem == DEFAULT for source in defaults):
        wanted = DEFAULT
    chosen = list(defaults)
    if wanted is not None:
        names = {each: {_stem(each), files[each].name if each in files else _stem(each)} for each in sources}
        if not (chosen := [each for each in sources if wanted in (each.file, each.path.name, *names[each])]):
            known = sorted({name for each in offered for name in names[each]})
            wanted = find_name(f"features in {inventory.path}:", wanted, known)
            chosen = [each for each in sources if wanted in names[each]]
        chosen = [each for each in chosen if each in defaults] or [*filter(is_usual, chosen)] or chosen
    if len(chosen) > 1:
        are_alike = len({_stem(each) for each in chosen}) < len(chosen) or wanted
        choices = ", ".join(each.file if are_alike else files[each].name for each in chosen)
        raise InputError(f"{inventory.path} has several feature files. Choose with --features: {choices}.")
    for source, file in files.items():
        if source.is_free and source != chosen[0]:
            (source.take if wanted else source.leave)(f"other features, for --features {file.name}")
    return files.get(chosen[0]) or FeatureFile.at(chosen[0])


def _stem(source: Source) -> str:
    return source.sheet or source.path.stem
