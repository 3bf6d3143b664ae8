"""Each limit is stated once in the docs and has a trial, and what is just past one is refused."""

import re
from pathlib import Path

import pytest

import irc
from bench.limits import CASES
from irc import limits

VALUES = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
UNITS = {None: 1, "GiB": 1 << 30, "MiB": 1 << 20}


def test_the_table_has_every_limit():
    page = (Path(__file__).parents[2] / "docs/robustness.md").read_text()
    rows = re.findall(r"^\| `(MAX_\w+)` \|[^|]*\| ([0-9,]+) (?:(\wiB) )?\|", page, re.M)
    stated = {name: int(n.replace(",", "")) * UNITS[unit or None] for name, n, unit in rows}
    assert stated == VALUES


def test_every_limit_has_a_trial():
    assert CASES.keys() == VALUES.keys()


def test_the_trial_of_weights_is_refused_by_a_lower_limit(tmp_path, monkeypatch, outside_tool):
    outside_tool("cc")
    monkeypatch.setattr("irc.api.libraries.MAX_LIBRARY_WEIGHTS", 1000)
    with pytest.raises(irc.Error, match="up to 1000 bytes of weights, got 1001"):
        CASES["MAX_LIBRARY_WEIGHTS"](1001, tmp_path)()


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"MAX_LIBRARY_WEIGHTS"}))
def test_one_past_a_limit_is_refused_by_it(name, tmp_path):
    with pytest.raises(irc.Error, match=f"{VALUES[name]}|{VALUES[name]:,}"):
        CASES[name](VALUES[name] + 1, tmp_path)()
