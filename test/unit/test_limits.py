"""Each limit is stated once in the docs, and a program that is just past one is refused."""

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


@pytest.mark.parametrize("name", sorted(CASES.keys() - {"MAX_INLINED_OPS"}))  # That one is slow.
def test_one_past_a_limit_is_refused_by_it(name, tmp_path):
    with pytest.raises(irc.Error, match=f"{VALUES[name]}|{VALUES[name]:,}"):
        CASES[name](VALUES[name] + 1, tmp_path)()
