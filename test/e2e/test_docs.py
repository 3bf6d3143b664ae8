"""The commands in the docs print what the docs show, and their Python runs."""

import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    for page in pages:
        found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)
        yield from (pytest.param(block, id=f"{page.stem}-{n}") for n, block in enumerate(found))


@pytest.mark.parametrize("block", list(blocks("console")))
def test_a_command_prints_its_excerpt(block):
    command, *excerpt = block.splitlines()
    tool, *arguments = shlex.split(command.removeprefix("$ "))
    tool = Path(sysconfig.get_path("scripts"), tool)
    done = subprocess.run([tool, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode == 1) == ("error:" in block), done.stderr
    lines = iter((done.stdout + done.stderr).splitlines())
    for wanted in excerpt:
        assert any(wanted.strip() in line for line in lines), wanted


@pytest.mark.parametrize("block", list(blocks("python", [ROOT / "README.md"])))
def test_a_python_snippet_runs(block, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "assert" in block
    exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", re.sub(r"`[^`]*`", "", page.read_text())):
        assert (page.parent / target).exists(), target
