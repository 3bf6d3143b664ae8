"""irc inside other compilers, and others' dialects and passes inside irc-opt."""

import os
import runpy
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import irc
from irc.api.extensions import Extensions
from irc.api.universe import UNIVERSE
from irc.passes.registry import PASSES
from irc.syntax.registry import OWN_DIALECTS

ROOT = Path(__file__).parents[2]

PLUGIN = '''
from __future__ import annotations
from dataclasses import dataclass
from xdsl.dialects.builtin import FloatAttr, StringAttr, f32
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import *
from xdsl.passes import ModulePass
from xdsl.universe import Universe

@irdl_attr_definition
class Token(ParametrizedAttribute, TypeAttribute):
    name = "toy.token"
    label: StringAttr

@irdl_op_definition
class WaitOp(IRDLOperation):
    name = "toy.wait"
    token = operand_def(Token)
    result = result_def(Token)

@dataclass(frozen=True)
class Delay(ModulePass):
    """Marks each wait."""
    name = "toy-delay"
    seconds: float

    def apply(self, ctx, op):
        for wait in op.walk():
            if isinstance(wait, WaitOp):
                wait.attributes[wait.token.type.label.data] = FloatAttr(self.seconds, f32)

UNIVERSE = Universe(
    all_dialects={"toy": lambda: Dialect("toy", [WaitOp], [Token])},
    all_passes={"toy-delay": lambda: Delay},
)
'''
TOY = """
func.func @f(%t: !toy.token<"slow">) -> !toy.token<"done"> {
  %0 = "toy.wait"(%t) : (!toy.token<"slow">) -> !toy.token<"done">
  return %0 : !toy.token<"done">
}
"""


@pytest.fixture
def opt(tmp_path):
    (tmp_path / "toy_plugin.py").write_text(PLUGIN)

    def run(*flags, text=TOY):
        command = [Path(sysconfig.get_path("scripts"), "irc-opt"), *flags]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(
            command, input=text, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def install(folder, entry):
    info = folder / "toy-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[xdsl.universe]\ntoy = {entry}\n")


@pytest.mark.parametrize("flags", [["--load=toy_plugin"], ["--load=toy_plugin.py"], []], ids=str)
def test_an_outside_pass_sees_its_own_classes(opt, tmp_path, flags):
    if not flags:
        install(tmp_path, "toy_plugin:UNIVERSE")
    done = opt(*flags, "--pass-pipeline=toy-delay{seconds=0.5},irc-import")
    assert done.returncode == 0, done.stderr
    assert '"toy.wait"(%t) {slow = 0.5 : f32} : (!toy.token<"slow">)' in done.stdout


def test_a_malformed_outside_type_is_a_located_error(opt):
    done = opt("--load=toy_plugin", text=TOY.replace('"slow"', "3"))
    assert done.returncode == 1 and done.stderr.startswith("<stdin>:2:1: error: ")


def test_a_broken_package_does_not_stop_input_that_can_do_without_it(opt, tmp_path):
    install(tmp_path, "toy_plugin:MISSING")
    done = opt()
    assert done.returncode == 0 and "cannot load 'toy_plugin:MISSING'" in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "FileNotFoundError"),
        ("x = 1\n1 / 0", r"bad\.py:2:1: error: cannot load .*ZeroDivisionError"),
        ("def f(:", "SyntaxError"),
        ("from xdsl.dialects.affine import Affine", "it has no xDSL dialect, pass or Universe"),
        (PLUGIN.replace("toy-delay", "irc-fuse"), "irc has a pass named 'irc-fuse' already"),
    ],
    ids=["missing", "raises", "syntax", "empty", "clash"],
)
def test_a_source_that_cannot_be_loaded_is_an_error(tmp_path, text, message):
    if text is not None:
        (tmp_path / "bad.py").write_text(text)
    with pytest.raises(irc.Error, match=message):
        Extensions([str(tmp_path / "bad.py")])


def test_cse_keeps_apart_what_differs():
    module = irc.parse("""
    func.func @main(%a: memref<1xf32>) -> (f32, f32, f32, f32, f32) {
      %0 = arith.constant 0.0 : f32
      %1 = arith.constant -0.0 : f32
      %2 = irc_affine.load %a[0] : memref<1xf32>
      %3 = irc_affine.load %a[0] : memref<1xf32>
      irc_affine.store %1, %a[0] : memref<1xf32>
      %4 = irc_affine.load %a[0] : memref<1xf32>
      return %0, %1, %2, %3, %4 : f32, f32, f32, f32, f32
    }""")
    irc.run_pipeline(module, "cse", check_each=True)
    assert "return %0, %1, %2, %2, %3 :" in irc.to_text(module)


def test_the_universe_names_every_dialect_and_pass():
    assert {name: get() for name, get in UNIVERSE.all_passes.items()} == PASSES
    assert [get() for get in UNIVERSE.all_dialects.values()] == list(OWN_DIALECTS)


def test_the_universe_loads_nothing_until_it_is_asked():
    code = "import sys, xdsl.universe as u; u.Universe.get_multiverse(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    own = {name.removeprefix("irc.") for name in loaded if name.startswith("irc.")}
    assert own == {"api", "api.universe", "passes", "passes.registry"}


def test_the_outside_compiler_tiles_around_its_own_op():
    example = ROOT / "examples/outside_compiler.py"
    output = subprocess.check_output([sys.executable, example], text=True)
    assert output.count("irc_affine.for") == 4 and '"image.clip"' in output
    assert output.endswith("the result matches NumPy's\n")


def test_the_generated_references_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text() == text, f"run `make docs` to update {path.name}"
