"""Counts in messages."""

from irc.wording import counted


def test_only_one_is_singular():
    assert [counted(n, "layer") for n in range(3)] == ["0 layers", "1 layer", "2 layers"]
    assert counted(1200, "axis", "axes", commas=True) == "1,200 axes"
