"""A name of a function, a stage, an ONNX value or a file stays a name in all that irc writes."""

import ast
import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from onnx_models import floats, model

import irc
from irc.api.arguments import random_arguments
from irc.api.comparison import compare

NAMES = {
    "comments": '*/ "a" \'b\' """ /* ??/\n#error \r\x0b\x0c\x1b[2J\0 \\',
    "markup": "</text></script><!-- ]]> &amp; =1+1, {0} %s %n $x `y` #z",
    "unicode": "é\u202e\u2028\x85\ufeff\uffff\U0001f600 ٣",
    "an encoding": "coding: utf-16",
    "long": "n" * 5000,
}
LAYER = """func.func @NAME(%a: tensor<5x16xIN> {irc.label = NAME}, %b: tensor<16x16xIN>)
    -> (tensor<5x16xSUM> {irc.label = NAME}) {
  %zero = arith.constant ZERO : SUM
  %c = irc_tensor.compute NAME [%for: 5, %None: 16] -> tensor<5x16xSUM> {
    %sum = irc_tensor.reduce [%__func__: 16] addK(%zero) -> SUM {
      %x = irc_tensor.read %a[%for, %__func__] : tensor<5x16xIN>
      %y = irc_tensor.read %b[%__func__, %None] : tensor<16x16xIN>
      %int = arith.WIDEN %x : IN to SUM
      %class = arith.WIDEN %y : IN to SUM
      %product = arith.mulK %int, %class : SUM
      irc_tensor.yield %product : SUM
    }
    irc_tensor.yield %sum : SUM
  }
  return %c : tensor<5x16xSUM>
}"""
FLOATS = {"IN": "f16", "SUM": "f32", "ZERO": "0.0", "K": "f", "WIDEN": "extf"}
BYTES = {"IN": "i8", "SUM": "i32", "ZERO": "0", "K": "i", "WIDEN": "extsi"}
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Werror"]
TARGETS = ["cpu", "cuda-sim", "vta-sim", "nki-sim"]

every_name = pytest.mark.parametrize("name", [" ".join(NAMES.values()), "007"], ids=["all", "007"])


def layer(name, words=FLOATS):
    text, escaped = LAYER, "".join(f"\\{byte:02X}" for byte in name.encode())
    for word, meaning in (words | {"NAME": f'"{escaped}"'}).items():
        text = text.replace(word, meaning)
    return text


@pytest.fixture
def command(monkeypatch, tmp_path):
    """Runs a command in an empty folder. Unlike `tool`, it takes words with spaces."""
    monkeypatch.chdir(tmp_path)

    def run(name, *words):
        monkeypatch.setattr(sys, "argv", [f"irc-{name}", *words])
        assert import_module(f"irc.tools.{name}").main() == 0

    return run


@every_name
@pytest.mark.parametrize("target", TARGETS)
def test_the_kernel_is_right_and_its_schedule_reads_back(name, target, request):
    if target == "cuda-sim":
        request.getfixturevalue("host_compiler")
    text = layer(name, BYTES if target == "vta-sim" else FLOATS)
    kernel = irc.compile(text, target)
    a, b = random_arguments(kernel.signature.arguments, 0)
    compare("out0", got := kernel(a, b), a.astype(got.dtype) @ b.astype(got.dtype))
    assert json.loads(json.dumps(kernel.report))["entry"] == name
    assert irc.Schedule.parse(str(kernel.schedule)) == kernel.schedule
    assert any(step.stage == name for step in kernel.schedule)


def test_a_function_may_have_an_empty_name_but_a_stage_may_not():
    """Steps find their stage by its name."""
    text = layer("").replace('compute ""', 'compute "product"')
    assert irc.compile(text, "reference").report["entry"] == ""
    with pytest.raises(irc.Error, match=r":4:8: error: .* a stage needs a name"):
        irc.compile(layer(""))


@every_name
def test_ir_reads_back_here_and_upstream(name, mlir_opt):
    module = irc.parse(layer(name), name)
    irc.run_pipeline(module, "irc-cpu")
    text = irc.to_text(module, locations=True)
    assert irc.to_text(irc.parse(text), locations=True) == text
    irc.run_pipeline(module, "irc-export")
    subprocess.run([mlir_opt], input=irc.to_text(module, locations=True).encode(), check=True)


@every_name
def test_python_reads_the_file_as_it_was_written(name, command):
    Path("in.mlir").write_text(layer(name))
    command("translate", "in.mlir", "--to-nki", "-o", "k.py")
    data = Path("k.py").read_bytes()
    assert ast.dump(tree := ast.parse(data)) == ast.dump(ast.parse(data.decode("ascii")))
    assert [type(node) for node in tree.body] == [ast.Import] * 3 + [ast.FunctionDef]


@every_name
def test_c_and_assembly_build(name, command, outside_tool):
    Path("in.mlir").write_text(layer(name, BYTES))
    command("translate", "in.mlir", "--to-vta", "-o", "vta.c")
    command("translate", "in.mlir", "--to-asm", "-o", "cpu.s")
    command("translate", "in.mlir", "--to-library", "-o", "f.o")
    gcc = outside_tool("gcc")
    subprocess.run([gcc, *STRICT, "-fsyntax-only", "vta.c", "f.h"], check=True)
    assert Path("cpu.s").read_bytes().isascii()
    assert irc.load(Path("f.o")).signature.arguments[0].label == name


@every_name
@pytest.mark.parametrize(("target", "words"), [("vta-sim", BYTES), ("nki-sim", FLOATS)])
def test_a_trace_and_its_picture(name, target, words, command):
    Path("in.mlir").write_text(layer(name, words))
    command("run", "in.mlir", "--target", target, "--trace", "t.json")
    assert json.loads(Path("t.json").read_text())["traceEvents"][0]["args"]["name"] == name
    tags = {node.tag.partition("}")[2] for node in ElementTree.parse("t.svg").iter()}
    assert tags == {"svg", "rect", "text"}


@pytest.mark.parametrize("target", TARGETS)
def test_the_names_in_a_model(target, request):
    if target == "cuda-sim":
        request.getfixturevalue("host_compiler")
    names = [*NAMES.values()]
    nodes = " ".join(f"x{n + 1} = Softmax(x{n})" for n in range(len(names) - 1))
    plain, named = (
        model(f"(float[3, 8] x0) => (float[3, 8] x{len(names) - 1}) {{ {nodes} }}") for _ in "ab"
    )
    named.graph.input[0].name, named.graph.output[0].name = names[0], names[-1]
    for node, given, made in zip(named.graph.node, names, names[1:], strict=False):
        node.name, node.input[0], node.output[0] = given, given, made
    x = floats(3, 8)
    compare("out0", irc.compile(named, target)(x), irc.compile(plain, "reference")(x))


GATHER = """func.func @main(%x: tensor<4xi8>, %at: index) -> tensor<3xi8> {
  %0 = tensor.extract %x[%at] : tensor<4xi8>
  %1 = tensor.splat %0 : tensor<3xi8>
  return %1 : tensor<3xi8>
}"""


def test_a_files_name_in_the_messages_of_checks(command, outside_tool):
    """It need not be UTF-8."""
    gcc, *_ = map(outside_tool, ["gcc", "g++", "cc"])
    name = os.fsdecode(b'\xff\xc3\xa9 "a" ??=\n#error %n\\.mlir')
    Path(name).write_text(GATHER)
    command("translate", name, "--to-vta", "-o", "vta.c")
    command("translate", name, "--to-cuda", "-o", "gpu.cu")
    command("translate", name, "--to-library", "--hat", "-o", "f.so")
    command("opt", name, "--mlir-print-debuginfo", "-o", "again.mlir")
    subprocess.run([gcc, *STRICT, "-fsyntax-only", "vta.c", "f.h"], check=True)
    kernels = [irc.compile(Path(name), "cuda-sim"), irc.compile(Path("again.mlir"))]
    for kernel in [*kernels, irc.load(Path("f.so"))]:
        with pytest.raises(irc.Error, match="outside") as failure:
            kernel(np.zeros(4, np.int8), 4)
        assert str(failure.value).startswith(f"{name}:2:")
