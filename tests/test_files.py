import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hydra.core.override_parser.overrides_parser import OverridesParser
from reading import links, reader

import bench
from bench import BenchError
from bench.cli.overrides import for_hydra
from bench.data import packed
from bench.data.reading import Reading

CLEAN = "user,item,rating\n007,NA,4.5\n007,null,0\nЖеня,NA,2\n7,C#,1\n"
EXPECTED = {("007", "NA"): 4.5, ("007", "null"): 0, ("Женя", "NA"): 2, ("7", "C#"): 1}


@pytest.fixture
def read(tmp_path):
    return reader(tmp_path)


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
        CLEAN + "User,Item,Rating\n",
        CLEAN.partition("\n")[2].replace("\n", ",\n"),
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
        ("10,20\nuser,item\n", r"line 1: a title, or a row"),
        ('{"user": 1, "item": [1, 2]}', r"row 1: item .* holds several values"),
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
    monkeypatch.setattr(packed, "MOST_BYTES", 10)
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


REVIEWS = 'user,item,rating,review\n1,8,5,fine\n1,9,4,"Great start\n2,8,3,fine\n3,9,1,{}\n'


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("last", ["fine", 'a 12" single', 'only 12"'])
def test_an_open_quote_never_swallows_rows(read, separator, last):
    text = REVIEWS.format(last).replace(",", separator)
    with pytest.raises(BenchError, match=r"line 3: a quote.*dataset.quotes=false"):
        read(text)
    assert list(links(read(text, quotes=False)).values()) == [5, 4, 3, 1]


def test_a_quoted_value_may_run_over_lines_which_keep_their_numbers(read):
    text = 'user,item,rating,review\n1,8,5,"so ""good""\n\n#1 of all\na, b, c, d"\n2,8,3,fine\n'
    graph = read(text)
    assert links(graph) == {("1", "8"): 5, ("2", "8"): 3}
    assert graph.notes == (
        "links.csv: columns not used: review",
        "links.csv: joined 3 line(s) to quoted values, from line 3",
    )
    with pytest.raises(BenchError, match="line 7: weight 'x'"):
        read(text + "3,8,x,fine\n")
    assert len(links(read(REVIEWS.format('only 12"'), quotes=True))) == 2


@pytest.mark.parametrize("name", ["Book-Rating", "movie_rating", "UserRating"])
def test_a_rating_may_be_named_after_what_is_rated(read, name):
    assert links(read(f'"User-ID";"ISBN";"{name}"\n"1";"08X";"7"\n')) == {("1", "08X"): 7}


def test_a_column_of_unknown_name_is_named_and_stops_the_run_if_it_has_signs(read):
    assert read("user,item,grade\na,x,3\n").notes == ("links.csv: columns not used: grade",)
    plays, signs = "user,item\nme,x\n", "source,target,label\nme,pal,1\nme,foe,-1\n"
    with pytest.raises(BenchError, match=r"line 3: label '-1'.*dataset.social_weight_column=label"):
        read(plays, signs)
    assert links(read(plays, signs, social_weight_column="label"), social=True)["me", "foe"] == -1
    assert links(read(plays, signs, social_weight_column="none"), social=True)["me", "foe"] == 1
    with pytest.raises(BenchError, match="row 1: vote '-1'"):
        bench.make_graph(pd.DataFrame({"user": [1], "item": [2], "vote": [-1]}))


def test_a_wide_file_with_no_header_is_not_guessed_at(read):
    text = "1,8,12,500,4,2015-01-15\n1,6,10,501,2,2014-02-15\n"
    with pytest.raises(BenchError, match=r"6 columns and no header; set dataset.weight_column"):
        read(text)
    graph = read(text, weight_column=5)
    assert (links(graph), graph.times) == ({("1", "8"): 4, ("1", "6"): 2}, None)
    assert "links.csv: columns not used: 3, 4, 6" in graph.notes
    assert read(text, weight_column=5, time_column=6).times.argmax() == 1


def test_a_third_column_of_dates_is_the_time(read):
    graph = read("a,x,2024-02-01\nb,x,2024-01-01\n", "a,b,2020-01-01\n")
    assert (graph.times.argmax(), set(links(graph).values()), graph.social.sum()) == (0, {1}, 2)


def test_spaces_in_a_title_and_in_cells_are_not_the_separator(read):
    assert links(read("My export\na,x,4,2024-01-01 10:00\nb,x,2,2024-01-02 10:00\n")) == {("a", "x"): 4, ("b", "x"): 2}


def test_rows_above_a_header_are_not_taken_for_titles(read):
    text = "ann,a\nbo,b\nuser,book\ndi,a\n"
    with pytest.raises(BenchError, match=r"line 1: .*dataset.header=true if line 3"):
        read(text)
    graph = read(text, "user,friend\nann,bo\n", header=False)
    assert (graph.users.tolist(), graph.interactions.nnz) == (["ann", "bo", "di", "user"], 4)
    assert links(read(text, header=True)) == {("di", "a"): 1}


def test_a_header_of_unknown_names_can_be_declared(read):
    assert links(read("who,what\nann,a\n", header=True, user_column=1, item_column=2)) == {("ann", "a"): 1}


def test_the_separator_and_the_encoding_can_be_set(read):
    assert links(read(CLEAN.encode("utf-16"), encoding="utf-16")) == EXPECTED
    assert links(read(CLEAN.encode("cp1251"), encoding="cp1251")) == EXPECTED
    for separator in ("^", "<>", "¦"):
        assert links(read(CLEAN.replace(",", separator), separator=separator)) == EXPECTED
    with pytest.raises(BenchError, match=r"dataset.separator"):
        read("1 8 3,5\n1 9 4,5\n")
    assert links(read("1 8 3,5\n1 9 4,5\n", separator="space")) == {("1", "8"): 3.5, ("1", "9"): 4.5}
    for options in ({"encoding": "klingon"}, {"separator": "tabs"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            read(CLEAN, **options)


@pytest.mark.parametrize("sweep", [False, True])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [("tab", "\t"), ("\\t", "\t"), ("\t", "\t"), (" ", " "), (",", ","), (";", ";"), ("::", "::"), ("\\", "\\")],
)
def test_a_separator_survives_the_command_line(typed, meant, sweep):
    arguments = for_hydra([f"dataset.separator={typed}", "dataset.encoding=1252"], sweep)
    separator, encoding = (each.value() for each in OverridesParser.create().parse_overrides(arguments))
    assert (Reading(separator=separator).separator, encoding) == (meant, "1252")


@pytest.mark.parametrize("written", ["27.0", "27.000000", "2.700000000000000000e+01"])
def test_ids_written_as_floats_are_the_whole_numbers(read, written):
    graph = read("user,item\n27,x\n100000,x\n", f"user,friend\n1e+05,{written}\n")
    assert (graph.users.tolist(), graph.social.nnz) == (["100000", "27"], 2)


def test_text_ids_keep_their_points(read):
    assert read("user,item\na,2.0\na,2\na,Up\n").items.tolist() == ["2", "2.0", "Up"]
    assert read("user,item\na,1.000\na,1\n").items.tolist() == ["1", "1.000"]


@pytest.mark.parametrize("written", ["7.65612E+16", "76561197960265730.0"])
def test_ids_that_a_float_has_rounded_are_refused(read, written):
    with pytest.raises(BenchError, match=r"line 3: user .* went through a float"):
        read(f"user,item\n5,x\n{written},x\n")


@pytest.mark.parametrize(("owners", "friends"), [("uint64", "int64"), ("UInt64", "Int64"), (object, "int64[pyarrow]")])
def test_large_ids_stay_apart_whatever_their_types(owners, friends):
    users = [2**60 + 1, 2**60 + 2, 2**60 + 3]
    plays = pd.DataFrame({"user": pd.Series(users, dtype=owners), "item": 1})
    graph = bench.make_graph(plays, pd.DataFrame({"user": users[:2], "friend": users[1:]}, dtype=friends))
    assert (graph.users.tolist(), graph.social.nnz) == (users, 4)


def test_ids_beyond_signed_integers_and_of_mixed_types_stay_whole():
    plays = pd.DataFrame({"user": np.array([2**63 + 1, 5], np.uint64), "item": pd.Series([7.0, b"7"], dtype=object)})
    graph = bench.make_graph(plays, pd.DataFrame({"user": [5], "friend": [-1]}))
    assert (graph.users.tolist(), graph.items.tolist()) == (["-1", "5", str(2**63 + 1)], ["7"])


@pytest.mark.parametrize("users", [np.array([1e19, 2e19]), np.array([2**24, 1], np.float32), np.array([np.inf, 1])])
def test_floats_too_large_to_be_ids_are_refused(users):
    with pytest.raises(BenchError, match="too large to tell ids apart"):
        bench.make_graph(pd.DataFrame({"user": users, "item": 1}))


@pytest.mark.parametrize(
    "times", [[1, np.nan], pd.array([1, None]), pd.to_datetime(["2024-01-01", None]), ["2024-01-01", "9999-12-31"]]
)
def test_a_missing_time_is_refused(times):
    with pytest.raises(BenchError, match=r"row 2: time .*dataset.time_column=none"):
        bench.make_graph(pd.DataFrame({"user": 1, "item": 2, "rating": [5, 1], "time": times}))


def test_a_repeated_pair_has_its_first_time_and_its_latest_rating(read):
    graph = read("user,item,rating,time\na,x,2,99\na,x,5,1\na,x,4,50\na,y,1,2\nb,x,1,3\nb,y,1,4\n")
    assert (graph.times.tolist(), links(graph)["a", "x"]) == ([1, 2, 3, 4], 2)
    split = bench.Holdout(kind="time").splits(graph, 0, 1)[0]
    assert set(links(split.train)) == {("a", "x"), ("a", "y")}
