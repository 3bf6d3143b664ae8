"""Reads the manual's pages, and follows one as a reader would.

A fenced block's language, and the words after it, say how it is tested:

| Fence | The test |
|---|---|
| `console` | runs each `$` command, which must print the lines that follow it, in order |
| `python` | runs it after the page's earlier blocks; it must assert something |
| `python with=NAME` | runs it alone, in the Python that `make NAME` installs |
| `LANGUAGE needs=DEVICE` | runs it on the `gpu` or `trainium`, or without one on a stand-in |
| `sh`, `LANGUAGE in=clone` | parses it; `make test-slow` runs it, with no stand-in |
| `python in=copy` | leaves it to `test_contributing.py`, which edits a copy of irc |
| `mlir` | parses and verifies it |
| `text` | holds it to what the Python before it printed, if that printed anything |
| `LANGUAGE from=FILE` | finds its lines in that file of the repository |
| `LANGUAGE save=FILE` | writes it there, for the commands that follow |
| `sched` | finds a file in `examples/` that is equal to it |

A command that ends in `&` runs until the page ends. Dask's port, 8786, becomes a free one.
"""

import re
import runpy
import shlex
import socket
import subprocess
import sys
import tomllib
from argparse import ArgumentParser
from contextlib import nullcontext, redirect_stdout
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import stand_in_gpu

import irc
from irc.backends.cuda.runtime import open_device

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
_FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.S | re.M)
_OUTSIDE_TOOLS = {
    r"cuda-sim|cuda\.simulator": "g++",
    r"-o \w+\.so|^\$ cc ": "cc",
    r"^\$ openssl ": "openssl",
}
_DASK_PORT = "8786"


class Block(NamedTuple):
    language: str
    options: dict[str, str]
    text: str

    @property
    def is_slow(self):
        return self.language == "sh" or self.options.get("in") == "clone"


def blocks_of(page):
    for fence, text in _FENCE.findall(page.read_text()):
        language, *options = fence.split() or [""]
        yield Block(language, dict(option.split("=") for option in options), text)


def prose_of(page):
    return _FENCE.sub("", page.read_text())


def spans_of(page):
    """The code within sentences and tables."""
    return [span.replace("\\|", "|") for span in re.findall(r"`([^`]+)`", prose_of(page))]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def first_missing(excerpt, text):
    lines = iter(text.splitlines())
    wanted = filter(None, map(str.strip, excerpt.splitlines()))
    return next((each for each in wanted if not any(each in line for line in lines)), None)


def check_excerpt(excerpt, text):
    missing = first_missing(excerpt, text)
    assert missing is None, f"{missing!r} is not in:\n{text[:4000]}"


def commands_of(session):
    """Those of a `console` block, each with what it prints."""
    before, *commands = re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.M)
    assert commands and not before
    return [each.partition("\n")[::2] for each in commands]


def check_session(session, run, serve):
    for command, excerpt in commands_of(session):
        if command.endswith(" &"):
            assert excerpt, "the next command must wait for some line"
            serve(command.removesuffix(" &"), lambda text, e=excerpt: not first_missing(e, text))
        else:
            status, output, errors = run(command)
            assert status == (1 if "error:" in excerpt else 0), errors
            check_excerpt(excerpt, output + errors)


def has_device(name):
    if name == "trainium":
        return Path("/dev/neuron0").exists() and find_spec("nki") is not None
    assert name == "gpu"
    try:
        open_device()
    except irc.Error:
        return False
    return True


class Reader:
    """Takes the blocks of one page in order, in the current folder, which is the shell's."""

    def __init__(self, shell, tool, outside_tool):
        self.shell, self.tool, self.outside_tool = shell, tool, outside_tool
        self.names, self.printed = {}, ""

    def follow(self, block):
        if "from" in block.options:
            check_excerpt(block.text, (ROOT / block.options["from"]).read_text())
        elif "save" in block.options:
            Path(block.options["save"]).write_text(block.text)
        elif "with" in block.options:
            python = self.outside_tool(str(Path(sys.prefix, block.options["with"], "bin/python")))
            subprocess.run([python, "-I", "-c", block.text], check=True, timeout=120)
        elif block.is_slow:
            check_syntax(block)
        elif block.options.get("in") != "copy":
            assert hasattr(self, f"_{block.language}"), f"no test takes this block:\n{block.text}"
            with self._device(block.options.get("needs")):
                getattr(self, f"_{block.language}")(block.text)

    def _device(self, name):
        if name is None or has_device(name):
            return nullcontext()
        if name == "trainium":
            return patch.dict(self.shell.variables, PYTHONPATH=str(ROOT / "test/stand_in_nki"))
        self.outside_tool("g++")
        return patch("irc.api.cuda.open_device", stand_in_gpu.Device)

    def _console(self, text):
        self._find_tools(text)
        if _DASK_PORT in text:
            text = text.replace(_DASK_PORT, self._free_port())
        check_session(text, self._run, self.shell.serve)

    def _free_port(self):
        """It stays bound, so that no other test is given it. Dask can still listen there."""
        held = self.shell.enter_context(socket.socket())
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        return str(held.getsockname()[1])

    def _run(self, command):
        words = shlex.split(command, comments=True)
        needs_shell = re.search(r"[|&;<>{*$]|--load", re.sub(r"'.*?'", "", command))
        if words[0] in PROJECT["scripts"] and not needs_shell:
            return self.tool(words)
        if "mlir-opt" in words:
            self.shell.prefer(Path(self.outside_tool("mlir-opt-22")).resolve().parent)
        return self.shell.run(command)

    def _python(self, text):
        self._find_tools(text)
        assert "assert" in text
        with redirect_stdout(StringIO()) as printed:
            exec(text, self.names)
        self.printed = printed.getvalue()

    def _text(self, text):
        if self.printed:
            check_excerpt(text, self.printed)
        self.printed = ""

    def _mlir(self, text):
        irc.parse(text)

    def _sched(self, text):
        assert text in [path.read_text() for path in (ROOT / "examples").rglob("*.sched")]

    def _find_tools(self, text):
        for pattern, name in _OUTSIDE_TOOLS.items():
            if re.search(pattern, text, re.M):
                self.outside_tool(name)


def check_syntax(block):
    if block.language == "python":
        compile(block.text, "<manual>", "exec")
        return
    lines = block.text.replace("\\\n", "").splitlines()
    if block.language == "console":
        lines = [command for command, _ in commands_of(block.text)]
    for line in lines:
        check_command(shlex.split(line, comments=True))


def check_command(words):
    """Goes as far as the command's own parser, without doing its work."""
    match words:
        case [name, *arguments] if name in PROJECT["scripts"]:
            parser_of(name).parse_args(arguments)
        case ["python", "-c", code]:
            compile(code, "<manual>", "exec")
        case ["python", "-m", "venv", _] | [".", ".venv/bin/activate"] | []:
            pass
        case ["python", "-m", "pytest", *arguments] | ["pytest" | "lit", *arguments]:
            paths = [word.partition("::")[0] for word in arguments if word.startswith("test")]
            assert all((ROOT / path).exists() for path in paths), words
        case ["python", "-m", program, *arguments] | ["python", program, *arguments]:
            parser_of(program).parse_args(arguments)
        case ["pip", "install" | "wheel", *_, requirement]:
            extras = re.findall(r"\w+", requirement.partition("[")[2].partition("]")[0])
            assert set(extras) <= set(PROJECT["optional-dependencies"]), words
        case ["make", target, *settings]:
            rule = re.search(rf"^{target}:.*\n((?:\t.*\n)+)", (ROOT / "Makefile").read_text(), re.M)
            assert rule, words
            if arguments := dict(setting.split("=", 1) for setting in settings).get("ARGS"):
                command = re.search(r"\t\S+ (.*) \$\(ARGS\)", rule[1])[1]
                check_command(shlex.split(f"python {command} {arguments}"))
        case _:
            raise AssertionError(f"no test knows the command {words}")


class _Parser(BaseException):
    """Carries a program's parser out of it."""


@cache
def parser_of(program):
    """Of a command, a script or a module, which is stopped when it asks for its arguments."""

    def stop(parser):
        raise _Parser(parser)

    try:
        with patch.object(ArgumentParser, "parse_args", stop), patch.object(sys, "argv", [program]):
            if program in PROJECT["scripts"]:
                module, function = PROJECT["scripts"][program].split(":")
                getattr(import_module(module), function)()
            elif program.endswith(".py"):
                runpy.run_path(str(ROOT / program), run_name="__main__")
            else:
                runpy.run_module(program, run_name="__main__")
    except _Parser as stopped:
        return stopped.args[0]
    raise AssertionError(f"{program} has no parser, so show it in a console block")


def flags_of(program):
    return {flag for action in parser_of(program)._actions for flag in action.option_strings}
