"""Readers for the sources that have a form of their own."""

import ast
import json
import re
import wave
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from zslbench.api import clean_name, read_text
from zslbench_plugins.datasets.fetch import fetch_splits
from zslbench_plugins.datasets.layouts.formats.csv_file import write_csv
from zslbench_plugins.datasets.layouts.formats.mat_file import read_mat, texts
from zslbench_plugins.datasets.layouts.inventory import Source
from zslbench_plugins.datasets.layouts.xlsa import HOMES
from zslbench_plugins.datasets.layouts.xlsa_splits import SPLIT_FILE, STANDARD_SPLITS
from zslbench_plugins.datasets.recipes.declaration import File, Part
from zslbench_plugins.datasets.recipes.reader import Reader
from zslbench_plugins.datasets.recipes.selection import Row


class Clinc150(Reader):
    def rows(self, part: Part) -> list[Row]:
        content = json.loads(self.source(part).text())
        triples = ((key, *pair) for key in ("train", "val", "test") for pair in content[key])
        return [Row(text, intent, text, key == "test") for key, text, intent in triples]

    def out_of_scope(self, file: File, folder: Path) -> None:
        pairs = json.loads(self.source(file).text())["oos_test"]
        (folder / "test.txt").write_text("".join(f"{text}\n" for text, _ in pairs), encoding="utf-8")


class FewRel(Reader):
    """The authors' tokens and a copy's sentences, both written as the copy writes them."""

    def rows(self, part: Part) -> list[Row]:
        if part.path.endswith(".jsonl"):
            pairs = [(row.name, row.label) for row in super().rows(part)]
        else:
            pairs = [
                (f"{' '.join(it['tokens'])} The relation between {it['h'][0]} and {it['t'][0]}.", relation)
                for relation, items in json.loads(self.source(part).text()).items()
                for it in items
            ]
        joined = (re.sub(r" (?=[,.;:!?%)\]]|'s\b|n't)|(?<=[(\[$]) ", "", clean_name(t)) for t, _ in pairs)
        return [Row(text, label, text) for text, (_, label) in zip(joined, pairs, strict=True)]

    def read_descriptions(self, file: File, classes: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return {name: [f"{name}: {text}"] for name, text in json.loads(self.source(file).text()).values()}


class Grocery(Reader):
    def read_descriptions(self, file: File, classes: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return {path.parent.name: [clean_name(read_text(path))] for path in self.paths(file)}


class Esc50(Reader):
    """Each file is a class's clips end to end, in no known order. The last fifth is held out."""

    def rows(self, part: Part) -> list[Row]:
        rows = []
        for label, path in enumerate(self.paths(part)):
            with wave.open(str(path)) as whole:
                length = 5 * whole.getframerate()
                for number in range(count := whole.getnframes() // length):
                    with wave.open(str(clip := path.with_stem(f"{path.stem}-{number:02}")), "wb") as written:
                        written.setparams(whole.getparams())
                        written.writeframes(whole.readframes(length))
                    rows.append(self.file_row(clip, str(label), number >= 0.8 * count))
        return rows


class ClipPrompts(Reader):
    """The names are a list in a section of CLIP's prompts.md."""

    def read_names(self, source: Source) -> list[str]:
        section = source.text().partition(f"## {self.declaration.names_section}\n")[2]
        return list(ast.literal_eval(section.partition("classes = ")[2].partition("\n]")[0] + "]"))


class Sun395(ClipPrompts):
    """SUN397's classes, joined by their letters to the official attributes and test classes of SUN."""

    def splits(self, classes: Sequence[str]) -> Mapping[str, Sequence[str]]:
        unseen = {}
        for split, home in (("SS", STANDARD_SPLITS), ("PS", HOMES)):
            listed = {*map(_letters, read_text(self._root / home / "SUN" / "testclasses.txt").split())}
            unseen[split] = [name for name in classes if _letters(name) in listed]
        return unseen

    def attributes(self, classes: Sequence[str]) -> Path:
        variables = read_mat(self._root / HOMES / "SUN" / SPLIT_FILE, ("allclasses_names", "original_att"))
        names, values = map(_letters, texts(variables["allclasses_names"])), variables["original_att"].T
        official = dict(zip(names, values.tolist(), strict=True))
        header = ["class", *(f"attribute {n + 1}" for n in range(values.shape[1]))]
        rows = ([name, *map(repr, official[_letters(name)])] for name in classes)
        write_csv(path := self.stage / "official.csv", header, rows)
        return path

    @cached_property
    def _root(self) -> Path:
        fetch_splits(self.request, "SUN")
        return self.request.root


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.casefold()))


_OWN = (Clinc150, FewRel, Grocery, Esc50, ClipPrompts, Sun395)
READERS: dict[str, type[Reader]] = {"plain": Reader, **{each.__name__: each for each in _OWN}}
