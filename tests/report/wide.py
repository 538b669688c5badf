"""A made-up board of many datasets, with roles, kinds, questions and every track."""

import numpy as np

from tests.report.simulated import generalised, run, unfinished
from zslbench.board.declaration import Board, Column
from zslbench.records.schema import Protocol
from zslbench.report.escaping import digest

BUDGET = Protocol(version=1, trials=50, folds=3)
# By dataset: role, modality, class information, whether it counts, and its splits.
DATASETS = {
    "birds": ("development", "images", "attributes", True, ["SS", "PS"]),
    "intents": ("development", "text", "names", True, ["published"]),
    "beasts": ("development", "images", "attributes", False, ["PS"]),
    "scenes": ("confirmation", "images", "attributes", True, ["SS", "PS"]),
    **{name: ("confirmation", "images", "names", True, ["published"]) for name in ("cars", "pets")},
    **{name: ("confirmation", "text", "names", True, ["published"]) for name in ("news", "forums", "tasks")},
    "sounds": ("confirmation", "audio", "names", False, ["published"]),
}
# Each core entry's accuracy in development and in confirmation.
CORE = {"ours": (70, 60), "old": (62, 64), "close": (61, 63.9), "ridge": (55, 55), "weak": (40, 40)}
CORE |= {"weak+pick": (48, 46), "weak+luck": (75, 75), "ours-t": (80, 70), "old-t": (74, 76), "raw": (72, 72)}
QUESTIONS = [
    {"title": "Which method?"},
    {"title": "Does picking help?", "entries": ["weak+pick", "old+pick"], "splits": ["SS", "PS"]},
    {"title": "Is ours best?", "entries": ["ours", "ours-t"], "against": ["ridge", "old", "old-t"]},
    {"title": "One example?", "entries": ["ours+examples"], "track": "examples", "splits": ["shots1"]},
]


def pin(dataset, split):
    return digest(dataset + split) + "0000"


def made(entry, dataset, split, skill, classes=10, wobble=1.0, **fields):
    """A run out of 1,000 rows a class. Its mean is `skill`, give or take a `wobble` for the dataset."""
    draw = np.random.default_rng(int(digest(entry + dataset + split + str(fields.get("seed"))), 16))
    spread = draw.integers(-60, 61, classes // 2)
    hits = np.clip(round(10 * (skill + wobble * draw.uniform(-1, 1))) + np.r_[spread, -spread], 0, 1000)
    data = {"dataset": dataset, "split": split, "experiment": pin(dataset, split), "protocol": BUDGET}
    return run(entry, hits, count=1000, **{"stochastic": False} | data | fields)


def column(track, dataset, split, **fields):
    place = {"dataset": dataset, "features": "net", "aux": "attributes", "split": split}
    return Column(track=track, **place, pin=pin(dataset, split), protocol=1, trials=50, folds=3, **fields)


def wide():
    """The records and their declaration. `raw`, the reference, applies to text alone."""
    records, columns = [], []
    for dataset, (role, modality, _, counts, splits) in DATASETS.items():
        for split in splits:
            columns.append(column("equal-help", dataset, split, seeds=3, fetch=[dataset] * counts))
            for entry, skills in CORE.items():
                skill = skills[role == "confirmation"]
                own = made(entry, dataset, split, skill, generalised=generalised(skill))
                if entry == "raw" and modality != "text":
                    data = own.model_dump(include={"dataset", "split", "experiment"}) | {"protocol": BUDGET}
                    own = unfinished(entry, "n/a", "needs a joint space", **data)
                if dataset != "beasts" or entry in ("ours", "weak"):
                    records.append(own)
                if dataset != "beasts" and entry == "old":
                    same = own.model_dump(include={"hits", "accuracy"})
                    kept = made("old+pick", dataset, split, 0, diagnostics={"kept_all": True})
                    records += [
                        kept.model_copy(update=same),
                        made("twin", dataset, split, 0).model_copy(update=same),
                    ]
    for dataset in ("cars", "pets"):
        columns += [
            column("examples", dataset, "published:shots1"),
            column("base-to-new", dataset, "base-new"),
        ]
        records.append(made("ours+examples", dataset, "published:shots1", 68, wobble=0, sees=["examples"]))
        for entry, base, new in (("ours", 30, 70), ("old", 60, 60)):
            halves = {"base_accuracy": base, "base_accuracy_per_image": base}
            records.append(made(entry, dataset, "base-new", new, wobble=0, **halves))
    keys = ("role", "modality", "information", "overall")
    return records, Board(
        columns=columns,
        datasets={name: dict(zip(keys, own, strict=False)) for name, own in DATASETS.items()},
        core=[*CORE, "old+pick", "twin"],
        reference="raw",
        control_wrappers=["luck"],
        questions=QUESTIONS,
        note="ours is our own.",
        caveats=["Tuned on <b>one</b> fold."],
    )
