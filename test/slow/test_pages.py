"""The blocks of the manual that are slow, or that install things."""

import shlex
import sys
from pathlib import Path

import pytest
from manual import PAGES, blocks_of, check_session, has_device

# The suites are not run from within a suite.
SUITES = ("make test", "make test-slow")


def slow_blocks_of(page):
    return [block for block in blocks_of(page) if block.is_slow]


def without_suites(script):
    lines = (line.partition(" #")[0].strip() for line in script.splitlines())
    return "\n".join(line for line in lines if line not in SUITES)


@pytest.mark.parametrize("page", list(filter(slow_blocks_of, PAGES)), ids=lambda page: page.stem)
@pytest.mark.slow
def test_a_page(page, clone):
    from matplotlib.cbook import get_sample_data

    picture = Path(get_sample_data("grace_hopper.jpg", asfileobj=False))
    (clone.folder / "picture.jpg").write_bytes(picture.read_bytes())
    blocks = slow_blocks_of(page)
    if any("pip install" in block.text for block in blocks):
        clone.output_of(shlex.join([sys.executable, "-m", "venv", "../own"]))
        clone.prefer(clone.folder.parent / "own/bin")
    for block in blocks:
        if (device := block.options.get("needs")) and not has_device(device):
            pytest.skip(f"there is no {device}")
        match block.language:
            case "sh":
                clone.output_of(without_suites(block.text))
            case "console":
                check_session(block.text, clone.run, clone.serve)
            case _:
                assert block.language == "python" and "assert" in block.text
                clone.output_of(shlex.join(["python", "-c", block.text]))
