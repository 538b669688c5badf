import shutil

import pytest
import typer
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from typer.testing import CliRunner

from tests.report.simulated import run
from zslbench.api import InputError
from zslbench.cli.publish import publish
from zslbench.records.store import Store

app = typer.Typer()
app.command()(publish)


def call(folder, *arguments):
    return CliRunner().invoke(
        app, ["--out", str(folder / "results"), *map(str, arguments)], catch_exceptions=False
    )


def put(folder, key, *arguments, **fields):
    Store(folder / "results").put_record(run(*arguments, key=f"{key:020x}", **fields), {})


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    put(folder, 1, "mine")
    put(folder, 2, "mine", dataset="fish")
    assert call(folder).exit_code == 0
    return folder


@pytest.fixture
def published(original, tmp_path):
    return shutil.copytree(original, tmp_path / "moved")


def test_a_check_passes_in_another_folder_with_other_line_ends_and_other_pixels(published):
    page, plot = published / "README.md", published / "plots/birds.classes.png"
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    fields = PngInfo()
    with Image.open(plot) as picture:
        for name, value in picture.text.items():
            fields.add_text(name, value)
    Image.new("RGB", (2, 2)).save(plot, pnginfo=fields)
    assert call(published, "--check").exit_code == 0


def test_a_check_names_what_a_new_record_changes_and_writes_nothing(published):
    put(published, 3, "mine", [1, 2, 3], seed=1)
    before, result = snapshot(published), call(published, "--check")
    assert result.exit_code == 1
    for name in ("README.md differs", "birds.md differs", "birds.classes.png is out of date"):
        assert name in result.output
    assert "index.html differs" in result.output
    assert "fish" not in result.output
    assert snapshot(published) == before


def test_publishing_mends_edited_missing_and_damaged_files(published):
    before = snapshot(published)
    page, plot = published / "README.md", published / "plots/birds.classes.png"
    page.write_bytes(before[page].replace(b"70.0", b"99.9"))
    plot.write_bytes(before[plot][:-200])
    (published / "datasets/fish.md").unlink()
    result = call(published, "--check")
    assert (result.exit_code, len(result.output.splitlines())) == (1, 4)
    call(published)
    assert snapshot(published) == before


def test_only_its_own_left_over_files_are_removed(published):
    shutil.rmtree(published / "results/fish")
    shutil.copy(published / "datasets/fish.md", published / "datasets/my-copy.md")
    shutil.copy(published / "plots/fish.classes.png", published / "plots/my-copy.png")
    (published / "datasets/notes.md").write_bytes(b"\xff\xfemine")
    (published / "plots/broken.png").write_bytes(b"not a picture")
    assert "fish.md is left over" in call(published, "--check").output
    before = set(snapshot(published))
    call(published)
    assert {path.name for path in before - set(snapshot(published))} == {"fish.md", "fish.classes.png"}
    assert call(published, "--check").exit_code == 0


@pytest.mark.parametrize(
    "name", ["README.md", "index.html", "datasets/birds.md", "plots/birds.classes.png", "plots"]
)
def test_a_users_file_in_the_way_stops_everything(tmp_path, name):
    put(tmp_path, 1, "mine")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("my own work")
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match=name.rpartition("/")[2]):
        call(tmp_path)
    assert snapshot(tmp_path) == before


def test_pages_can_go_elsewhere(published, tmp_path):
    call(published, "--pages", tmp_path / "site")
    assert (tmp_path / "site/README.md").read_bytes() == (published / "README.md").read_bytes()


def test_the_front_page_links_to_a_users_about_page(published):
    assert "(about.md)" not in (published / "README.md").read_text(encoding="utf-8")
    (published / "about.md").write_text("Credits")
    call(published)
    assert "(about.md)" in (published / "README.md").read_text(encoding="utf-8")
    assert (published / "about.md").read_text() == "Credits"


def test_a_record_of_older_plugin_code_is_marked(published):
    put(published, 3, "eszsl", source="an earlier digest")
    call(published)
    assert "‡ Made by older plugin code or settings" in (published / "README.md").read_text(encoding="utf-8")


def test_an_empty_store_is_bad_input_and_leaves_the_board(published):
    shutil.rmtree(published / "results")
    before = snapshot(published)
    with pytest.raises(InputError, match="holds no result records"):
        call(published)
    assert snapshot(published) == before


def test_a_page_that_is_no_longer_needed_is_removed_and_a_users_is_kept(published):
    stamp = (published / "README.md").read_text(encoding="utf-8").partition("\n")[0]
    (published / "unranked.md").write_text(stamp.replace("README.md", "unranked.md"))
    (published / "controls.md").write_text("my own work")
    call(published)
    assert [(published / name).exists() for name in ("unranked.md", "controls.md")] == [False, True]
