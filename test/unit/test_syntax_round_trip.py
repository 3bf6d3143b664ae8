"""A trip through the parser and the printer changes nothing, as upstream's mlir-opt judges it."""

import subprocess
from pathlib import Path

import pytest

from irc.analysis.verify import verify
from irc.dialects.upstream.linalg import STRUCTURED, structure_of
from irc.dialects.upstream.named import ELEMENTWISE, NAMED, WINDOWS
from irc.index import Index
from irc.syntax.parser import parse
from irc.syntax.printer import to_text

CORPUS = Path(__file__).parents[1] / "lit" / "syntax"
UPSTREAM = ["builtin", "scalars", "shaped", "linalg", "loops", "locations"]
GENERIC, DEBUG = "--mlir-print-op-generic", "--mlir-print-debuginfo"


@pytest.fixture(scope="module")
def upstream(mlir_opt):
    def run(text, *flags):
        command = [mlir_opt, "--allow-unregistered-dialect", *flags]
        done = subprocess.run(command, input=text, encoding="utf-8", capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def corpus(name):
    return (CORPUS / f"{name}.mlir").read_text(encoding="utf-8")


def verified(text):
    module = parse(text)
    verify(module)
    return module


@pytest.mark.parametrize("name", UPSTREAM)
@pytest.mark.parametrize("flags", [None, (), (GENERIC,)], ids=["written", "custom", "generic"])
def test_upstream_prints_the_same_before_and_after(upstream, name, flags):
    text = corpus(name) if flags is None else upstream(corpus(name), *flags)
    module, expected = verified(text), upstream(text, GENERIC)
    assert upstream(to_text(module), GENERIC) == expected
    assert upstream(to_text(module, generic=True), GENERIC) == expected


@pytest.mark.parametrize("name", UPSTREAM)
def test_locations_survive(upstream, name):
    text = corpus(name) if name == "locations" else upstream(corpus(name), DEBUG)
    assert upstream(to_text(verified(text), locations=True), DEBUG) == upstream(text, DEBUG)


@pytest.mark.parametrize("name", [*UPSTREAM, "own"])
@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("locations", [False, True])
def test_printing_is_a_fixed_point(name, generic, locations):
    text = to_text(verified(corpus(name)), generic=generic, locations=locations)
    assert to_text(verified(text), generic=generic, locations=locations) == text


def test_custom_syntax_holds_all_of_our_own_ops():
    module = verified(corpus("own"))
    assert '"irc_' not in to_text(module)
    assert to_text(parse(to_text(module)), generic=True) == to_text(module, generic=True)


def function(name, head, types):
    *inputs, output = types
    arguments = ", ".join(f"%{n}: {type}" for n, type in enumerate(types))
    values = ", ".join(f"%{n}" for n in range(len(inputs)))
    return f"""func.func @{name}({arguments}) -> {output} {{
      %r = {head} ins({values} : {", ".join(inputs)}) outs(%{len(inputs)} : {output}) -> {output}
      return %r : {output}
    }}\n"""


def named_op(name, narrow, wide):
    """An instance whose axes all differ in extent, so that no two can be mistaken."""
    row, head = NAMED[name], name
    if not row.subscripts:
        types = [f"tensor<2x3x{wide}>"] * (row.inputs + 1)
        first = {"linalg.select": "tensor<2x3xi1>", "linalg.fill": wide}
        types[0] = f"tensor<2x3x{narrow}>" if name == "linalg.copy" else first.get(name, types[0])
        return function(name, head, types)
    letters = sorted({*row.subscripts.lower()} - {" ", "-"})
    sizes = {letter: 2 + position for position, letter in enumerate(letters)}
    spatial = [letter.lower() for letter in row.subscripts if letter.isupper()]
    strides, dilations = ([1] * 3, [1] * 3) if not row.properties else ([2, 3, 4], [5, 6, 7])
    for axis, stride, dilation in zip(spatial, strides, dilations, strict=False):
        sizes[axis.upper()] = sizes[axis] * stride + sizes[WINDOWS[axis]] * dilation
    if "strides" in row.properties:
        count = len(spatial)
        head += f""" {{strides = dense<{strides[:count]}> : tensor<{count}xi64>,
          dilations = dense<{dilations[:count]}> : tensor<{count}xi64>}}"""
    *inputs, output = (
        "".join(f"{sizes[letter]}x" for letter in word.strip("-"))
        for word in row.subscripts.split()
    )
    types = [f"tensor<{shape}{narrow}>" if shape else "i32" for shape in inputs]
    return function(name, head, [*types, f"tensor<{output}{wide}>"])


def named_ops(narrow, wide):
    is_float = wide.startswith("f")
    takes_integers = ("add", "sub", "mul", "div", "max", "min", "select")

    def fits(kind):
        if kind.endswith("unsigned"):
            return not is_float
        return is_float or kind.removesuffix("_signed") in takes_integers

    text = "".join(
        named_op(name, narrow, wide)
        for name, row in NAMED.items()
        if ("unsigned" not in name or not is_float)
        and (row.subscripts or name[7:] in ("fill", "copy") or fits(name[7:]))
    )
    for kind in filter(fits, ELEMENTWISE):
        types = [f"tensor<2x{wide}>"] * (ELEMENTWISE[kind].inputs + 1)
        types[0] = "tensor<2xi1>" if kind == "select" else types[0]
        text += function(kind, f"linalg.elementwise kind=#linalg.elementwise_kind<{kind}>", types)
    return text


@pytest.mark.parametrize("types", [("f16", "f32"), ("i8", "i32"), ("i1", "f32"), ("f64", "i16")])
def test_named_ops_have_upstreams_bodies(upstream, types):
    text = named_ops(*types)
    assert upstream(to_text(verified(text), generic=True), GENERIC) == upstream(text, GENERIC)


def accesses(op):
    """The subscripts, with each axis named by its extent and kind, and the order of reduction."""
    structure = structure_of(op)
    keys = list(zip(structure.extents, structure.reducing, strict=True))
    names = {axis: Index.of(key) for axis, key in zip(structure.axes, keys, strict=True)}
    maps = [[index.substitute(names) for index in indices] for indices in structure.maps]
    return maps, [key for key in keys if key[1]]


MOVES = """!A = memref<2x3x4xf32>
!B = memref<3x4x2xf32>
func.func @moves(%a: !A, %b: !B, %c: memref<3xf32>) {
  linalg.transpose ins(%a : !A) outs(%b : !B) permutation = [1, 2, 0]
  linalg.broadcast ins(%c : memref<3xf32>) outs(%a : !A) dimensions = [0, 2]
  linalg.reduce { arith.addf } ins(%b : !B) outs(%c : memref<3xf32>) dimensions = [1, 2]
  linalg.map { math.exp } ins(%a : !A) outs(%a : !A)
  return
}
"""


@pytest.mark.parametrize("types", [("f32", "f32"), ("i32", "i32")])
def test_named_ops_have_upstreams_subscripts(upstream, types):
    text = MOVES + named_ops(*types)
    generalized = upstream(text, "--linalg-generalize-named-ops")
    ours, theirs = (
        [op for op in parse(t).walk() if op.name in STRUCTURED] for t in (text, generalized)
    )
    for named, generic in zip(ours, theirs, strict=True):
        assert accesses(named) == accesses(generic), named.name
