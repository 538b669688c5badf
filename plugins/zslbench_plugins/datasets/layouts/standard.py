"""The citations, split sizes and attribute names of the five standard datasets."""

import re
from dataclasses import dataclass
from pathlib import Path

from zslbench.api import read_text
from zslbench_plugins.datasets.layouts.formats.mat_file import read_mat, texts

Sizes = tuple[int, int, int]  # training, seen test and unseen test rows


@dataclass(frozen=True)
class Standard:
    citation: str
    sizes: dict[str, Sizes]
    attribute_lists: tuple[str, ...]  # where the original dataset keeps its attribute names

    def attribute_names(self, root: Path) -> list[str]:
        """Read the original dataset's list, if it is in the data folder or in `reference/` there."""
        paths = (folder / name for folder in (root, root / "reference") for name in self.attribute_lists)
        if (path := next(filter(Path.is_file, paths), None)) is None:
            return []
        if path.suffix == ".mat":
            return texts(read_mat(path, ("attributes",))["attributes"])
        lines = filter(None, map(str.strip, read_text(path).splitlines()))
        return [re.sub(r"^\d+\s+", "", line) for line in lines]


_AWA = ("Animals_with_Attributes2/predicates.txt", "Animals_with_Attributes/predicates.txt")

STANDARD = {
    "AWA1": Standard(
        "Lampert, Nickisch and Harmeling, CVPR 2009",
        {"SS": (24295, 0, 6180), "PS": (19832, 4958, 5685)},
        _AWA,
    ),
    "AWA2": Standard(
        "Xian, Lampert, Schiele and Akata, TPAMI 2019",
        {"SS": (30337, 0, 6985), "PS": (23527, 5882, 7913)},
        _AWA,
    ),
    "CUB": Standard(
        "Wah, Branson, Welinder, Perona and Belongie, Caltech-UCSD Birds-200-2011",
        {"SS": (8855, 0, 2933), "PS": (7057, 1764, 2967)},
        ("CUB_200_2011/attributes.txt", "CUB_200_2011/attributes/attributes.txt"),
    ),
    "SUN": Standard(
        "Patterson and Hays, CVPR 2012",
        {"SS": (12900, 0, 1440), "PS": (10320, 2580, 1440)},
        ("SUN/attributes.mat", "SUNAttributeDB/attributes.mat"),
    ),
    "APY": Standard(
        "Farhadi, Endres, Hoiem and Forsyth, CVPR 2009",
        {"SS": (12695, 0, 2644), "PS": (5932, 1483, 7924)},
        ("aPY/attribute_names.txt", "attribute_data/attribute_names.txt"),
    ),
}
