"""A few seeds of `make fuzz`."""

import pytest
from fuzz import check


@pytest.mark.parametrize("first", range(0, 120, 30))
@pytest.mark.slow
def test_a_step_is_refused_or_keeps_the_result(first):
    applied = {name for seed in range(first, first + 30) for name in check(seed)}
    assert applied >= {"split", "reorder", "vectorize", "parallelize", "cache_write"}
