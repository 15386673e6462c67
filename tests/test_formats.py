import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from reading import links, reader

from bench import BenchError
from bench.data import packed

TEXT = b"user,item,rating\n1,1,4\n1,3,-1\n2,3,2.5\n"
EXPECTED = {("1", "1"): 4, ("1", "3"): -1, ("2", "3"): 2.5}
ROWS = [[1, 1, 4], [1, 3, -1], [2, 3, 2.5]]
MATRIX = sp.csr_array([[4, 0, -1], [0, 0, 2.5]])
MARKET = b"%%MatrixMarket matrix coordinate real general\n% a comment\n2 3 3\n1 1 4\n1 3 -1\n2 3 2.5\n"
JSON = pd.DataFrame(ROWS, columns=["reviewerID", "asin", "overall"]).to_json(orient="records", lines=True).encode()


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


FILES = {
    "a.csv.gz": gzip.compress(TEXT),
    "a.csv.bz2": bz2.compress(TEXT),
    "a.CSV.XZ": lzma.compress(TEXT),
    "a.zip": zipped({"data/": b"", "data/a.csv": TEXT, "__MACOSX/data/._a.csv": b"\0"}),
    "a.xlsx": workbook(About=[["Ratings"]], Data=[["My ratings"], [], ["User", "Item", "Rating"], *ROWS]),
    "a.jsonl": JSON,
    "a.json.gz": gzip.compress(JSON),
    "json.txt": JSON,
    "a.mtx": MARKET,
    "a.mtx.gz": gzip.compress(MARKET),
    "a.npz": saved(sp.save_npz, sp.block_diag([sp.csr_array((1, 1)), MATRIX], format="csr")),
    "sparse.mat": saved(scipy.io.savemat, {"R": MATRIX}),
    "table.mat": saved(scipy.io.savemat, {"rating": np.array(ROWS)}),
    "a.dat": b"1::1::4::97\n1::3::-1::98\n2::3::2.5::99\n",
    "a.inter": TEXT.replace(b"user,item,rating", b"user_id:token,item_id:token,rating:float").replace(b",", b"\t"),
    "a.parquet": pd.DataFrame(ROWS, columns=["user", "item", "rating"]).to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_links(read, name):
    graph = read(FILES[name], "source_id:token\ttarget_id:token\n1\t2\n", name)
    assert (links(graph), links(graph, social=True)) == (EXPECTED, {("1", "2"): 1, ("2", "1"): 1})
    assert list(graph.checksums) == [f"interactions ({name})", "social (social.csv)"]


@pytest.mark.parametrize("name", [name for name in FILES if name not in ("a.dat", "a.inter")])
def test_a_file_that_was_cut_short_is_refused(read, name):
    with pytest.raises(BenchError, match=name):
        read(FILES[name][:-12], name=name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.zip", zipped({"trust": b"1,2\n", "ratings": TEXT})),
        ("a.xlsx", workbook(trust=[[1, 2]], ratings=ROWS)),
        ("a.mat", saved(scipy.io.savemat, {"trust": sp.eye_array(2), "ratings": MATRIX})),
    ],
    ids=["zip", "xlsx", "mat"],
)
def test_one_of_several_members_is_named_as_if_in_a_folder(read, name, content):
    for member in ("", "absent"):
        with pytest.raises(BenchError, match=f"holds trust, ratings; .* {name}/trust"):
            read(content, name=name, member=member)
    assert links(read(content, name=name, member="ratings")) == EXPECTED


def test_a_dense_matlab_matrix_can_be_declared(read):
    assert links(read(saved(scipy.io.savemat, {"R": MATRIX.toarray()}), name="a.mat", format="matrix")) == EXPECTED


def test_a_sheets_errors_give_its_rows_numbers(read):
    with pytest.raises(BenchError, match="line 4: weight 'many'"):
        read(
            workbook(a=[["user", "item", "rating", "note"], [1, 1, 4, "two\nlines"], [], [1, 2, "many"]]), name="a.xlsx"
        )


def test_json_keeps_large_ids_apart_or_stops(read):
    lines = '{{"user": {0}, "item": 1}}\n{{"user": {1}, "item": 1}}\n'.format
    assert read(lines(2**60 + 1, 2**60 + 2), name="a.jsonl").n_users == 2
    with pytest.raises(BenchError, match="too large"):
        read(lines(2**64 + 1, 2**64 + 2), name="a.jsonl")
    with pytest.raises(BenchError, match="row 2"):
        read(lines(1, "{"), name="a.jsonl")


@pytest.mark.parametrize(
    "text",
    [
        "0 1 2 3 4 5\n1 2 3 4 5 6\n",
        "0 1 2 3 4\n1 2 3\n2 3 4\n3 1 2\n",
        "0 1 2\n1 0 3 4\n2 2 5\n3\n",
        "0 1 2\n1 0 3\n2 2 5\n",
        "0\t1 2\n1\t0\n2\t2 5\n",
        "ann,a,b\nbo,a\ncy,b,c\n",
    ],
)
def test_adjacency_lists_are_read_only_when_declared(read, text):
    with pytest.raises(BenchError, match=r"dataset.format=adjacency|is not a number"):
        read(text)
    lists = [line.replace(",", " ").split() for line in text.splitlines()]
    assert set(links(read(text, format="adjacency"))) == {(user, item) for user, *items in lists for item in items}


@pytest.mark.parametrize("header", ["user items", "user item"])
def test_a_header_above_adjacency_lists_is_no_link(read, header):
    assert set(links(read(f"{header}\n1 2 3\n4 5\n", format="adjacency"))) == {("1", "2"), ("1", "3"), ("4", "5")}


def test_friendships_beside_adjacency_lists_may_be_lists_or_a_table(read):
    lists, expected = "0 7 8\n2 7\n", {("0", "2"): 1, ("0", "3"): 1}
    options = {"format": "adjacency", "direction": "directed"}
    for social in ("0 2 3\n", "0 2\n0 3\n", "user,friend,weight\n0,2,1\n0,3,1\n"):
        assert links(read(lists, social, **options), social=True) == expected
    with pytest.raises(BenchError, match=r"dataset.social_format=table"):
        read(lists, "0 2 1\n0 3 1\n", **options)
    assert links(read(lists, "0 2 1\n0 3 1\n", social_format="table", **options), social=True) == expected


class Marks:
    """Leaves a file if it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("name", ["a.pkl", "a.npy", "a.npz", "a.csv"])
def test_nothing_is_unpickled(read, tmp_path, name):
    held = np.array([Marks(tmp_path / "mark")])
    contents = {"a.npy": saved(np.save, held), "a.npz": saved(np.savez, format=held)}
    with pytest.raises(BenchError, match=name):
        read(contents.get(name, pickle.dumps(held)), name=name)
    assert not (tmp_path / "mark").exists()


LARGE = TEXT + b"1,1,4\n" * 20_000
OVERSIZED = {
    "a.csv": LARGE,
    "a.gz": gzip.compress(LARGE),
    "a.bz2": bz2.compress(LARGE),
    "a.xz": lzma.compress(LARGE),
    "a.zip": zipped({"a.csv": LARGE}),
    "a.xlsx": workbook(a=ROWS * 400),
    "a.npz": saved(sp.save_npz, sp.csr_array(np.ones((200, 200)))),
    "a.mat": saved(scipy.io.savemat, {"R": np.ones((200, 200))}, do_compression=True),
    "a.mtx": MARKET,
    "a.parquet": FILES["a.parquet"],
}


@pytest.mark.parametrize("name", OVERSIZED)
def test_limits_hold_for_what_a_file_unpacks_to(read, monkeypatch, name):
    monkeypatch.setattr(packed, "MOST_BYTES", 100_000)
    monkeypatch.setattr(packed, "MOST_ROWS", 2)
    with pytest.raises(BenchError, match="the limit"):
        read(OVERSIZED[name], name=name)
