"""A split's files are read as the interactions are."""

import numpy as np
import pandas as pd
import pytest
from reading import links, reader

import bench
from bench import BenchError
from bench.data.given import with_given_links

TRAIN = "1,7,5\n1,8,4\n2,7,3\n3,9,2\n"


@pytest.fixture
def split(tmp_path):
    def given(train, test, social=None, **options):
        (tmp_path / "test.csv").write_text(test, encoding=options.get("encoding", "utf-8"))
        graph, _, entries = with_given_links(reader(tmp_path)(train, social, **options), None, tmp_path / "test.csv")
        return graph, dict(np.array(list(links(graph).items()), dtype=object)[entries].tolist())

    return given


@pytest.mark.parametrize(
    ("train", "test", "options"),
    [
        ("7,1,5\n8,1,4\n7,2,3\n", "8,2,4\n", {"item_column": 1, "user_column": 2}),
        ("user,item,grade\n" + TRAIN, "user,item,grade\n2,8,4\n", {"weight_column": "grade"}),
        ("user,sku,rating\n" + TRAIN, "rating,sku,user\n4,8,2\n", {"item_column": "sku"}),
        ("user,sku,grade\n" + TRAIN, "user,item,rating\n2,8,4\n", {"item_column": "sku", "weight_column": "grade"}),
        (TRAIN.replace(",", "^").encode("utf-16"), "2^8^4\n", {"separator": "^", "encoding": "utf-16"}),
        (TRAIN, "2.0,8.0,4\n", {}),
    ],
)
def test_the_settings_reach_the_test_file(split, train, test, options):
    assert split(train, test, **options)[1] == {("2", "8"): 4}


def test_a_test_file_may_lack_columns_but_not_hide_them(split):
    train, options = "user,item,grade\n" + TRAIN, {"weight_column": "grade"}
    graph, held = split(train, "user,item\n2,8\n1,7\n", **options)
    assert held == {("2", "8"): 1, ("1", "7"): 5}
    assert "test.csv: links with no rating, taken as 1: 1" in graph.notes
    with pytest.raises(BenchError, match=r"test.csv has no weight column among user, item, mark"):
        split(train, "user,item,mark\n2,8,4\n", **options)


def test_numbered_columns_may_not_contradict_the_test_files_header(split):
    with pytest.raises(BenchError, match=r"test.csv does not have its users where dataset.user_column=2"):
        split(TRAIN, "user,item\n7,2\n", item_column=1, user_column=2)


def test_adjacency_lists_make_a_split(split):
    assert set(split("0 1 2\n1 2 3 4\n2 1\n", "0 3 4\n1\n2 2\n", format="adjacency")[1]) == {
        ("0", "3"),
        ("0", "4"),
        ("2", "2"),
    }


def test_a_test_of_new_users_gives_the_graph_of_the_joined_files(split, tmp_path):
    test, social = "0,7,1\n25,8,2\n25,6,3\n", "1,3\n"
    graph, held = split(TRAIN, test, social)
    assert (graph.fingerprint, len(held)) == (reader(tmp_path)(TRAIN + test, social).fingerprint, 3)
    assert "test.csv: users that the data lacks: 2" in graph.notes
    with pytest.raises(BenchError, match="share no item"):
        split(TRAIN, "1,x,1\n")


def test_the_graph_keeps_its_times_titles_notes_reading_and_checksums(split):
    header = "user,sku,rating,time,title,shop\n"
    train, test = header + "a,x,5,10,X,s\nb,y,4,20,Y,s\n", header + "a,w,3,30,W,s\nb,y,2,40,Y,s\n"
    graph, held = split(train, test, item_column="sku")
    assert held == {("a", "w"): 3, ("b", "y"): 2}
    assert (graph.times.tolist(), graph.titles.tolist()) == ([30, 10, 20], ["W", "X", "Y"])
    assert {"links.csv: columns not used: shop", "test.csv: columns not used: shop"} < set(graph.notes)
    assert (graph.reading["item_column"], list(graph.checksums)) == (
        "sku",
        ["interactions (links.csv)", "test (test.csv)"],
    )
    assert split(train, "user,sku\na,y\n", item_column="sku")[0].times.tolist() == [10, 20, 20]


def test_a_matrix_keeps_its_numbers_and_its_empty_rows_and_columns():
    graph = bench.make_graph(np.array([[1, 1, 0], [0, 0, 0], [1, 0, 0]]))
    whole, validation, test = with_given_links(
        graph, pd.DataFrame({"user": [0], "item": [0]}), pd.DataFrame({"user": [2], "item": [1]})
    )
    assert (whole.users.tolist(), whole.n_items, validation.tolist(), test.tolist()) == ([0, 1, 2], 3, [0], [3])


def test_the_command_line_reads_a_split_with_the_datas_settings(cli, tmp_path):
    (tmp_path / "train.txt").write_bytes("".join(f"é{n % 5}\t{n % 7}\n" for n in range(30)).encode("cp1252"))
    (tmp_path / "test.txt").write_bytes("é4\t6\né3\t5\n".encode("cp1252"))
    data = "dataset.interactions=train.txt dataset.item_column=1 dataset.separator=tab dataset.encoding=cp1252"
    run = "experiment=compare dataset=files methods=[popularity] split.kind=given split.test_links=test.txt"
    cli(*run.split(), *data.split(), "output_dir=out")
    ranks = bench.read_run(tmp_path / "out")["ranks"]
    assert sorted(zip(ranks["user"], ranks["item"], strict=True)) == [("5", "é3"), ("6", "é4")]
