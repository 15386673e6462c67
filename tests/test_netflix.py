"""The reader of the Netflix Prize layouts, on made-up files."""

import numpy as np
import pytest

from bench.data.netflix import Netflix
from bench.errors import BenchError

SAMPLE = "1:\n7,3,2005-09-06\n30,5,2005-05-13\n2:\n7,4,2004-02-01\n"


def triples(graph):
    links = graph.interactions.tocoo()
    return set(zip(graph.users[links.row], graph.items[links.col], links.data, strict=True))


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    """The same ratings of 130 films in both layouts, and the ratings."""
    root, rng = tmp_path_factory.mktemp("netflix"), np.random.default_rng(0)
    ratings = {film: {user: user % 5 + 1 for user in rng.choice(200, 8, replace=False)} for film in range(1, 131)}
    texts = [f"{film}:\n" + "".join(f"{u},{r},2005-09-06\n" for u, r in rows.items()) for film, rows in ratings.items()]
    for folder in "prize/training_set", "kaggle":
        (root / folder).mkdir(parents=True)
    for film, text in zip(ratings, texts, strict=True):
        (root / "prize" / "training_set" / f"mv_{film:07}.txt").write_text(text)
    for part in 1, 2:
        (root / "kaggle" / f"combined_data_{part}.txt").write_text("".join(texts[part - 1 :: 2]))
    (root / "kaggle" / "probe.txt").write_text("1:\n7\n")
    return root, {(user, film, rating) for film, rows in ratings.items() for user, rating in rows.items()}


def test_everything_is_read_when_the_subset_is_larger_than_the_data(copies):
    root, ratings = copies
    assert triples(Netflix(path=str(root / "kaggle")).load()) == ratings


def test_both_layouts_give_one_subset_of_the_chosen_size_with_all_its_ratings(copies):
    root, ratings = copies
    prize, kaggle = (Netflix(path=str(root / name), users=150, items=120).load() for name in ("prize", "kaggle"))
    assert prize.fingerprint == kaggle.fingerprint
    assert (prize.n_users, prize.n_items) == (150, 120)
    assert triples(prize) == {rating for rating in ratings if rating[0] in prize.users and rating[1] in prize.items}
    assert triples(Netflix(path=str(root / "kaggle"), users=150, items=120, seed=1).load()) != triples(prize)


@pytest.mark.parametrize(
    "text", ["\ufeff" + SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.replace("\n", " \n\n"), SAMPLE[:-1], SAMPLE + "3:"]
)
def test_harmless_changes_of_form_are_read(tmp_path, text):
    (tmp_path / "ratings.txt").write_bytes(text.encode())
    assert triples(Netflix(path=str(tmp_path / "ratings.txt")).load()) == {(7, 1, 3), (30, 1, 5), (7, 2, 4)}


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("30,5,", "30,9,", 3),
        ("30,5,", "x,5,", 3),
        ("30,5,", "30,,", 3),
        ("7,3,", "1,7,3,", 2),
        ("7,4,2004-02-01", "7,4", 5),
        ("2004-02-01", "01/02/2004", 5),
        ("2:", "two:", 4),
        ("1:\n", "", 1),
        (":", "", 1),
    ],
)
def test_a_bad_line_is_named(tmp_path, old, new, line):
    (tmp_path / "mv_0000001.txt").write_text(SAMPLE.replace(old, new))
    with pytest.raises(BenchError, match=rf"mv_0000001.txt, line {line}: found"):
        Netflix(path=str(tmp_path)).load()


def test_missing_data_says_how_to_name_it(tmp_path):
    for path in None, str(tmp_path), str(tmp_path / "absent"):
        with pytest.raises(BenchError, match=r"dataset\.path="):
            Netflix(path=path).load()
