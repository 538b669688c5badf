import threading
import zlib
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.data import tiny_models
from zslbench_plugins.datasets import fetch
from zslbench_plugins.datasets.fetch import download
from zslbench_plugins.datasets.recipes import pinned


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        server.ranges.append(self.headers["Range"])
        if len(server.asked) <= server.failures:
            return self.begin(429 if server.retry_after else 503, {"Retry-After": server.retry_after})
        if (body := server.files.get(self.path)) is None:
            return self.send_error(server.refusal)
        tag, start, size = f'"{zlib.crc32(body)}"', 0, len(body) + server.withheld
        if server.resumes and self.headers["Range"] and self.headers["If-Range"] in (None, tag):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        headers = {
            "ETag": server.tags and tag,
            "Content-Range": start and f"bytes {start}-{size - 1}/{size}",
            "Content-Length": server.announces and not server.chunked and str(size - start),
            "Transfer-Encoding": server.chunked and "chunked",
        }
        self.begin(206 if start else 200, headers)
        body = body[start:]
        if server.chunked:
            pieces = [body[at : at + 16] for at in range(0, len(body), 16)]
            body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])
        self.wfile.write(body[: server.drops_after])

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            if value:
                self.send_header(name, value)
        self.end_headers()

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """A loopback server. It stands in for every host of data, so that no slip in a test can reach one."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.asked, served.withheld, served.announces = {}, [], 0, True
        served.failures, served.refusal = 0, 404
        served.waits, served.retry_after, served.ranges, served.resumes = [], None, [], True
        served.chunked, served.drops_after, served.tags = False, None, True
        monkeypatch.setattr(download, "sleep", served.waits.append)
        served.url = f"http://127.0.0.1:{served.server_port}"
        for name, archive in fetch.ARCHIVES.items():
            monkeypatch.setitem(fetch.ARCHIVES, name, replace(archive, url=f"{served.url}/{name}.zip"))
        monkeypatch.setattr(pinned, "FILE_URL", served.url + "/{repository}/{path}")
        monkeypatch.setattr(pinned, "ARCHIVE_URL", served.url + "/{repository}.zip")
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def model(tmp_path_factory, monkeypatch):
    """The folder of a tiny model with random weights, by its function's name in `tiny_models`."""
    pytest.importorskip("sentence_transformers", reason="needs the extra `text`")
    root = tmp_path_factory.getbasetemp() / "models"
    monkeypatch.setattr("zslbench_plugins.auxiliaries.text.user_cache_path", lambda name: root / "cache")

    def build(name):
        import torch

        if not (root / name).exists():
            torch.manual_seed(0)
            getattr(tiny_models, name)(root / name)
        return str(root / name)

    return build
