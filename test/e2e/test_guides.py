"""The manual covers what there is."""

import re

import pytest
from manual import PAGES, PROJECT, ROOT, flags_of, spans_of

import irc
from irc import builder
from irc.schedule.schedule import Stage


def words_in_code(page):
    return re.findall(r"\w+", " ".join(spans_of(ROOT / "docs" / page)))


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = [str(page.relative_to(ROOT)) for page in PAGES]
    assert [page for page in pages if f"]({page})" not in readme] == ["README.md"]


@pytest.mark.parametrize("command", PROJECT["scripts"])
def test_every_flag_is_described(command):
    mentioned = re.findall(r"--?[\w-]+", " ".join(page.read_text() for page in PAGES))
    assert flags_of(command) - {"-h", *mentioned} == set()


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("api.md", irc.__all__),
        ("builder.md", [name for name in builder.__all__ if name.islower()]),
        ("install.md", PROJECT["optional-dependencies"]),
        ("steps.md", [name for name in vars(Stage) if not name.startswith("_")]),
    ],
    ids=["the API", "the builder", "the extras", "the steps"],
)
def test_every_name_is_described(page, names):
    assert set(names) - set(words_in_code(page)) == set()
