"""Made-up boards for the tests of index.html."""

import json
import re

from tests.report.simulated import generalised, run, unfinished
from zslbench.board.declaration import Board, Column
from zslbench.board.pages.front import Front
from zslbench.board.pages.interactive.page import interactive_page
from zslbench.board.pages.sections import arranged
from zslbench.records.schema import Protocol
from zslbench.report.escaping import digest

AWKWARD = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "<!--<script>",
    "__proto__",
    "constructor",
    "a\"b'c\\ &amp; $data #x=1&y %41",
    '{"id":',
    "naïve 鳥 🐦",
    "w" * 110,
]


BUILT_IN = {"ridge": {"about": "Fits a <b>line</b>.", "label": "R-IDGE net", "paper": "On Ridges. CVPR"}}
BUILT_IN["ridge"]["details"] = "It has no <i>bias</i>."


def sections(records, declared=None, definitions=lambda entry: None):
    return arranged(records, definitions, declared)[0]


def page_of(records, declared=None, definitions=lambda entry: None):
    front = Front(sections(records, declared, definitions), declared, BUILT_IN)
    return interactive_page(front, declared, BUILT_IN)


def embedded(page):
    """The page's tracks."""
    data = re.search(r'<script type="application/json" id="data">(.*?)</script>', page, re.S)[1]
    return json.loads(data)["tracks"]


def two_tracks():
    """Records and their declaration: birds and fish with equal help, and birds as published."""
    columns, records = [], []

    def add(track, dataset, trials, runs):
        pin = digest(dataset) + "0000"
        place = {"dataset": dataset, "features": "net", "aux": "attributes", "split": "PS"}
        columns.append(Column(track=track, **place, pin=pin, protocol=1, trials=trials, folds=3))
        shared = {
            "dataset": dataset,
            "experiment": pin,
            "protocol": Protocol(version=1, trials=trials, folds=3),
        }
        records.extend(record.model_copy(update=shared) for record in runs)

    vectors, rows = {"sees": ["unseen classes"]}, {"sees": ["test rows"]}
    birds = [
        run("ridge", [8, 7, 9], generalised=generalised(40, 60)),
        run("ridge+pick", [9, 3, 9], generalised=generalised(60, 80), **vectors),
        run("weak", [2, 1, 3], generalised=generalised(20, 60)),
        run("partial", [5, 5, 5]),
        run("ridge-t", [10, 9, 10], **rows),
    ]
    fish = [
        run("ridge", [4, 4, 4, 4]),
        run("ridge+pick", [9, 6, 6, 7], **vectors),
        run("weak", [5, 5, 5, 5]),
        unfinished("partial", "failed", "out of memory"),
        run("ridge-t", [9, 9, 9, 9], **rows),
    ]
    add("equal-help", "birds", 50, birds)
    add("equal-help", "fish", 50, fish)
    add("as-published", "birds", 4, [run("ridge-paper", [10, 10, 10]), run("weak", [1, 1, 1])])
    return records, Board(columns=columns)


def awkward():
    """Each awkward name as a method, a dataset, its features and a class."""
    return [
        run(method, [hits] * len(AWKWARD), classes=AWKWARD, dataset=dataset, features=dataset)
        for hits, method in enumerate(AWKWARD)
        for dataset in AWKWARD
    ]


def many_classes(number):
    return [
        run(name, [index % cycle for index in range(number)]) for name, cycle in (("one", 11), ("two", 7))
    ]
