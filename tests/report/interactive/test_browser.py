"""index.html in Chromium, opened as a file. `make test-browser` installs Playwright and runs these."""

import shutil

import pytest

from tests.report.interactive.boards import AWKWARD, awkward, many_classes, page_of, two_tracks
from tests.report.simulated import unfinished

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


@pytest.fixture
def show(tab, usual, tmp_path):
    """Opens a page. A request for anything else, or an error in the console, fails the test."""
    path, faults = tmp_path / "index.html", []
    listeners = {
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(str(error)),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(fragment="", page=usual, size=None):
        path.write_text(page, encoding="utf-8")
        tab.set_viewport_size(size or {"width": 1280, "height": 900})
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


def test_it_opens_on_the_overall_figure_with_the_pools_apart(show):
    page = show()
    assert [row[:3] for row in table(page, "Inductive")] == [
        ["1", "ridge+pick", "70.0"],
        ["2", "ridge", "57.1"],
        ["3", "weak", "37.1"],
        ["–", "partial", "–"],
    ]
    assert table(page, "Transductive")[0][:6] == ["1", "ridge-t", "92.9", "96.7", "–", "90.0"]
    assert page.is_hidden("#fallback")


def test_filters_combine_and_leave_the_ranks_alone(show):
    page = show()
    for saw, inductive, transductive in (
        ("rows", [], ["ridge-t"]),
        ("classes", ["ridge+pick"], []),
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


def test_the_keyboard_sorts_and_compares_and_keeps_its_focus(show):
    page = show()
    stops = []
    for _ in range(13):
        page.keyboard.press("Tab")
        stops.append(focused(page))
    assert stops[1:8] == ["track", "show-ranking", "show-compare", "dataset", "saw", "search", "clear"]
    for order, entries in (
        ("descending", ["ridge+pick", "ridge", "weak", "partial"]),
        ("ascending", ["weak", "ridge", "ridge+pick", "partial"]),
    ):
        page.keyboard.press("Enter")
        assert (focused(page), names(page)) == ("Inductive sort birds PS H", entries)
        assert page.get_attribute("th:has(:focus-visible)", "aria-sort") == order
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.press("[data-key='entry ridge+pick']", "Space")
    assert (focused(page), page.input_value("#a"), page.input_value("#b")) == ("a", "ridge+pick", "ridge")
    page.go_back()
    page.wait_for_selector("#ranking")
    assert names(page) == entries


def test_two_entries_are_compared_class_by_class(show):
    page = show("view=compare&a=ridge%2Bpick&on=birds+PS")
    assert [row[:4] for row in table(page, "Accuracy by class")] == [
        ["class 0", "90.0", "80.0", "+10.0"],
        ["class 2", "90.0", "90.0", "0.0"],
        ["class 1", "30.0", "70.0", "−40.0"],
    ]
    said = page.inner_text("#outcome")
    assert "A is higher on 1 and B on 1" in said and "A − B, the wrapper’s gain, is −10.0" in said
    assert "unresolved" in said
    page.press("#swap", "Enter")
    assert "B − A, the wrapper’s gain, is −10.0" in page.inner_text("#outcome")
    page.select_option("#b", "ridge-t")
    said = page.inner_text("#outcome")
    assert "not ranked together" in said and "leader" not in said
    page.select_option("#on", "fish PS")
    page.select_option("#a", "partial")
    assert "failed" in page.inner_text("#outcome") and table(page, "Accuracy by class") == []


def test_a_link_restores_the_view_and_a_stale_one_falls_back(show):
    page = show()
    first = table(page, "Inductive")
    page.select_option("#dataset", "birds")
    page.fill("#search", "e")
    page.press("[data-key='Inductive sort name']", "Enter")
    page.reload()
    assert names(page) == ["ridge", "ridge+pick", "weak"] and page.input_value("#dataset") == "birds"
    show("track=gone&dataset=gone&saw=__proto__&sort=constructor&order=%&view=x&__proto__=1").reload()
    assert table(page, "Inductive") == first
    show("view=compare&a=gone&b=gone&on=gone&by=toString&page=-7").reload()
    assert len(table(page, "Accuracy by class")) == 4


def test_names_stay_text_and_fit_a_phone(show):
    page = show(page=page_of(awkward()), size=PHONE)
    assert names(page) == AWKWARD[::-1] and not overflows(page)
    assert page.locator("thead").bounding_box()["height"] < PHONE["height"] / 4
    for name in (AWKWARD[0], "__proto__", AWKWARD[5], AWKWARD[-1]):
        page.select_option("#dataset", name)
        assert page.inner_text(".group span") == name
    page.locator("summary").press("Enter")
    assert not overflows(page)
    page.press("#show-compare", "Enter")
    page.select_option("#b", AWKWARD[5])
    page.reload()
    assert [page.input_value("#a"), page.input_value("#b")] == [AWKWARD[-1], AWKWARD[5]]
    assert {row[0] for row in table(page, "Accuracy by class")} == set(AWKWARD) and not overflows(page)
    assert page.title() == "Zero-shot leaderboard" and page.locator("img, main script").count() == 0


def test_a_phone_shows_the_sorted_column_and_stays_there(show):
    page = show("sort=fish+PS", size=PHONE)
    heading = page.locator("[aria-sort]").first
    for _ in range(2):
        box = heading.bounding_box()
        assert 0 < box["x"] < PHONE["width"] - box["width"]
        heading.locator("button").click()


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


def test_a_board_without_a_result_says_so(show):
    page = show(page=page_of([unfinished("one", "failed", "out of memory")]))
    assert page.is_visible("#nothing") and page.is_hidden("#app")


def test_without_javascript_it_points_to_the_readme(browser, usual, tmp_path):
    (path := tmp_path / "index.html").write_text(usual, encoding="utf-8")
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(path.as_uri())
    assert page.is_visible("#fallback a[href='README.md']") and page.is_hidden("#app")
