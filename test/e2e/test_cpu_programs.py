"""Every operator and type on the CPU, against NumPy."""

import pytest
from programs import PROGRAMS

import irc


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_tuned_path(name):
    PROGRAMS[name].check(irc.compile(PROGRAMS[name].text))
