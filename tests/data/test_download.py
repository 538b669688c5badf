"""Downloads from a loopback server that streams, refuses and hangs up."""

import hashlib
import random
import time
from email.utils import formatdate

import pytest

from zslbench.api import InputError
from zslbench_plugins.datasets.fetch import download

BODY = random.Random(0).randbytes(1000)
HASH = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def get(server, tmp_path):
    server.files["/file"] = BODY
    return lambda sha256=None: download.download(f"{server.url}/file", tmp_path, sha256).read_bytes()


def interrupt(server, get, monkeypatch, sha256=None):
    """Ctrl-C after the first 400 bytes."""

    def press(seconds):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(server, "drops_after", 400)
        patch.setattr(download, "sleep", press)
        get(sha256)


def test_a_chunked_download_counts_its_bytes(server, get, monkeypatch, tmp_path):
    server.chunked = True
    monkeypatch.setattr(download, "MAX_BYTES", len(BODY) - 1)
    with pytest.raises(InputError, match="larger than the limit"):
        get()
    assert not list((tmp_path / download.DOWNLOADS).iterdir())
    monkeypatch.setattr(download, "MAX_BYTES", len(BODY))
    assert get() == BODY


@pytest.mark.parametrize(("header", "waits"), [("10", [10, 10]), ("soon", [1, 2]), (None, [1, 2])])
def test_retry_after_sets_the_wait(server, get, header, waits):
    server.failures, server.retry_after = 2, header
    assert get() == BODY and server.waits == waits


def test_retry_after_may_be_a_date(server, get):
    server.failures, server.retry_after = 1, formatdate(time.time() + 500, usegmt=True)
    assert get() == BODY and 100 < server.waits[0] <= 500


def test_a_long_wait_is_left_to_the_user(server, get):
    server.failures, server.retry_after = 1, "3600"
    with pytest.raises(InputError, match="a wait of 60 minutes"):
        get()
    assert not server.waits


@pytest.mark.parametrize("chunked", [False, True])
def test_a_download_resumes_for_as_long_as_it_gets_further(server, get, tmp_path, chunked):
    server.drops_after, server.chunked = 150, chunked
    assert get(HASH) == BODY and len(server.ranges) > download.RETRIES + 1 and all(server.ranges[1:])
    assert len(list((tmp_path / download.DOWNLOADS).iterdir())) == 1


def test_a_server_that_always_begins_anew_is_given_up(server, get):
    server.drops_after, server.resumes = 150, False
    with pytest.raises(InputError, match="The 150 bytes that arrived are kept"):
        get()
    assert len(server.asked) == download.RETRIES + 1
    server.drops_after = None
    assert get() == BODY


def test_the_next_command_resumes(server, get, monkeypatch):
    interrupt(server, get, monkeypatch)
    assert get() == BODY and server.ranges == [None, "bytes=400-"]


@pytest.mark.parametrize(("tags", "new"), [(True, BODY[::-1]), (False, BODY[::-1] + b"more")], ids=range(2))
def test_a_file_that_has_changed_is_not_spliced(server, get, monkeypatch, tags, new):
    server.tags = tags
    interrupt(server, get, monkeypatch)
    server.files["/file"] = new
    assert get() == new


@pytest.mark.parametrize("is_whole", [False, True])
def test_damaged_bytes_on_disk_are_fetched_again(server, get, monkeypatch, tmp_path, is_whole):
    interrupt(server, get, monkeypatch, HASH)
    (tmp_path / download.DOWNLOADS / (HASH[:16] if is_whole else f"{HASH[:16]}.part")).write_bytes(b"junk")
    assert get(HASH) == BODY
