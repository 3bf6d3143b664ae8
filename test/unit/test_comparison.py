import numpy as np
import pytest
from numpy import inf, nan

from irc.api.comparison import compare
from irc.api.timing import format_seconds
from irc.errors import Error


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "error"),
    [
        ("f4", [3, 4.00005], [3, 4], 1e-5),
        ("f2", [3, 4.004], [3, 4], 7.8e-4),
        ("f4", [nan, inf, -inf, 0], [nan, inf, -inf, -0.0], 0),
        ("f4", [nan, 3, 4.00005], [nan, 3, 4], 1e-5),
        ("f8", [1e300, 1e287], [1e300, 0], 1e-13),
        ("f4", [], [], 0),
        ("i8", [2**62 + 1], [2**62 + 1], 0),
    ],
)
def test_a_close_result_gives_its_error(dtype, actual, expected, error):
    found = compare("out0", np.array(actual, dtype), np.array(expected, dtype))
    assert found == pytest.approx(error, rel=0.01, abs=0)


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "message"),
    [
        ("f4", [3, 4.001], [3, 4], "by 0.0002 of its norm, where 2e-05 is allowed"),
        ("f8", [1e-300], [2e-300], "by 0.5 of its norm"),
        ("f4", [1e-30], [0], "by inf of its norm"),
        ("f4", [[1, nan]], [[1, 2]], "out0[0, 1] is nan, not 2.0"),
        ("f4", [1, 2], [nan, 2], "out0[0] is 1.0, not nan"),
        ("f4", inf, -inf, "out0 is inf, not -inf"),
        ("i8", [0, 2**62 + 1], [0, 2**62], "in 1 of 2 elements"),
        ("?", [True], [False], "out0[0] is True, not False"),
    ],
)
def test_a_mismatch_is_described(dtype, actual, expected, message):
    with pytest.raises(Error) as caught:
        compare("out0", np.array(actual, dtype), np.array(expected, dtype))
    assert message in str(caught.value)


def test_times_have_three_digits_and_a_unit():
    times = [2.5e-7, 1.5e-6, 0.9999e-3, 0.01234, 1234.0]
    assert list(map(format_seconds, times)) == ["250 ns", "1.50 µs", "1.00 ms", "12.3 ms", "1234 s"]


def test_shapes_must_agree_even_if_they_broadcast():
    with pytest.raises(Error, match=r"out0 has shape \(1,\), where the reference has \(3,\)"):
        compare("out0", np.ones(1), np.ones(3))
