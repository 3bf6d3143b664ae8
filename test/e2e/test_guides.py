"""The Python in the builder's and the scheduling guide runs, and they cover what there is."""

import re
from pathlib import Path

import pytest

from irc import builder
from irc.schedule.schedule import Stage

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.S | re.M)


def text_of(page):
    return (ROOT / "docs" / page).read_text()


@pytest.mark.parametrize(
    "page", ["builder.md", "nki.md", "nki-sim.md", "scheduling.md", "tuning.md", "vta.md"]
)
def test_the_snippets_of_a_page_run_in_order(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    assert blocks(page, "python")
    for block in blocks(page, "python"):
        assert "assert" in block
        exec(block, names)


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("scheduling.md", "book/matmul"),
        ("cuda.md", "book/gpu/matmul"),
        ("vta.md", "vta/tutorial"),
        ("nki.md", "trainium/conv"),
        ("fusion.md", "blur"),
        ("tuning.md", "accera_grid"),
    ],
)
def test_a_guide_shows_the_schedule_that_its_commands_use(page, name):
    assert blocks(page, "sched") == [(ROOT / "examples" / f"{name}.sched").read_text()]


def test_every_step_and_every_builder_function_is_described():
    steps = [name for name in vars(Stage) if not name.startswith("_")]
    assert [step for step in steps if f"`{step}" not in text_of("scheduling.md")] == []
    code = re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text_of("builder.md"))))
    assert [name for name in builder.__all__ if name.islower() and name not in code] == []
