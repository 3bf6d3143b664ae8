"""Schedules with parameters: their text, their grids, and giving them values."""

import re
from itertools import islice, permutations, product
from pathlib import Path

import pytest

import irc

EXAMPLES = Path(__file__).parents[2] / "examples"


def parsed(text):
    return irc.Schedule.parse(f"version 2\n{text}", "s.sched")


def test_acceras_grid_is_counted_and_holds_its_winner():
    schedule = irc.Schedule.load(EXAMPLES / "accera_grid.sched")
    assert (schedule.grid.size, schedule.grid.count) == (7_741_440, 9_216)
    outer, inner = ["f_o", "c", "h_o", "h_i", "w_o", "r", "s"], ["cc", "f_i", "w_i", "lane"]
    bound = schedule.bind(columns=3, rows=1, filters=4, outer=outer, inner=inner)
    assert bound.steps[:4] == irc.Schedule.load(EXAMPLES / "accera_nchwc.sched").steps[:4]
    assert str(bound).startswith("version 1\n")


def test_the_points_are_those_of_a_filtered_product():
    grid = parsed(
        """param a=1..6 tail=guard,peel
        order o=i,j,k
        param b=2,4,8
        require $a * $b <= 16 and not ($a % 3 == 0)  # a comment
        require before($o, i, k) or $tail == peel // another
        require max($a, $b) - min($a, $b) != -$b / 2 + 3"""
    ).grid
    expected = {
        (a, tail, o, b)
        for a, tail, o, b in product(range(1, 7), ("guard", "peel"), permutations("ijk"), (2, 4, 8))
        if a * b <= 16 and a % 3 and (o.index("i") < o.index("k") or tail == "peel")
        if abs(a - b) != -b // 2 + 3
    }
    points = [tuple(point.values()) for point in grid]
    assert len(points) == grid.count == len(expected) and {*points} == expected


def test_a_vast_grid_is_not_listed():
    grid = parsed(f"order o={','.join('abcdefghijklmnopqr')}\nparam n=1..999999999").grid
    assert grid.count == 6_402_373_705_728_000 * 999_999_999
    assert [point["n"] for point in islice(grid, 3)] == [1, 2, 3]
    assert "".join(grid.values_at(grid.point(grid.count - 1))["o"]) == "rqponmlkjihgfedcba"


def test_python_and_text_say_the_same():
    schedule = irc.Schedule()
    rows, fast = schedule.param("rows", range(2, 9)), schedule.param("fast", [0, 1])
    order = schedule.order("order", ["j", "k"])
    schedule.require(f"{rows} != 5")
    outer, inner = schedule["matmul"].split("i", rows)
    schedule["matmul"].reorder(outer, order, inner)
    with schedule.when(fast):
        schedule["matmul"].unroll(inner)
    text = """param rows=2..8\nparam fast=0,1\norder order=j,k\nrequire $rows != 5
    matmul:\n split i $rows\n reorder i_o $order i_i\n unroll i_i when=$fast"""
    assert schedule == parsed(text) == irc.Schedule.parse(str(schedule))
    plain, unrolled = (schedule.bind(rows=4, fast=n, order=("k", "j")) for n in (0, 1))
    assert [step.action for step in unrolled] == ["split i 4", "reorder i_o k j i_i", "unroll i_i"]
    assert plain.steps == unrolled.steps[:2]


def test_a_dollar_is_a_letter_in_version_1_and_in_quotes():
    for text in ("version 1\n$a:\n fuse $b", 'version 2\n"$a":\n fuse "$b"'):
        (step,) = irc.Schedule.parse(text)
        assert (step.stage, step.arguments, step.is_parametric) == ("$a", ("$b",), False)
    assert [s.stage for s in irc.Schedule.parse("require:\n inline\nx: fuse require")] == [
        "require",
        "x",
    ]


def test_an_empty_space_names_the_constraint_that_emptied_it():
    text = "param a=1..4 b=1..4\nrequire $a > 2\nrequire $b > 2\nrequire $a * $b < 9"
    with pytest.raises(irc.Error) as caught:
        _ = parsed(text).grid.count
    first, *notes = caught.value.diagnostics
    assert (first.position.line, first.message) == (
        5,
        "the space is empty: `$a * $b < 9` leaves no point",
    )
    assert [note.position.line for note in notes] == [3, 4]


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("param size=1,2\nx: split i $sise", "3:4", "no parameter 'sise'; did you mean 'size'?"),
        ("param a=1,2\nrequire $a < $b", "3:14", "no parameter 'b'"),
        ("param a=1,2\nrequire a < 2", "3:9", "did you mean '$a'?"),
        ("param a=1,2\nrequire $a = 2", "3:12", "cannot read this constraint"),
        ("param a=1,2\nrequire sqrt($a)", "3:9", "no function 'sqrt'"),
        ("param a=0,2\nrequire 4 / $a == 2", "3:1", "cannot evaluate this for a = 0"),
        ("order o=i,j\nrequire $o * 9 == 1", "3:1", "arithmetic takes integers"),
        ("order o=i,j\nrequire $o[2] == i", "3:1", "cannot evaluate"),
        ("param a=1,2\nrequire 1 > 2", "3:1", "the space is empty"),
        ("param a=1,2\nparam a=3,4", "3:1", "expected a new name"),
        ("param a=1,1", "2:1", "expected different values"),
        ("param a=8..1", "2:1", "one rising range"),
        ("param a 1 2", "2:1", "expected a line like"),
        ("require", "2:1", "expected a constraint"),
        ("param a=1..99999999\nrequire $a > 1", "3:1", "over the limit of 5,000,000"),
        (f"param a=1,2\nrequire {'-' * 99}$a", "3:1", "nested more than 64 deep"),
    ],
)
def test_a_mistake_is_located(text, place, message):
    with pytest.raises(irc.Error, match=rf"^s\.sched:{place}: error: .*{re.escape(message)}"):
        _ = parsed(text).grid.count


def test_parameters_need_their_version_and_their_values():
    with pytest.raises(irc.Error, match="parameters need `version 2`"):
        irc.Schedule.parse("version 1\nparam a=1,2")
    schedule = parsed("param a=1,2\nrequire $a < 2\nconv: split w $a")
    with pytest.raises(irc.Error, match=r"s\.sched:2:1: error: this schedule has parameters"):
        irc.compile(EXAMPLES / "small_conv.mlir", schedule=schedule)
    for values, message in (({}, "expected values"), ({"a": 2}, "break"), ({"b": 1}, "no param")):
        with pytest.raises(irc.Error, match=message):
            schedule.bind(**values)
