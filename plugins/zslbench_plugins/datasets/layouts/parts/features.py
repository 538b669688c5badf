"""Feature files: which one to read, and what the YAML files beside it say."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from zslbench.api import ClassVectors, Dataset, InputError, Ints, Recipe, find_name
from zslbench_plugins.datasets.layouts.formats.yaml_file import is_setting, read_yaml, yaml_file
from zslbench_plugins.datasets.layouts.inventory import Inventory, Roles, Source
from zslbench_plugins.datasets.layouts.parts.class_tables import Reader, read_table_of
from zslbench_plugins.datasets.layouts.parts.contents import Contents, is_usual
from zslbench_plugins.datasets.layouts.parts.descriptions import DESCRIPTIONS, read_descriptions
from zslbench_plugins.datasets.layouts.parts.feature_rows import Features

DEFAULT = "res101"
MISSING = "minus_one_is_missing"


@dataclass(frozen=True)
class FeatureFile:
    """A feature file, with the provenance and the settings that the YAML files beside it give."""

    source: Source
    name: str
    provenance: Mapping[str, str]
    sample_per: str  # "row" or "column": needed only for a square matrix
    minus_one_is_missing: bool  # in the class tables
    default_aux: str
    text_tower: str
    joint_tables: list[str]  # the class tables that lie in the space of these features
    recipe: Recipe | None
    roles: Roles  # of its YAML file and, once it is chosen, of the other feature files

    @classmethod
    def at(cls, source: Source) -> "FeatureFile":
        path, stem = source.path, _stem(source)
        inventory = source.inventory
        own_file = yaml_file(path.parent, stem) if stem.casefold() != "dataset" else None
        own = read_yaml(path.parent, stem) if own_file else {}
        for key, value in own.items():
            if own_file and is_setting(key, value):
                inventory.warn(f"{key} in {own_file.name} has no effect", "Move it to dataset.yaml", False)
        roles = {each: f"about {source.label}" for each in inventory.sources if each.path == own_file}
        name = own.pop("features_name", stem)
        facts = {**inventory.facts, **own}
        if sample_per := facts.pop("sample_per", ""):
            sample_per = find_name("value of sample_per", sample_per, ["row", "column"])
        is_missing = find_name(f"value of {MISSING}", facts.pop(MISSING, "true"), ["true", "false"])
        aux, tower = facts.pop("default_aux", "") or "attributes", facts.pop("text_tower", "")
        joint = [table.strip() for table in re.split("[;,]", facts.pop("joint_tables", "")) if table.strip()]
        recipe = _recipe(facts.pop("recipe_sketch", ""), path)
        return cls(source, name, facts, sample_per, is_missing == "true", aux, tower, joint, recipe, roles)

    def readers(self, contents: Contents, class_names: Sequence[str]) -> dict[str, Reader]:
        """A function that reads each class table. The feature file itself is never one."""
        return {
            name: partial(read_table_of, table, class_names, self.minus_one_is_missing)
            for name, table in contents.tables.items()
            if table.source != self.source
        }

    def dataset(
        self,
        features: Features,
        labels: Ints,
        class_names: Sequence[str],
        tables: dict[str, Reader],
        roles: Roles,
        **fields: Any,
    ) -> Dataset:
        """Join the parts and the folder's descriptions. `fields` are further ones of `Dataset`."""
        inventory, kind = self.source.inventory, f"table in joint_tables of {self.name}:"
        joint = [find_name(kind, name, tables) for name in self.joint_tables]
        descriptions, described = read_descriptions(inventory.find(DESCRIPTIONS), class_names)
        files, notes = inventory.close({**roles, **features.roles, **described})
        return Dataset(
            inventory.path.name,
            features.values,
            labels,
            class_names,
            tables | {name: partial(_as_joint, tables[name]) for name in joint},
            features_name=self.name,
            descriptions=descriptions,
            provenance={**self.provenance, "reading": notes} if notes else self.provenance,
            default_aux=self.default_aux,
            text_tower=self.text_tower,
            recipe=self.recipe,
            files=files,
            feature_names=features.headings,
            **fields,
        )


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


def choose_features(inventory: Inventory, contents: Contents, count: int, wanted: str | None) -> FeatureFile:
    """The file that `--features` names: by default res101, or else the only candidate."""
    defaults, sources = contents.feature_files(count), list(contents.shapes)
    offered = [each for each in sources if each in defaults or each not in contents.roles or is_usual(each)]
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
    file = files.get(chosen[0]) or FeatureFile.at(chosen[0])
    roles = dict(file.roles)
    for source, other in reversed(files.items()):  # a YAML file is about the first of its name
        roles |= other.roles
        if source not in contents.roles and source != file.source:
            role = f"other features, for --features {other.name}"
            roles |= {source: role} if wanted else source.unused(role)
    return replace(file, roles=roles)


def _stem(source: Source) -> str:
    return source.sheet or source.path.stem
