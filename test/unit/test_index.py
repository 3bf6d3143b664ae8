"""Every rewrite of an index expression keeps its value."""

from itertools import product
from math import prod

from hypothesis import example, given, settings
from hypothesis import strategies as st

from irc.index import Index, Interval, delinearize, linearize

RANGES = {"x": Interval(-5, 6), "y": Interval(0, 7), "z": Interval(0, 3)}
POINTS = [
    dict(zip(RANGES, point, strict=True))
    for point in product(*(range(low, high + 1) for low, high in RANGES.values()))
]
X, Y, Z = map(Index.of, RANGES)

small = st.integers(-9, 9)
divisors = st.sampled_from([1, 2, 3, 4, 8, 12, 16])
sources = st.recursive(
    st.sampled_from(list(RANGES)),
    lambda inner: st.one_of(
        st.builds("({} + {})".format, inner, inner | small),
        st.builds("({} - {})".format, inner | small, inner),
        st.builds("({} * {})".format, inner, small | divisors),
        st.builds("({} // {})".format, inner, divisors),
        st.builds("({} % {})".format, inner, divisors),
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(sources)
def test_an_expression_means_what_python_means(source):
    code = compile(source, "source", "eval")
    index = eval(code, {"x": X, "y": Y, "z": Z})
    simplified = index.simplify(RANGES.get)
    printed = compile(index.format().replace("floordiv", "//").replace("mod", "%"), "text", "eval")
    low, high = index.interval(RANGES.get)
    for point in POINTS:
        value = eval(code, point.copy())
        assert index.evaluate(point) == simplified.evaluate(point) == value
        assert eval(printed, point.copy()) == value
        assert low <= value <= high


def test_ranges_remove_the_divisions_that_a_split_leaves():
    assert ((X * 8 + Y) // 8).simplify(RANGES.get) == X
    assert ((X * 8 + Y) % 8).simplify(RANGES.get) == Y
    assert ((X * 8 + Y) // 16).simplify(RANGES.get) == X // 2
    assert not ((X * 4 + Y) // 4).simplify(RANGES.get).is_linear


def test_subscripts_that_were_split_from_a_position_join_again():
    position = X * 64 + Y
    joined = linearize(delinearize(position, (5, 28, 28)), (5, 28, 28))
    assert joined.simplify(RANGES.get) == position


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([2, 3, 5, 6, 11, 103]), min_size=2, max_size=4), st.integers(1, 60))
@example([11, 103, 5], 45)
def test_subscripts_join_again_after_their_position_is_split(shape, width):
    ranges = {"x": Interval(0, prod(shape) // width), "y": Interval(0, width - 1)}.get
    position = X * width + Y
    subscripts = [i.substitute({"z": position}).simplify(ranges) for i in delinearize(Z, shape)]
    assert linearize(subscripts, shape).simplify(ranges) == position


def test_a_stride_exists_only_outside_divisions():
    index = X * 3 + Y // 2
    assert (index.stride("x"), index.stride("y"), index.stride("z")) == (3, None, 0)


def test_text():
    assert (X * 4 - Y + Z // 2 - 1).format() == "x * 4 - y + z floordiv 2 - 1"
    assert (3 - X).format() == "-x + 3"
    assert Index.of(0).format() == "0"
