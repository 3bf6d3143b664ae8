"""The worked examples of CONTRIBUTING.md, applied to a copy of irc as a reader would apply them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "CONTRIBUTING.md").read_text()
EXAMPLES = dict(re.findall(r"^## Add an? (\w+)\n(.*?)(?=^## |\Z)", TEXT, re.S | re.M))


def apply_edit(block, root):
    """Its first line is `# FILE`, `# FILE, above TABLE` or `# FILE, in TABLE`."""
    file, where, table, code = re.fullmatch(
        r"# (\S+)(?:, (\w+) (\w+))?\n(.*)", block, re.S
    ).groups()
    path = root / file
    if table is None:
        assert not path.exists()
        path.write_text(code)
        return
    text = path.read_text()
    head = re.search(rf"^{table}\b.* = {{\n", text, re.M)
    at = head.start() if where == "above" else head.end()
    path.write_text(text[:at] + code + text[at:])


@pytest.mark.parametrize("kind", ["op", "pass", "target"])
def test_an_example_works(kind, tmp_path):
    shutil.copytree(ROOT / "irc", tmp_path / "irc")
    *edits, check = re.findall(r"^```python in=copy\n(.*?)^```", EXAMPLES[kind], re.S | re.M)
    for block in edits:
        apply_edit(block, tmp_path)
    assert edits and "assert" in check
    command = [sys.executable, "-c", check]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_each_listed_part_of_an_op_has_it():
    files = re.findall(r"^\|.*\| `(irc/\S+)` \|$", EXAMPLES["op"], re.M)
    assert files and all("prefetch" in (ROOT / file).read_text().lower() for file in files)
