"""Every page of the manual can be followed. `test/manual.py` says what that takes."""

import os
import re
import shlex
import sysconfig
from importlib.util import find_spec

import pytest
from manual import (
    PAGES,
    PROJECT,
    ROOT,
    Block,
    Reader,
    anchors_of,
    blocks_of,
    check_command,
    flags_of,
    prose_of,
    spans_of,
)
from shell import Shell

WRITTEN = [page for page in PAGES if not page.read_text().startswith("<!-- `make docs`")]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def reader(tool, outside_tool, tmp_path, monkeypatch):
    """It stands in a folder that looks like the repository's root."""
    for name in ("bench", "examples", "test"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    with Shell(tmp_path, {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}) as shell:
        shell.prefer(sysconfig.get_path("scripts"))
        yield Reader(shell, tool, outside_tool)


@each(WRITTEN)
@pytest.mark.slow
def test_a_page_can_be_followed(page, reader):
    assert not re.findall(r"\n\n {4}\S.*", prose_of(page)), "a block without a fence is not run"
    for block in blocks_of(page):
        reader.follow(block)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("console", "$ irc-opt examples/blur.mlir\nno such line\n"),
        ("console", "$ irc-opt examples/absent.mlir\n"),
        ("console", "$ echo started &\nno such line\n"),
        ("sh", "irc-run in.mlir --no-such-flag\n"),
        ("sh", "make fuzz ARGS=--no-such-flag\n"),
        ("sh", "pip install '.[absent]'\n"),
        ("python", "import irc\n"),
        ("sched", "version 1\n"),
        ("rust", "fn main() {}\n"),
    ],
)
def test_a_stale_block_is_noticed(language, text, reader):
    with pytest.raises((AssertionError, SystemExit)):
        reader.follow(Block(language, {}, text))


@each(WRITTEN)
def test_commands_and_files_in_sentences_and_synopses_exist(page):
    for span in spans_of(page) + [each.text for each in blocks_of(page) if each.language == "text"]:
        name, *rest = span.split() or [""]
        if name in PROJECT["scripts"]:
            assert set(re.findall(r"(?<![\w-])--[\w-]+", span)) <= flags_of(name), span
        elif name in ("make", "pip", "pytest") and rest and "…" not in span:
            check_command(shlex.split(span))
        elif name == "python" and rest:
            assert find_spec(rest[1]) if rest[0] == "-m" else (ROOT / rest[0]).exists(), span
        elif re.fullmatch(r"(bench|docs|examples|irc|test)/[a-z_/.]*", span):
            assert (ROOT / span).exists(), span


@each(PAGES)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
