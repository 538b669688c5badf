import io
import random
import re

import pytest
from markdown_it import MarkdownIt
from PIL import Image

from tests.report.simulated import generalised, run, today, unfinished
from zslbench.board.pages import drawing
from zslbench.board.pages.contents import board
from zslbench.board.pages.plots import Plot
from zslbench.catalog.catalog import Catalog
from zslbench.records.schema import Protocol, Sizes

HITS = {"a": [5, 7, 9], "a+w": [7, 8, 9], "b": [2, 3, 4], "c-t": [9, 9, 9]}
CUB_PS = Sizes(train=7057, test_seen=1764, test_unseen=2967, features=2048, attributes=312)
RECORDS = [
    run(method, hits, dataset=dataset, generalised=generalised(), provenance={"citation": "Wah 2011"})
    for dataset in ("birds", "fish")
    for method, hits in HITS.items()
]


def row(page, entry):
    """The cells of an entry's first row, without markup."""
    lines = [re.sub(r"</?sub>|↳|\\", "", line).split("|")[1:-1] for line in page.splitlines()]
    return next(cells[1:] for line in lines if (cells := [" ".join(c.split()) for c in line])[:1] == [entry])


def front(records, sources=None):
    """The full ranking, which a small board has on its front page."""
    pages = board(records, today(**sources or {}))
    return pages.get("ranking.md", pages["README.md"])


def test_the_front_page_ranks_inductive_and_transductive_entries_apart():
    page = front(RECORDS)
    assert row(page, "a+w")[:4] == ["**80.0**", "**80.0**", "**80.0**", "1"]
    assert row(page, "a")[:4] == ["70.0", "70.0", "70.0", "2"]
    assert row(page, "c-t") == ["90.0", "90.0", "90.0", "1", "34.1"]


def test_an_entry_that_lacks_a_dataset_has_no_overall_rank():
    partial = [
        run("lucky", [10] * 3),
        run("broken", [10] * 3),
        unfinished("broken", "failed", "boom", dataset="fish"),
    ]
    page = front([*RECORDS, *partial])
    assert row(page, "lucky")[:4] == ["**100.0** (rank =1)", "–", "–", "–"]
    assert row(page, "broken")[:4] == ["**100.0** (rank =1)", "failed", "–", "–"]
    assert row(page, "a+w")[2:4] == ["**80.0**", "1"]


def test_copies_share_a_rank():
    pages = board([run(method, dataset=dataset) for method in "ab" for dataset in ("birds", "fish")], today())
    assert row(pages["README.md"], "a")[2:4] == row(pages["README.md"], "b")[2:4] == ["**70.0**", "=1"]
    assert row(pages["datasets/fish.md"], "b") == ["=1", "**70.0**", "70.0", "1", "+0.0", *"–––", "identical"]


def test_there_is_no_mean_over_different_class_information():
    assert "Overall" in front(RECORDS)
    assert "Overall" not in front([run("a"), run("a", dataset="fish", aux="words")])


@pytest.mark.parametrize("dataset", ["birds", "cars"])
def test_a_stray_budget_gets_its_own_table_after_the_main_one(dataset):
    stray = run("a", [10] * 3, dataset=dataset, protocol=Protocol(version=1, trials=3, folds=1))
    main, other = front([*RECORDS, stray]).split("\n## ")[1:3]
    assert main == front(RECORDS).split("\n## ")[1]
    assert "at most 50 settings on 3 validation folds" in main
    assert other.startswith(f"{dataset} with attributes (3 trials, 1 fold)")


def test_a_column_that_few_entries_have_takes_no_rank_away():
    page = front([*RECORDS, run("a", split="mine")])
    assert row(page, "b")[3:5] == ["30.0", "3"]
    assert "has few entries: birds mine" in page


def test_older_code_and_a_single_seed_are_marked():
    records = [
        run("a", [9, 9]),
        run("b", [1, 1]),
        run("b", [3, 3], seed=1),
        run("c", [0, 0], stochastic=False),
    ]
    page = front(records, {"a": "v1", "b": "v2"})
    assert [row(page, entry)[0] for entry in "abc"] == ["**90.0** †", "20.0 ‡", "0.0"]
    assert "† One seed only. ‡ Made by older plugin code or settings." in page


def test_demo_records_appear_only_when_they_are_alone():
    demo = run("a", dataset="digits", demo=True)
    assert board([*RECORDS, demo], today()) == board(RECORDS, today())
    assert "digits is a demo" in front([demo])


def test_a_dataset_with_only_failures_is_reported_and_costs_nobody_a_rank():
    pages = board([*RECORDS, unfinished("a", "failed", "no file", dataset="cars", split="")], today())
    page = pages.get("ranking.md", pages["README.md"])
    assert "failed: no file" in page
    assert "failed: no file" in pages["datasets/cars.md"]
    assert row(page, "a")[2:4] == ["70.0", "2"]


def test_the_order_of_records_changes_nothing():
    assert board(random.Random(0).sample(RECORDS, len(RECORDS)), today()) == board(RECORDS, today())


def test_a_dataset_page_has_the_details():
    page = board(RECORDS, today())["datasets/birds.md"]
    sections = {part.partition("\n")[0]: part for part in re.split(r"\n#+ ", page)}
    assert row(sections["Wrapper gains"], "a+w") == [
        "+10.0",
        "-14.8 to +34.8",
        "±21.9",
        "0.225",
        "unresolved",
    ]
    assert row(sections["Generalised zero-shot"], "c-t") == [
        "10.0",
        "60.0",
        "17.1",
        "30.0",
        "39.6",
        "34.1",
        "18.8",
    ]
    assert row(sections["Settings and time"], "a") == ["c=10", "2", "60.0", "2.0 s", "1.0 s"]
    assert row(sections["Accuracy by class"], "class 0") == ["70.0", "50.0", "20.0", "90.0"]
    assert row(sections["Methods"], "c-t") == ["Doe 2020", "follows the paper", "unlabelled test rows"]
    assert row(sections["Provenance"], "citation") == ["Wah 2011", "all"]
    assert "paired t over classes, with 3 classes" in page


def test_many_entries_do_not_widen_the_table_of_classes():
    records = [run(f"m{hit}", [9 - hit, hit, hit]) for hit in range(9)]
    assert row(board(records, today())["datasets/birds.md"], "class 0") == ["10.0", "50.0", "90.0", "m0"]


def test_quoted_figures_have_their_own_page_and_no_ranking():
    quoted = Catalog.load().registry.quoted
    pages = board(RECORDS, today(), quoted)
    assert pages["quoted.md"].count("- Features: ") == len(quoted) > 0
    assert "**" not in pages["quoted.md"]
    assert row(pages["quoted.md"], "STZSL-I") == [
        "89.72 ± 0.56",
        "79.73 ± 0.68",
        "51.67 ± 0.32",
        "55.36 ± 0.30",
    ]
    assert "| 12.6 / 63.8 / 21.0 |" in pages["quoted.md"]
    assert "not comparable" in pages["quoted.md"]
    assert "measured / published" not in pages["datasets/birds.md"]
    standard = board([run("eszsl", dataset="CUB", features="res101", sizes=CUB_PS)], today(), quoted)[
        "datasets/cub.md"
    ]
    assert row(standard.partition("measured / published")[2], "eszsl") == ["70.0 / 53.9"]


def test_each_quoted_h_agrees_with_its_u_and_s():
    checked = 0
    for table in Catalog.load().registry.quoted:
        for figures in table.rows.values():
            for index, column in enumerate(table.columns):
                if column.metric == "H" and figures[index]:
                    unseen, seen, harmonic = (float(each.value) for each in figures[index - 2 : index + 1])
                    assert harmonic == pytest.approx(2 * unseen * seen / (unseen + seen), abs=0.2)
                    checked += 1
    assert checked > 40


def test_awkward_names_get_distinct_files_and_working_links():
    names = ["CUB", "cub", "../up", "a](b) <i>", "鳥", "魚", "README"]
    records = [
        run(
            method,
            dataset=name,
            split=name,
            features=name,
            aux=name,
            classes=[name, "y", "z"],
            provenance={name: name},
        )
        for name in names
        for method in (name, f"{name}+w")
    ]
    pages = board(records, today())
    assert len({path.casefold() for path in pages if path.startswith("datasets/")}) == len(names)
    assert all(re.fullmatch(r"((datasets|plots)/)?\w[\w.-]*", path, re.ASCII) for path in pages)
    linked = set()
    for page in (item for path, item in pages.items() if path.endswith(".md")):
        html = MarkdownIt("commonmark").enable("table").render(page)
        assert "<i>" not in html
        linked |= {link.removeprefix("../") for link in re.findall(r'(?:href|src)="([^#"]+)"', html)}
    assert linked == set(pages)


@pytest.mark.filterwarnings("error")
def test_every_kind_of_plot_draws_awkward_names():
    name = "_$\\notacommand$ 鳥" + "long" * 50
    records = [
        run(method, hits, classes=[name, "y", "z"], generalised=generalised(), fit_seconds=0)
        for method, hits in [(name, [1, 5, 9]), (f"{name}+w", [2, 5, 9]), ("c-t", [2, 5, 9])]
    ]
    plots = {item.kind: item for item in board(records, today()).values() if isinstance(item, Plot)}
    assert set(plots) == {"overview", "time", "curves", "classes"}
    for plot in plots.values():
        assert len(Image.open(io.BytesIO(drawing.png(plot, {}))).getcolors()) > 20


@pytest.mark.parametrize(
    ("other", "why"),
    [
        ({"sizes": CUB_PS.model_copy(update={"features": 10})}, "10 wide, not 2,048"),
        ({"sizes": CUB_PS.model_copy(update={"train": 7000})}, "(7000, 1764, 2967) training"),
        ({"sizes": CUB_PS.model_copy(update={"attributes": 1024})}, "1024 attributes, not 312"),
        ({"provenance": {"fine_tuned": "Yes"}}, "are fine-tuned"),
        ({"provenance": {"backbone": "ResNet-50"}}, "ResNet-50, not ResNet-101"),
        ({"sizes": None, "provenance": {"backbone": "ResNet-101"}}, "numbers of rows"),
        ({"sizes": None, "count": 989}, "not stated, not ResNet-101"),
        ({"sizes": None, "count": 989, "provenance": {"backbone": "ResNet-101, going by its name"}}, None),
        ({"provenance": {"backbone": "resnet101", "fine_tuned": "no"}}, None),
    ],
)
def test_published_figures_need_the_publications_data(other, why):
    record = run("eszsl", **{"dataset": "cub", "features": "res101", "sizes": CUB_PS} | other)
    page = board([record], today(), Catalog.load().registry.quoted)["datasets/cub.md"]
    assert ("53.9" in page) == (why is None)
    assert why is None or (why in page and "published figures are not shown" in page)


def test_a_row_of_two_versions_is_marked_and_has_no_mean():
    records = [run("other", dataset=name) for name in ("birds", "fish")]
    newer = run("sae", [1, 1, 1], dataset="fish", created="2026").model_copy(update={"method": "best"})
    page = front([*records, run("eszsl").model_copy(update={"method": "best"}), newer])
    assert "‡" in row(page, "best")[0] and row(page, "best")[2] == "–"
    assert "made when the name stood for eszsl" in page
