import functools
import hashlib
import http.server
import threading
import zipfile
from dataclasses import replace

import pytest

from bench import BenchError
from bench.data import fetch as fetching
from bench.data.cards import Card, card
from bench.data.fetch import fetch
from bench.places import shipped

CONTENT = b"1 2\n"


class Flaky(http.server.SimpleHTTPRequestHandler):
    """Serves files, after acting out each of the server's `faults`."""

    def do_GET(self):
        if not self.server.faults:
            return super().do_GET()
        if self.server.faults.pop() == "busy":
            return self.send_error(503)
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(CONTENT[:1])


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Serves `tmp_path/site` on loopback. Calling it points the card of the data set `toy` at paths there."""
    for folder in ("site", "mirror/toy", "data/toy"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("BENCH_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("BENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Flaky, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        toy = Card("toy", "", "", "", "", {"toy.txt": hashlib.sha256(CONTENT).hexdigest()})

        def point_at(*paths, port=server.server_port, faults=(), **changes):
            server.faults = list(faults)
            listed = [f"http://127.0.0.1:{port}/{path}" for path in paths]
            pointed = replace(toy, url=listed if len(listed) > 1 else listed[0], **changes)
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


def test_a_busy_server_and_a_cut_connection_are_tried_again(site, tmp_path):
    site("toy.txt", faults=["busy", "cut"])
    (tmp_path / "site/toy.txt").write_bytes(CONTENT)
    assert fetch("toy", "toy.txt").read_bytes() == CONTENT


def test_addresses_are_tried_in_order_and_each_failure_is_named(site, tmp_path):
    site("absent", "wrong", "toy.txt")
    (tmp_path / "site/wrong").write_bytes(b"bad")
    with pytest.raises(BenchError, match=r"absent \(HTTP 404\) or .*wrong \(it has the wrong checksum\) or .*toy.txt"):
        fetch("toy", "toy.txt")
    (tmp_path / "site/toy.txt").write_bytes(CONTENT)
    assert fetch("toy", "toy.txt").read_bytes() == CONTENT


def test_a_page_in_place_of_an_archive_is_named(site, tmp_path):
    site("toy.zip", unpack="")
    (tmp_path / "site/toy.zip").write_text("<p>Moved</p>")
    with pytest.raises(BenchError, match=r"not the expected archive.*Download and unpack it"):
        fetch("toy", "toy.txt")


def test_an_address_that_ends_in_a_slash_is_the_folder_of_the_files(site, tmp_path):
    contents = {"train.txt": b"1", "test #2.txt": b"2"}
    site("absent/", "", files={name: hashlib.sha256(content).hexdigest() for name, content in contents.items()})
    for name, content in contents.items():
        (tmp_path / "site" / name).write_bytes(content)
    assert {name: fetch("toy", name).read_bytes() for name in contents} == contents


def test_an_unwritable_data_folder_names_the_setting(site, tmp_path, monkeypatch):
    site("toy.txt")
    (tmp_path / "file").touch()
    monkeypatch.setenv("BENCH_DATA", str(tmp_path / "file"))
    with pytest.raises(BenchError, match=r"cannot write .*set BENCH_DATA"):
        fetch("toy", "toy.txt")


def test_every_file_on_a_card_has_secure_addresses():
    cards = [card(path.stem) for path in shipped("datasets").glob("*.toml")]
    addresses = [address for source in cards for file in source.files for address in source.addresses(file)]
    assert {address.partition(":")[0] for address in addresses} == {"https"}
