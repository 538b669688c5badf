"""index.html in Chromium, opened as a file. `make test-browser` installs Playwright and runs these."""

import shutil

import pytest

from tests.report.interactive.boards import AWKWARD, awkward, many_classes, page_of, two_tracks
from tests.report.simulated import run, today, unfinished
from tests.report.wide import wide

pytestmark = pytest.mark.slow

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "chrome"]
BROWSER = next(filter(None, map(shutil.which, BROWSERS)), None)
if BROWSER is None:
    pytest.skip(f"no browser on PATH: looked for {', '.join(BROWSERS)}", allow_module_level=True)
playwright = pytest.importorskip("playwright.sync_api", reason="no Playwright: run make test-browser")

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(offline=True)


@pytest.fixture(scope="module")
def usual():
    return page_of(*two_tracks())


@pytest.fixture(scope="module")
def large():
    return page_of(*wide())


@pytest.fixture
def show(tab, usual, tmp_path):
    """Opens a page. A request for anything else, or an error in the console, fails the test."""
    path, faults = tmp_path / "index.html", []
    listeners = {
        "request": lambda request: (
            request.url.partition("#")[0] == path.as_uri() or faults.append(request.url)
        ),
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(str(error)),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(fragment="view=ranking", page=usual, size=None):
        path.write_text(page, encoding="utf-8")
        tab.set_viewport_size(size or {"width": 1280, "height": 900})
        tab.goto("about:blank")
        tab.goto(f"{path.as_uri()}#{fragment}")
        return tab

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def table(page, name):
    """The text of each row's cells. An entry's cell gives its name alone."""
    return page.locator(f"table[aria-label='{name}'] tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(c => (c.querySelector('button') ?? c).textContent))"
    )


def names(page, pool="Inductive"):
    return [row[1] for row in table(page, pool)]


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.dataset.key")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def is_uncovered(target):
    """Whether the element's middle and both of its ends are what the reader sees there."""
    return target.evaluate(
        """own => { const box = own.getBoundingClientRect(), y = box.top + box.height / 2;
        return [box.left + 2, box.left + box.width / 2, box.right - 2]
            .every(x => own.contains(document.elementFromPoint(x, y))) }"""
    )


def test_the_first_screen_has_the_name_and_the_answers_and_the_caveats_follow(show, large):
    page = show("", large, {"width": 1280, "height": 720})
    assert page.inner_text("h1").startswith("zslbench") and page.locator("article").count() == 4
    assert all(map(is_uncovered, page.locator("h1, article h2, article > p").all()))
    assert "On 6 confirmation sets the best inductive entry" in page.inner_text("article")
    assert "Tuned on <b>one</b> fold." in page.inner_text("#caveats")
    assert page.inner_text("#note") == "ours is our own." and is_uncovered(page.locator("#note"))
    page.click("article:nth-child(2) summary")
    assert table(page, "Does picking help?")[1] == ["old+pick", *["kept all"] * 4]
    assert page.locator("a:visible").count() == 0
    page.click("#show-add")
    steps = page.inner_text("#steps")
    assert "zslbench data fetch birds intents scenes cars pets news forums tasks\n" in steps
    assert "zslbench board run --plugin mine.py --dataset birds" in steps
    assert "zslbench board run --plugin mine.py --overall" in steps


def test_an_entry_of_another_track_is_said_to_be_there(show, large):
    page = show("view=compare&a=old&b=ours%2Bexamples", large)
    assert "It is in the track With examples, and tracks are not compared." in page.inner_text("#unknown")


def test_an_entry_has_its_paper_description_settings_and_time(show):
    page = show()
    page.click("[data-key='entry ridge+pick']")
    said = page.inner_text("#entry")
    assert "Fits a <b>line</b>." in said and "Paper: Doe 2020. On Ridges. CVPR." in said and "+pick" in said
    page.click("#entry summary")
    assert page.inner_text("#entry pre") == "It has no <i>bias</i>."
    assert table(page, "Runs")[0] == ["birds PS", "70.0", "2", "1", "2.0 s", "1.0 s", "c=10"]
    page.click("#to-base")
    assert page.inner_text("#entry h2") == "ridge"
    page.click("#to-compare")
    assert (page.input_value("#a"), page.input_value("#b")) == ("ridge", "ridge+pick")


def test_the_ranking_opens_on_the_overall_figure_with_the_pools_apart(show):
    page = show()
    assert [row[:3] for row in table(page, "Inductive")] == [
        ["1", "ridge+pick", "70.0"],
        ["2", "ridge", "60.0"],
        ["3", "weak", "35.0"],
        ["–", "partial", "–"],
    ]
    assert table(page, "Transductive")[0][:6] == ["1", "ridge-t", "93.3", "96.7", "–", "90.0"]
    assert page.is_hidden("#fallback")


def test_a_large_board_has_roles_kinds_a_reference_and_controls(show, large):
    page = show(page=large)
    assert page.locator("thead button").all_inner_texts()[1].split() == ["Confirmation", "6", "sets"]
    assert "ranked by Confirmation" in page.inner_text("#count")
    assert page.locator("tfoot tr").first.inner_text().startswith("\traw (reference)")
    assert ["–", "weak+luck"] in [row[:2] for row in table(page, "Inductive")]
    page.select_option("#dataset", label="By information and modality")
    page.click("[data-key='Inductive sort on text']")
    assert names(page)[0] == "raw" and "ranked by on text" in page.inner_text("#count")


def test_seeds_and_older_failed_and_marked_entries_are_told_apart(show):
    marked = run("marked", [3, 3], stochastic=False)
    parts = [marked.parts[0].model_copy(update={"assumes": "equal classes", "compact": True})]
    records = [run("two", [5, 5]), run("two", [6, 6], seed=1), run("lone", [4, 4])]
    records += [marked.model_copy(update={"parts": parts}), run("older", [2, 2], stochastic=False)]
    records += [unfinished("broken", "failed", "out of <memory>"), unfinished("unfit", "n/a", "needs text")]
    page = show(page=page_of(records, definitions=today(older="v2")))
    figures = [row[2] for row in table(page, "Inductive")]
    assert figures == ["55.0±7.1", "† 40.0", "§¶ 30.0", "‡ 20.0", "failed", "n/a"]
    for entry, said in (("broken", "failed: out of <memory>."), ("marked", "§ Assumes equal classes.")):
        page.click(f"[data-key='entry {entry}']")
        assert said in page.inner_text("#entry")
        page.go_back()


def test_filters_combine_and_leave_the_ranks_alone(show):
    page = show()
    for saw, inductive, transductive in (
        ("rows", [], ["ridge-t"]),
        ("classes", ["ridge+pick"], ["ridge-t"]),
        ("nothing", ["ridge", "weak", "partial"], []),
    ):
        page.select_option("#saw", saw)
        assert (names(page), names(page, "Transductive")) == (inductive, transductive)
    page.select_option("#dataset", "fish")
    page.fill("#search", " RID")
    assert [row[:3] for row in table(page, "Inductive")] == [["3", "ridge", "40.0"]]
    page.fill("#search", ".*")
    assert "No entry" in page.inner_text("#count")
    page.press("#clear", "Enter")
    page.select_option("#track", "as-published")
    assert names(page) == ["ridge-paper", "weak"]


def test_the_search_knows_the_papers_spelling_and_points_to_other_tracks(show):
    page = show()
    for typed in ("Ri-DGE", "r-idge Net"):
        page.fill("#search", typed)
        assert names(page) == ["ridge+pick", "ridge"]
    page.fill("#search", "ridge-paper")
    assert "Try the track As published." in page.inner_text("#count")


def test_the_keyboard_sorts_and_opens_an_entry_and_keeps_its_focus(show):
    page = show()
    stops = []
    for _ in range(14):
        page.keyboard.press("Tab")
        stops.append(focused(page))
    assert stops[3:9] == ["show-add", "track", "dataset", "saw", "search", "clear"]
    for order, entries in (
        ("descending", ["ridge+pick", "ridge", "weak", "partial"]),
        ("ascending", ["weak", "ridge", "ridge+pick", "partial"]),
    ):
        page.keyboard.press("Enter")
        assert (focused(page), names(page)) == ("Inductive sort birds PS H", entries)
        assert page.get_attribute("th:has(:focus-visible)", "aria-sort") == order
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.press("[data-key='entry ridge+pick']", "Space")
    assert focused(page) == "entry"


@pytest.mark.parametrize("width", [360, 800, 1280])
def test_the_focus_never_lies_under_a_pinned_column(show, large, width):
    page = show("sort=scenes+PS", large, {"width": width, "height": 500})
    page.locator("thead button").first.focus()
    steps = page.locator("table[aria-label=Inductive] button").count() - 1
    for key in ["Tab"] * steps + ["Shift+Tab"] * steps:
        page.keyboard.press(key)
        assert is_uncovered(page.locator(":focus")), (key, focused(page))


@pytest.mark.parametrize(("width", "pinned"), [(360, ".rank, .ranked"), (1280, ".rank, .ranked, .gap")])
def test_the_rank_the_sorted_column_and_on_a_desk_the_verdict_stay_in_sight(show, large, width, pinned):
    page = show("sort=scenes+PS", large, {"width": width, "height": 740})
    box, row = page.locator(".scroll").first, page.locator(".scroll tbody tr").nth(1)
    row.evaluate("row => row.scrollIntoView({block: 'center'})")
    for left in (0, 200, 5000):
        box.evaluate("(box, left) => box.scrollTo(left, box.scrollTop)", left)
        assert all(map(is_uncovered, row.locator(pinned).all()))
    gap = row.locator(".gap")
    assert "unresolved" in gap.inner_text() and gap.evaluate("gap => gap.scrollWidth <= gap.clientWidth")
    assert not overflows(page)


def test_back_returns_to_the_place_and_undoes_each_filter(show, large):
    page = show(page=large, size={"width": 700, "height": 400})
    place = "[scrollY, ...['scrollLeft', 'scrollTop'].map(side => document.querySelector('.scroll')[side])]"
    everyone = names(page)
    page.select_option("#saw", "nothing")
    page.locator("#search").press_sequentially("wea")
    assert names(page) == ["weak+pick", "weak", "weak+luck"]
    page.go_back()
    assert (page.input_value("#search"), page.input_value("#saw"), names(page)) == ("", "nothing", everyone)
    page.evaluate("document.querySelector('.scroll').scrollLeft = 150")
    page.focus("[data-key='entry weak']")
    before = page.evaluate(place)
    page.keyboard.press("Enter")
    page.go_back()
    assert all(before) and page.evaluate(place) == before and focused(page) == "entry weak"
    page.go_back()
    assert page.input_value("#saw") == ""


def test_two_entries_are_compared_with_one_sign_in_the_sentence_and_the_table(show):
    page = show("view=compare&a=ridge%2Bpick&on=birds+PS")
    assert [row[:4] for row in table(page, "Accuracy by class")] == [
        ["class 0", "90.0", "80.0", "+10.0"],
        ["class 2", "90.0", "90.0", "0.0"],
        ["class 1", "30.0", "70.0", "−40.0"],
    ]
    said = page.inner_text("#outcome")
    assert "A is higher on 1 and B on 1" in said and "A − B is −10.0" in said
    assert "−75.7 to +55.7: unresolved" in said
    page.press("#swap", "Enter")
    said = page.inner_text("#outcome")
    assert "A − B is +10.0" in said and "−55.7 to +75.7" in said
    assert table(page, "Accuracy by class")[0][3] == "+40.0"
    page.select_option("#b", "ridge-t")
    assert "not ranked together" in page.inner_text("#outcome")


def test_only_shared_columns_are_offered_after_an_overall_comparison(show):
    page = show("view=compare&a=weak&b=ridge")
    assert page.locator("#on option").all_inner_texts() == ["Overall", "birds PS", "fish PS"]
    assert [row[:4] for row in table(page, "Accuracy by dataset")] == [
        ["fish", "50.0", "40.0", "+10.0"],
        ["birds", "20.0", "80.0", "−60.0"],
    ]
    assert "A − B is −25.0" in page.inner_text("#outcome")
    page.select_option("#a", "partial")
    assert page.locator("#on option").all_inner_texts() == ["Overall", "birds PS"]
    assert "A − B is −30.0" in page.inner_text("#outcome") and "1 of the 2" in page.inner_text("#outcome")
    page = show("view=compare&a=one&b=two", page_of([run("one"), run("two", split="SS")]))
    assert "no column in common" in page.inner_text("#outcome") and page.is_disabled("#on")


def test_a_difference_is_of_unrounded_figures(show):
    records = [run(name, [hits] * 2, count=10_000) for name, hits in (("a", 5004), ("b", 4986), ("c", 9000))]
    page = show("view=compare&a=a&b=b", page_of(records))
    assert table(page, "Accuracy by class")[0][1:4] == ["50.0", "49.9", "+0.2"]
    assert "A − B is +0.2" in page.inner_text("#outcome")


def test_it_explains_an_interval_that_excludes_zero_and_is_unresolved(show):
    records = [run("best", [9, 8, 9, 7, 9]), run("next", [6, 7, 8, 6, 7]), run("other", [9, 2, 9, 7, 3])]
    records += [run("fourth", [3, 9, 9, 2, 9]), run("fifth", [9, 9, 1, 9, 4])]
    said = show("view=compare&a=best&b=next", page_of(records)).inner_text("#outcome")
    assert "+4.9 to +27.1: unresolved" in said
    assert "an interval can exclude zero while the verdict is unresolved" in said


def test_a_link_restores_the_view_and_an_unknown_name_is_said(show):
    page = show()
    first = table(page, "Inductive")
    page.select_option("#dataset", "birds")
    page.fill("#search", "i")
    page.press("[data-key='Inductive sort name']", "Enter")
    page.reload()
    assert names(page) == ["partial", "ridge", "ridge+pick"] and page.input_value("#dataset") == "birds"
    show("track=gone&dataset=<b>&saw=__proto__&sort=constructor&order=%&__proto__=1")
    assert table(page, "Inductive") == first
    assert all(name in page.inner_text("#unknown") for name in ("track “gone”", "“<b>”", "“constructor”"))
    show("view=compare&a=ridge+pick&b=WEAK&by=toString&page=-7")
    assert [page.input_value("#a"), page.input_value("#b"), page.inner_text("#unknown")] == [
        "ridge+pick",
        "weak",
        "",
    ]
    show("view=compare&a=gone&b=weak")
    assert page.inner_text("#unknown") == "There is no entry “gone” here." and page.is_hidden(
        "#classes table"
    )
    page.select_option("#a", "ridge")
    assert page.inner_text("#unknown") == "" and page.is_visible("#classes table")


def test_names_stay_text_and_fit_a_phone(show):
    page = show("", page_of(awkward()), PHONE)
    page.locator("article summary").press("Enter")
    assert not overflows(page)
    page.click("#show-ranking")
    assert names(page) == AWKWARD[::-1] and not overflows(page)
    assert page.locator(".scroll thead").bounding_box()["height"] < PHONE["height"] / 4
    for name in (AWKWARD[0], "__proto__", AWKWARD[5], AWKWARD[-1]):
        page.select_option("#dataset", name)
        assert page.inner_text(".ranked span") == name
    page.locator(".scroll tbody button").last.click()
    assert page.inner_text("#entry h2") == AWKWARD[0] and not overflows(page)
    page.press("#show-compare", "Enter")
    page.select_option("#b", AWKWARD[5])
    page.select_option("#on", index=1)
    page.reload()
    assert [page.input_value("#a"), page.input_value("#b")] == [AWKWARD[-1], AWKWARD[5]]
    assert {row[0] for row in table(page, "Accuracy by class")} == set(AWKWARD) and not overflows(page)
    assert page.title().startswith("zslbench") and page.locator("img, main script").count() == 0


def test_many_classes_come_in_pages(show):
    page = show("view=compare&by=name&page=19", page_of(many_classes(2000)))
    assert "1,000 of the 2,000 classes" in page.inner_text("#outcome")
    for _ in range(2):
        page.press("#next", "Enter")
        assert (page.inner_text("#range"), focused(page)) == ("951–1000 of 1,000", "next")
    assert len(table(page, "Accuracy by class")) == 50


def test_the_colours_follow_the_system(show):
    page, backgrounds = show(), []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds == ["rgb(20, 24, 29)", "rgb(255, 255, 255)"]


@pytest.mark.parametrize("board", [([unfinished("one", "failed", "out of memory")], None), ([], wide()[1])])
def test_a_board_without_a_result_says_so_and_how_to_add_one(show, board):
    page = show("", page_of(*board))
    assert page.is_visible("#nothing") and page.is_hidden("#show-ranking")
    page.click("#show-add")
    assert "zslbench new method mine" in page.inner_text("#steps")


def test_without_javascript_it_points_to_the_readme(browser, usual, tmp_path):
    (path := tmp_path / "index.html").write_text(usual, encoding="utf-8")
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(path.as_uri())
    assert page.is_visible("#fallback a[href='README.md']") and page.is_hidden("#app")
