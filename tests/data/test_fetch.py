"""`zslbench data fetch`, against local archives and a loopback server. No test reaches an official URL."""

import io
import stat
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

import zslbench
from tests.data.layouts import data_command, zipped
from zslbench.api import InputError
from zslbench_plugins.datasets import fetch
from zslbench_plugins.datasets.fetch import archives, download
from zslbench_plugins.datasets.layouts.standard import STANDARD
from zslbench_plugins.datasets.recipes import pinned


def mat(**variables):
    stream = io.BytesIO()
    savemat(stream, variables)
    return stream.getvalue()


def dataset_files(name, split, short=0):
    """Four classes, and the official numbers of rows."""
    train, seen, unseen = STANDARD[name].sizes[split]
    rows = np.arange(1, train + seen + unseen + 1)
    folder = f"xlsa17/data/{name}" if split == "PS" else f"standard_split/{name}"
    files = {
        f"{folder}/att_splits.mat": mat(
            att=np.eye(4),
            allclasses_names=np.array(list("abcd"), object),
            trainval_loc=rows[short:train],
            test_seen_loc=rows[train:-unseen],
            test_unseen_loc=rows[-unseen:],
        )
    }
    labels = 1 + rows % 2 + 2 * (rows > train + seen)
    features = mat(features=np.ones((2, len(rows)), np.uint8), labels=labels.astype(np.uint8))
    return files | ({f"{folder}/res101.mat": features} if split == "PS" else {})


AWA = {"classes.txt": 50, "predicates.txt": 85, "predicate-matrix-continuous.txt": 50}
GOOD = {
    "/xlsa17.zip": zipped({k: v for name in STANDARD for k, v in dataset_files(name, "PS").items()}),
    "/standard_split.zip": zipped({k: v for name in STANDARD for k, v in dataset_files(name, "SS").items()}),
    "/AwA2-base.zip": zipped({f"Animals_with_Attributes2/{name}": "1\n" * n for name, n in AWA.items()}),
}
CUB = dataset_files("CUB", "PS")
OFFICIAL, GITHUB = list(fetch.ARCHIVES.values()), [pinned.FILE_URL, pinned.ARCHIVE_URL]


@pytest.fixture(autouse=True)
def official_files(server):
    server.files = dict(GOOD)


def test_all_archives_are_installed_once(server, tmp_path):
    assert data_command("fetch", "--data", tmp_path).count("verified") == 3
    assert {path.name for path in tmp_path.iterdir() if any(path.iterdir())} == {
        "xlsa17",
        "standard_split",
        "Animals_with_Attributes2",
    }
    assert zslbench.load_dataset("SUN", data=tmp_path).features.shape == (14340, 2)
    assert data_command("fetch", "--data", tmp_path).count("already") == 3
    assert server.asked == list(GOOD)


def test_one_archive_is_downloaded_once_for_several_names(server, tmp_path):
    url = f"{server.url}/xlsa17.zip"
    printed = data_command("fetch", "xlsa17.zip", "standard_split", "--data", tmp_path, "--from", url)
    assert printed.count("verified") == 1 and server.asked == ["/xlsa17.zip"]


def test_a_mirror_is_asked_for_the_official_file_name(server, tmp_path):
    server.files = {"/mirror/AwA2-base.zip": GOOD["/AwA2-base.zip"]}
    assert "verified" in data_command(
        "fetch", "awa2-base", "--data", tmp_path, "--from", f"{server.url}/mirror/"
    )


def test_a_local_archive_is_known_by_its_content_and_overwrites_nothing(server, tmp_path):
    (tmp_path / "download (1).zip").write_bytes(zipped(CUB | {"__MACOSX/junk": ""}))
    home = tmp_path / "data/xlsa17/data/CUB"
    home.mkdir(parents=True)
    (home / "att_splits.mat").write_text("mine")
    printed = data_command("fetch", "--data", tmp_path / "data", "--from", tmp_path / "download (1).zip")
    assert "lacks AWA1, AWA2, SUN, APY" in printed and f"Kept your {home / 'att_splits.mat'}" in printed
    assert (home / "att_splits.mat").read_text() == "mine" and (home / "res101.mat").exists()
    assert not server.asked and [path.name for path in (tmp_path / "data").iterdir()] == ["xlsa17"]


@pytest.mark.slow
def test_the_real_split_files_verify(real_data, tmp_path):
    paths = [*real_data.glob("xlsa17/data/*/att_splits.mat"), *real_data.glob("standard_split/*/*")]
    (tmp_path / "a.zip").write_bytes(zipped({str(p.relative_to(real_data)): p.read_bytes() for p in paths}))
    assert data_command("fetch", "--data", tmp_path, "--from", tmp_path / "a.zip").count("verified") == 2


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def assert_refused(tmp_path, message):
    with pytest.raises(InputError, match=message):
        data_command("fetch", "xlsa17", "--data", tmp_path / "data")
    assert [path for path in tmp_path.rglob("*") if download.DOWNLOADS not in path.parts] in (
        [],
        [tmp_path / "data"],
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (None, "404"),
        (b"<html>Moved</html>", "as a zip archive"),
        (zipped(CUB)[:-200], "as a zip archive"),
        (GOOD["/AwA2-base.zip"], "does not hold the folder xlsa17/"),
        (zipped(dataset_files("CUB", "PS", short=1)), r"CUB has \(7056, 1764, 2967\)"),
        (zipped(CUB | {"xlsa17/data/CUB/res101.mat": mat(features=np.eye(2))}), "its 11788 samples"),
        (zipped(CUB | {"xlsa17/../../outside": ""}), "outside its folder"),
        (zipped(CUB | {"xlsa17\\..\\..\\outside": ""}), "outside its folder"),
        (zipped(CUB | {link("xlsa17/up"): ".."}), "has a link"),
    ],
    ids=range(9),
)
def test_a_bad_archive_leaves_nothing(server, tmp_path, body, message):
    server.files["/xlsa17.zip"] = body
    assert_refused(tmp_path, message)


def test_an_absolute_path_is_refused(server, tmp_path):
    server.files["/xlsa17.zip"] = zipped(CUB | {str(tmp_path / "outside"): ""})
    assert_refused(tmp_path, "outside its folder")


def test_every_address_is_https():
    urls = [*(archive.url for archive in OFFICIAL), *GITHUB]
    assert [url for url in urls if not url.startswith("https://")] == []


def test_a_failed_download_is_tried_again(server, tmp_path):
    server.failures = 2
    assert "verified" in data_command("fetch", "AwA2-base", "--data", tmp_path)
    assert server.asked == ["/AwA2-base.zip"] * 3


def test_a_download_outlives_a_later_failure(server, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError, match="download is kept"):
        patch.setattr(archives, "MAX_ENTRIES", 2)
        data_command("fetch", "xlsa17", "--data", tmp_path)
    assert "verified" in data_command("fetch", "xlsa17", "--data", tmp_path)
    assert server.asked == ["/xlsa17.zip"]


def test_a_page_in_place_of_the_archive_is_not_kept(server, tmp_path):
    server.files["/xlsa17.zip"] = b"<html>Back soon</html>"
    assert_refused(tmp_path, "as a zip archive")
    server.files = GOOD
    assert "verified" in data_command("fetch", "xlsa17", "--data", tmp_path / "data")


def test_a_broken_connection_leaves_nothing(server, tmp_path):
    server.withheld = 100
    assert_refused(tmp_path, "Cannot download")


@pytest.mark.parametrize("announces", [True, False])
def test_the_limit_on_a_download(server, tmp_path, monkeypatch, announces):
    server.announces = announces
    monkeypatch.setattr(download, "MAX_BYTES", 1000)
    assert_refused(tmp_path, "^http.* larger than the limit")


def test_the_limits_on_what_is_unpacked(server, tmp_path, monkeypatch):
    server.files["/xlsa17.zip"] = zipped(CUB | {"xlsa17/zeros": bytes(2**21)})
    monkeypatch.setattr(download, "MAX_BYTES", 2**20)
    assert_refused(tmp_path, "^Unpacked.* larger than the limit")
    monkeypatch.setattr(archives, "MAX_ENTRIES", 2)
    assert_refused(tmp_path, "3 entries")
