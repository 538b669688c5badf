"""Loads the data of each run: its dataset, split and class information."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, product
from typing import Any

from zslbench.api.arrays import Floats, digest
from zslbench.api.dataset import Dataset
from zslbench.api.errors import log
from zslbench.api.memo import Memo
from zslbench.catalog.catalog import Catalog, DatasetChoice, EntryChoice, PathLike, PluginFailure, data_root
from zslbench.engine.status import report
from zslbench.identity.information import Identified, is_joint
from zslbench.protocol.folds import fold_origins
from zslbench.protocol.problem import Problem
from zslbench.protocol.splits import BASE_NEW, default_splits, has_split, spare_rows, split_members
from zslbench.protocol.suffixes import parse_split, with_suffixes
from zslbench.records.schema import CLASS_NOTE, CLASS_TEXTS, PRETRAINING, SPLIT_RULES, Sizes, Subject

_RECORDED = 4000  # characters of the classes' texts, in each record


def listed(choice: Any) -> list[Any]:
    """None, one choice, or several, as a list."""
    if isinstance(choice, (list, tuple)):
        return list(choice)
    return [] if choice is None or (isinstance(choice, str) and not choice) else [choice]


@dataclass
class Choices:
    """What to compare. The lists may be given as one item. What is left empty comes from the suite."""

    data: PathLike | None = None
    datasets: Sequence[DatasetChoice] = ()
    methods: Sequence[EntryChoice] = ()
    splits: Sequence[str] = ()
    features: Sequence[str] = ()
    aux: Sequence[str] = ()
    seeds: int | None = None
    trials: int | None = None
    folds: int | None = None
    preprocess: Sequence[str] = ()
    attributes: Sequence[str] = ()
    suite: str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name in ("datasets", "methods", "splits", "features", "aux", "preprocess", "attributes"):
            setattr(self, name, listed(getattr(self, name)))


@dataclass(frozen=True, eq=False)
class Case:
    """The data of a run: one member of a split, with its class information and its description."""

    problem: Problem | None  # None if a dataset or auxiliary plugin failed
    subject: Subject
    failure: str = ""
    computed: bool = False  # whether the class information is, and not read from a table
    balanced: str = ""  # if its test rows were thinned, the fingerprint of the split whose tuning it shares
    out_of_scope: Callable[[], Floats | None] = lambda: None


@dataclass
class Cases:
    """Builds cases, loading each dataset and its class information once."""

    catalog: Catalog
    unfetched: Mapping[str, str] = field(default_factory=dict)  # why, by casefolded name
    memo: Memo = field(default_factory=Memo)
    loaded: dict[tuple[DatasetChoice, str], Dataset] = field(default_factory=dict)
    _known: dict[tuple[Dataset, str], Identified] = field(default_factory=dict)

    def dataset(self, choice: DatasetChoice, data: PathLike | None, features: str) -> Dataset:
        if isinstance(choice, str) and choice.casefold() in self.unfetched:
            raise PluginFailure(self.unfetched[choice.casefold()])
        if (choice, features) not in self.loaded:
            self.loaded[choice, features] = self.catalog.dataset(choice, data_root(data), features or None)
        return self.loaded[choice, features]

    def _information(self, dataset: Dataset, aux: str) -> Identified:
        if (dataset, aux) not in self._known:
            report(f"Preparing {dataset.name}")
            self._known[dataset, aux] = self.catalog.identified(dataset, aux)
        return self._known[dataset, aux]

    def of(self, block: Choices, folds: int) -> list[Case]:
        cases: list[Case] = []
        lacking: dict[str, list[Dataset]] = {name: [] for name in block.splits}
        wanted = list(product(block.datasets, block.features or [""], block.aux or [""]))
        for choice, features, aux in wanted:
            try:
                dataset = self.dataset(choice, block.data, features)
                for name in block.splits or default_splits(dataset):
                    if has_split(dataset, parse_split(dataset, name)[0]):
                        known = self._information(dataset, aux)
                        cases += self._members(dataset, name, aux, known, folds, block.device)
                    else:
                        lacking[name].append(dataset)
            except PluginFailure as failure:
                name = choice.name if isinstance(choice, Dataset) else str(choice)
                token = digest(name, features)
                subject = Subject(
                    dataset=name,
                    features=features,
                    split="",
                    aux=aux or Dataset.default_aux,
                    fingerprint=token,
                    experiment=token,
                )
                cases.append(Case(None, subject, str(failure)))
        for name, datasets in lacking.items():
            if len(datasets) == len(wanted):
                split_members(datasets[0], parse_split(datasets[0], name)[0])  # raises, with near matches
            for dataset_name in dict.fromkeys(dataset.name for dataset in datasets):
                log.warning("%s has no split %s.", dataset_name, name)
        return cases

    def _members(
        self, dataset: Dataset, name: str, aux: str, known: Identified, folds: int, device: str
    ) -> list[Case]:
        described = {CLASS_NOTE: known.information.note, CLASS_TEXTS: _first_texts(known.texts)}
        pairs = problems_of(dataset, name, known, device, self.memo)
        problems = [tested for _, tested in pairs]
        balanced = ["" if tuned is tested else tuned.fingerprint(known.identity) for tuned, tested in pairs]
        fingerprints, cases = [problem.fingerprint(known.identity) for problem in problems], []
        for problem, fingerprint, tuned_as in zip(problems, fingerprints, balanced, strict=True):
            split = problem.split
            notes = {**{key: text for key, text in described.items() if text}, **split.notes}
            if dataset.text_tower or is_joint(known.information):
                notes |= PRETRAINING
            sizes = Sizes(
                train=len(split.train),
                test_seen=len(split.test_seen),
                test_unseen=len(split.test_unseen),
                features=dataset.features.shape[1],
                attributes=len(getattr(known.information, "columns", ())),
            )
            subject = Subject(
                dataset=dataset.name,
                features=dataset.features_name,
                provenance={**dataset.provenance, **notes},
                own_notes=list(notes),
                demo=dataset.demo,
                split=split.name,
                member=split.member,
                members=len(problems),
                aux=self.catalog.aux_label(dataset, aux),
                samples=dataset.fingerprint,
                fingerprint=fingerprint,
                experiment=digest(*fingerprints),
                sizes=sizes,
                validation_folds=fold_origins(problem, folds),
                left_out=problem.left_out(),
            )
            cases.append(
                Case(problem, subject, "", known.computed, tuned_as, lambda: dataset._out_of_scope_rows)
            )
        return cases


def problems_of(
    dataset: Dataset, typed: str, known: Identified, device: str, memo: Memo
) -> list[tuple[Problem, Problem]]:
    """For each member of a split with its suffixes, the problem to tune on and the one to test on."""
    name, suffixes = parse_split(dataset, typed)
    pairs = []
    for split in split_members(dataset, name):
        problem = replace(
            Problem.of(dataset, split, known.information, device, memo),
            by_base_and_new=split.name == BASE_NEW and SPLIT_RULES in split.notes,
            spare=spare_rows(dataset, split),
            texts=known.texts,
            text_vectors=known.text_vectors,
        )
        pairs.append(with_suffixes(problem, suffixes))
    return pairs


def _first_texts(texts: Sequence[Sequence[str]]) -> str:
    """Each class's first text, for as many classes as a record has room for."""
    firsts = [repr(text if len(text) <= 200 else f"{text[:200]}...") for own in texts for text in own[:1]]
    shown = sum(length <= _RECORDED for length in accumulate(map(len, firsts)))
    rest = [f"and those of {len(firsts) - shown:,} more classes"] if shown < len(firsts) else []
    return ", ".join(firsts[:shown] + rest)
