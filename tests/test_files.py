import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import bench
from bench import BenchError
from bench.data import files

CLEAN = "user,item,rating\n007,NA,4.5\n007,null,0\nЖеня,NA,2\n7,C#,1\n"
EXPECTED = {("007", "NA"): 4.5, ("007", "null"): 0, ("Женя", "NA"): 2, ("7", "C#"): 1}


@pytest.fixture
def read(tmp_path):
    def graph(text, social=None, name="links.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "social.csv").write_text(social or "")
        return bench.make_graph(tmp_path / name, social and tmp_path / "social.csv", **options)

    return graph


def links(graph, social=False):
    stored, ids = (graph.social.tocoo(), graph.users) if social else (graph.interactions.tocoo(), graph.items)
    return dict(zip(zip(graph.users[stored.row], ids[stored.col], strict=True), stored.data, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.partition("\n")[2],
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").partition("\n")[2],
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("user,item,rating", "UserID,Movie Id,STARS"),
        "Ratings, exported today, by hand\n\n" + CLEAN,
        "My ratings\n" + CLEAN.partition("\n")[2],
        "# a, b, c\n" + CLEAN + "# the end, at last\n#done",
        "# " + CLEAN,
        CLEAN + "user,item,rating\n",
        'rating,note,item,user\n4.5,,NA,007\n0,"a, b",null,007\n2,,NA,Женя\n1,,C#,7',
    ],
)
def test_files_as_people_save_them(read, text):
    assert links(read(text)) == EXPECTED


def test_gzip_and_parquet(read):
    assert links(read(gzip.compress(CLEAN.encode()), name="links.csv.gz")) == EXPECTED
    frame = pd.DataFrame([(*pair, value) for pair, value in EXPECTED.items()], columns=["User", "Item", "Weight"])
    assert links(read(frame.to_parquet(), name="links.parquet")) == EXPECTED
    numbered = read(pd.DataFrame({"user": [1, 2], "item": [5, 5]}).to_parquet(), "1,2\n", name="links.parquet")
    assert links(numbered, social=True) == {("1", "2"): 1, ("2", "1"): 1}


def test_columns_can_be_named_or_numbered(read):
    assert links(read(CLEAN.replace("user,item", "who,what"), user_column="who", item_column="what")) == EXPECTED
    assert links(read("x,a\ny,b\n", user_column=2)) == {("a", "x"): 1, ("b", "y"): 1}
    assert set(links(read(CLEAN, weight_column="none")).values()) == {1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n8,x\n", r"links.csv, line 7: 2 columns"),
        ("Title\n" + CLEAN + " \n8,x,many\n", r"links.csv, line 8: weight 'many'"),
        (CLEAN + ",x,1\n", r"line 6: user '' is empty"),
        (CLEAN + "8,x,nan\n", r"line 6: weight 'nan'"),
        (CLEAN + "#8,x,1\n", r"line 6: a comment, or an id"),
        (CLEAN + '8,"x,1\n9,y,2\n', r"line 6"),
        (CLEAN.encode("utf-16"), r"line 1: not UTF-8"),
        ("user;item;plays\na;x;1.234\nb;x;7\n", r"line 2.*dataset.decimal"),
        ("user,item,date\na,x,01/02/2024\nb,x,03/02/2024\n", r"line 2.*day or the month"),
        ("who,what\n1,2\n3,4\n", r"no user column.*dataset.user_column"),
        ("user,item\n", r"no rows"),
        ("", r"no rows"),
    ],
)
def test_bad_input_names_the_file_line_and_cause(read, text, message):
    with pytest.raises(BenchError, match=message):
        read(text)


def test_ambiguities_can_be_settled(read):
    assert links(read("user;item;plays\na;x;1.234\n", decimal="comma")) == {("a", "x"): 1234}
    dated = "user,item,date\na,x,01/02/2024\nb,x,02/01/2024\n"
    assert [read(dated, time_format=form).times.argmax() for form in ("%d/%m/%Y", "%m/%d/%Y")] == [0, 1]


def test_a_missing_or_oversized_file_is_refused(read, tmp_path, monkeypatch):
    with pytest.raises(BenchError, match=r"cannot read .*absent.csv"):
        bench.make_graph(tmp_path / "absent.csv")
    monkeypatch.setattr(files, "MOST_BYTES", 10)
    with pytest.raises(BenchError, match="the limit"):
        read(CLEAN)


def test_duplicates_self_links_and_direction(read):
    rated, social = "user,item,rating,time\na,x,5,9\na,x,1,2\nb,x,3,1\n", "from,to\na,b\na,b\nb,b\nc,a\n"
    graph = read(rated, social)
    assert links(graph) == {("a", "x"): 5, ("b", "x"): 3}
    assert links(graph, social=True) == dict.fromkeys([("a", "b"), ("b", "a"), ("a", "c"), ("c", "a")], 1)
    assert [note.rpartition(" ")[2] for note in graph.notes] == ["1", "1", "1", "2", "1"]
    assert set(links(read(rated, social, direction="directed"), social=True)) == {("a", "b"), ("c", "a")}


def test_ids_that_differ_by_case_are_kept_apart_and_reported(read):
    graph = read("user,item\nBo,x\nbo,x\n")
    assert (graph.n_users, "'Bo' and 'bo'" in graph.notes[0]) == (2, True)


def test_files_that_share_no_ids_are_an_error(read):
    with pytest.raises(BenchError, match="share no user id"):
        read(CLEAN, "source,target\np,q\n")


def test_frames_align_numbers_with_text_and_matrices_are_checked():
    graph = bench.make_graph(
        pd.DataFrame({"user": [1, 2], "item": [5, 6]}), pd.DataFrame({"user": ["1"], "friend": [2.0]})
    )
    assert graph.users.tolist() == ["1", "2"]
    assert bench.make_graph(sp.coo_array(([2, 3], ([0, 0], [1, 1])), shape=(2, 2))).interactions[0, 1] == 3
    with pytest.raises(BenchError, match="shape"):
        bench.make_graph(np.ones((3, 2)), np.ones((2, 2)))
