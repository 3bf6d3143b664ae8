"""Upstream programs, through the parser, the import and the reference interpreter."""

import subprocess

import pytest
from programs import PROGRAMS

from irc.analysis.verify import verify
from irc.backends.reference import boxes
from irc.backends.reference.interpreter import run_function
from irc.dialects.functions import entry_of, set_numerics
from irc.frontends.upstream import check_lowerable, import_upstream
from irc.frontends.upstream.driver import is_native
from irc.syntax.parser import parse
from irc.syntax.printer import to_text


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, monkeypatch):
    module = parse(PROGRAMS[name].text)
    verify(module)
    import_upstream(module)
    verify(module)
    function = entry_of(module)
    check_lowerable(function)
    assert all(map(is_native, function.walk()))

    text = to_text(module, locations=True)
    assert "loc(unknown)" not in text
    import_upstream(module)
    assert to_text(module, locations=True) == text

    for numerics in ("fast", "strict"):
        set_numerics(module, numerics)
        for elements in (boxes.ELEMENTS_IN_MEMORY, 400 if name != "matmul_larger" else 40_000):
            with monkeypatch.context() as patch:
                patch.setattr(boxes, "ELEMENTS_IN_MEMORY", elements)
                PROGRAMS[name].check(lambda *arguments: run_function(function, arguments))


def test_upstream_accepts_the_programs(mlir_opt):
    text = "\n// -----\n".join(program.text for program in PROGRAMS.values())
    command = [mlir_opt, "--split-input-file"]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
