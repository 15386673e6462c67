import functools
import hashlib
import http.server
import threading
import zipfile
from dataclasses import replace

import pytest

from bench import BenchError
from bench.data import fetch as fetching
from bench.data.cards import Card
from bench.data.fetch import fetch

CONTENT = b"1 2\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Serves `tmp_path/site` on loopback. Calling it points the card of the data set `toy` at a file there."""
    for folder in ("site", "mirror/toy", "data/toy"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("BENCH_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("BENCH_DATA", str(tmp_path / "data"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        card = Card("toy", "", "", "", "", {"toy.txt": hashlib.sha256(CONTENT).hexdigest()})

        def point_at(file, port=server.server_port, **changes):
            pointed = replace(card, url=f"http://127.0.0.1:{port}/{file}", **changes)
            monkeypatch.setattr(fetching, "card", lambda name: pointed)

        yield point_at
        server.shutdown()


def test_the_mirror_is_tried_first(site, tmp_path):
    site("absent")
    (tmp_path / "mirror/toy/toy.txt").write_bytes(CONTENT)
    assert fetch("toy", "toy.txt") == tmp_path / "mirror/toy/toy.txt"


def test_damaged_copies_are_passed_over_for_a_download(site, tmp_path):
    site("toy.txt")
    for folder, content in (("site", CONTENT), ("mirror/toy", b"bad"), ("data/toy", b"bad")):
        (tmp_path / folder / "toy.txt").write_bytes(content)
    assert fetch("toy", "toy.txt").read_bytes() == CONTENT


def test_an_archive_is_unpacked(site, tmp_path):
    site("toy.zip", unpack="inner/")
    with zipfile.ZipFile(tmp_path / "site/toy.zip", "w") as archive:
        archive.writestr("inner/toy.txt", CONTENT)
    assert fetch("toy", "toy.txt").read_bytes() == CONTENT
    assert [path.name for path in (tmp_path / "data/toy").iterdir()] == ["toy.txt"]


def test_a_damaged_download_is_not_kept(site, tmp_path):
    site("toy.txt")
    (tmp_path / "site/toy.txt").write_bytes(b"bad")
    with pytest.raises(BenchError, match="wrong checksum"):
        fetch("toy", "toy.txt")
    assert not any((tmp_path / "data/toy").iterdir())


def test_no_network_names_the_address_the_file_and_the_place(site, tmp_path, closed_port):
    site("toy.txt", port=closed_port)
    with pytest.raises(
        BenchError, match=f"toy.txt from http://127.0.0.1:{closed_port}.*put it at {tmp_path}/data/toy/"
    ):
        fetch("toy", "toy.txt")
