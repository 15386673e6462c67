"""The reader's one rule: each line and column is used or named in the notes, or the run stops and says where."""

import re

from hypothesis import event, given, seed, settings
from hypothesis import strategies as st
from reading import links, reader

from bench import BenchError

ODD_LINES = (
    "",
    "  ",
    "# a comment",
    "% by {0} and {0}",
    "#x{0}y{0}1",
    "My export",
    "7",
    "1{0}2{0}3{0}4{0}5{0}6{0}7",
    '"',
)
ODD_CELLS = "fine", "3", '""', '"open', 'shut"', '12" disc', '"a{0}b"', '"two\nlines"', "#1", "-2"


@st.composite
def files(draw):
    """A text, and the names of its columns. Each row is a pair of its own, so that rows can be counted as links."""
    separator = draw(st.sampled_from([",", ";", "\t", "|", "::", " "]))
    user, item = draw(st.sampled_from(["{}", "u{}"])), draw(st.sampled_from(["{}", "i{}"]))
    names = ["user", "item", *draw(st.lists(st.sampled_from(["rating", "time", "note", "tag"]), unique=True))]
    rows = []
    for row in range(draw(st.integers(1, 8))):
        usual = {"user": user.format(10 + row // 2), "item": item.format(20 + row), "rating": "4", "time": str(row)}
        rows.append(separator.join(usual.get(name) or draw(st.sampled_from(ODD_CELLS)) for name in names))
    lines = [separator.join(names)] * draw(st.booleans()) + rows
    for odd in draw(st.lists(st.sampled_from([*ODD_LINES, separator.join(names)]), max_size=2, unique=True)):
        lines.insert(draw(st.integers(0, len(lines))), odd)
    return "\n".join(lines).replace("{0}", separator) + "\n", names, len(rows)


@seed(0)
@settings(max_examples=400, deadline=None, database=None)
@given(file=files(), quotes=st.sampled_from([None, False]))
def test_every_line_and_column_is_accounted_for(tmp_path_factory, file, quotes):
    text, names, rows = file
    try:
        graph = reader(tmp_path_factory.getbasetemp())(text, quotes=quotes)
    except BenchError as error:
        event("stopped")
        assert re.match(r"links.csv(, line \d+: .*; | .*dataset\.\w+)", str(error))
        return
    notes = "\n".join(graph.notes)
    by_position = re.search(r"no header; its columns are read as (.*)", notes)
    named_lines = sum(map(int, re.findall(r"(?:skipped|joined) (\d+)", notes)))
    assert len(links(graph)) + named_lines + (not by_position) == text.count("\n")
    assert len(links(graph)) >= rows

    unused = re.search(r"columns not used: (.*)", notes)
    unused = unused[1].split(", ") if unused else []
    if by_position:
        assert len(by_position[1].split(", ")) + len(unused) + notes.count("is empty") >= len(names)
    else:
        used = {"user": True, "item": True, "rating": graph.interactions.max() == 4, "time": graph.times is not None}
        assert [name for name in names if not used.get(name)] == unused
