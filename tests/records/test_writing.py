import os
import stat

import pytest

from zslbench.records.store import write_whole


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("kept", [0o600, 0o640, 0o666, 0o400])
def test_a_rewritten_file_keeps_its_mode_and_its_draft_is_no_more_readable(tmp_path, monkeypatch, kept):
    path, drafts = tmp_path / "model", []
    path.write_bytes(b"old")
    path.chmod(kept)
    monkeypatch.setattr(os, "fsync", lambda file: drafts.append(stat.S_IMODE(os.fstat(file).st_mode)))
    write_whole(path, b"new")
    assert (path.read_bytes(), mode(path), drafts) == (b"new", kept, [kept])


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").write_bytes(b"")
    write_whole(tmp_path / "new", b"")
    assert mode(tmp_path / "new") == mode(tmp_path / "usual")
