"""Modules that are built with xDSL's own classes mean what irc's parser makes of the same text."""

import numpy as np
import pytest
from programs import PROGRAMS
from xdsl.context import Context
from xdsl.dialects import affine, arith, func, get_all_dialects, memref, scf
from xdsl.dialects.builtin import IndexType, MemRefType, ModuleOp, f32
from xdsl.ir import Block, Region
from xdsl.parser import Parser
from xdsl.utils.exceptions import DiagnosticException, ParseError

import irc
from irc.frontends.xdsl import adopt
from irc.passes.lowering import ImportPass


def read_by_xdsl(text, allow_unregistered=False):
    context = Context(allow_unregistered=allow_unregistered)
    for name, factory in get_all_dialects().items():
        context.register_dialect(name, factory)
    module = Parser(context, text).parse_module()
    module.verify()
    return module


def classes_in(module):
    return [type(op) for op in module.walk()]


def test_every_program_that_xdsl_reads_keeps_its_meaning():
    names = set()
    for program in PROGRAMS.values():
        if "dense<0x" in program.text:  # xDSL's parser takes a float's bits for its value.
            continue
        try:
            module = read_by_xdsl(irc.to_text(irc.parse(program.text), generic=True))
        except (ParseError, DiagnosticException, NotImplementedError):
            continue
        before = classes_in(module)
        program.check(irc.compile(module, "reference"))
        program.check(irc.compile(irc.to_text(module), "reference"))
        assert classes_in(module) == before
        names |= {op.name for op in module.walk()}
    assert names >= {"affine.for", "linalg.generic", "linalg.matmul", "scf.for", "tensor.pad"}


def test_a_named_op_in_xdsls_custom_syntax_runs():
    module = read_by_xdsl("""
    func.func @main(%a: tensor<2x3xi32>, %b: tensor<3x2xi32>, %c: tensor<2x2xi32>)
        -> tensor<2x2xi32> {
      %0 = linalg.matmul ins(%a, %b : tensor<2x3xi32>, tensor<3x2xi32>)
          outs(%c : tensor<2x2xi32>) -> tensor<2x2xi32>
      return %0 : tensor<2x2xi32>
    }""")
    a, c = np.arange(6, dtype=np.int32).reshape(2, 3), np.ones((2, 2), np.int32)
    np.testing.assert_array_equal(irc.compile(module, "reference")(a, a.T, c), a @ a.T + 1)


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [("d0 <= 1", [1, 1, 0, 0]), ("3 - d0 >= 2", [1, 1, 0, 0]), ("d0 == 2", [0, 0, 1, 0])],
)
def test_every_kind_of_constraint_is_kept(constraint, expected):
    module = read_by_xdsl(f"""
    func.func @main(%a: memref<4xf32>) {{
      %one = arith.constant 1.0 : f32
      affine.for %i = 0 to 4 {{
        "affine.if"(%i) <{{condition = affine_set<(d0) : ({constraint})>}}> ({{
          affine.store %one, %a[%i] : memref<4xf32>
          "affine.yield"() : () -> ()
        }}, {{}}) : (index) -> ()
      }}
      return
    }}""")
    for source in (module, irc.to_text(module)):
        array = np.zeros(4, np.float32)
        irc.compile(source, "reference")(array)
        assert array.tolist() == expected


def test_foreign_ops_and_what_they_hold_are_left_alone():
    module = read_by_xdsl(
        """
    func.func @main(%a: memref<4xf32>, %i: index, %go: i1) {
      "their.region"() ({
        %0 = memref.load %a[%i] : memref<4xf32>
        "their.end"(%0) : (f32) -> ()
      }) : () -> ()
      scf.while () : () -> () {
        scf.condition(%go)
      } do {
        scf.yield
      }
      affine.for %j = 0 to 4 {
        "their.probe"(%j) : (index) -> ()
      }
      return
    }""",
        allow_unregistered=True,
    )
    kinds = (memref.LoadOp, scf.WhileOp, scf.YieldOp)
    kept = [op for op in module.walk() if isinstance(op, kinds) or "unregistered" in op.name]
    ImportPass().apply(Context(), module)
    module.verify()
    assert len(kept) == 6 and set(kept) <= set(module.walk())
    text = irc.to_text(module)
    assert "irc_affine.for %j" in text and "memref.load %a[%i]" in text
    assert irc.to_text(irc.parse(text), generic=True) == irc.to_text(module, generic=True)


def built(subscripts):
    function = func.FuncOp("main", ([MemRefType(f32, [4])], []))
    body = Block(arg_types=[IndexType()])
    load = affine.LoadOp(function.args[0], body.args * subscripts)
    twice = arith.AddfOp(load, load)
    store = affine.StoreOp(twice.result, function.args[0], body.args)
    body.add_ops([load, twice, store, affine.YieldOp.get()])
    loop = affine.ForOp.from_region([], [], [], [], 0, 4, Region(body))
    function.body.block.add_ops([loop, func.ReturnOp()])
    return ModuleOp([function]), loop


def test_a_module_needs_no_locations():
    module, _ = built(subscripts=1)
    irc.run_pipeline(module, "irc-cpu", check_each=True)
    array = np.float32([1, 2, 3, 4])
    irc.compile(module)(array)
    assert array.tolist() == [2, 4, 6, 8]


def test_a_malformed_op_is_an_error():
    with pytest.raises(irc.Error, match=r"'affine\.load': expected 1 operand "):
        adopt(built(subscripts=2)[0])


def test_printing_an_inner_op_changes_nothing():
    module, loop = built(subscripts=1)
    (buffer,) = loop.parent.args
    before = classes_in(module), len(list(buffer.uses))
    assert irc.to_text(loop).startswith("affine.for")
    assert (classes_in(module), len(list(buffer.uses))) == before


NEST = """
func.func @main(%a: memref<8x8xf32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i, %j] : memref<8x8xf32>
      %y = OP : (f32) -> f32
      affine.store %y, %a[%i, %j] : memref<8x8xf32>
    }
  }
  return
}
"""


@pytest.mark.parametrize(
    "name", ["tile{sizes=4,4}", "interchange{order=1,0}", "parallelize", "vectorize"]
)
def test_an_op_of_unknown_effects_keeps_its_order(name):
    module = read_by_xdsl(NEST.replace("OP", '"their.log"(%x)'), allow_unregistered=True)
    irc.run_pipeline(module, "irc-import")
    before = irc.to_text(module)
    irc.run_pipeline(module, f"irc-{name}")
    assert irc.to_text(module) == before


def test_exported_ops_return_to_xdsls_classes_through_the_generic_form():
    module = read_by_xdsl(NEST.replace("OP", '"math.exp"(%x)'))
    irc.run_pipeline(module, "irc-import,irc-tile{sizes=4,4},irc-export", check_each=True)
    assert classes_in(read_by_xdsl(irc.to_text(module, generic=True))).count(affine.ForOp) == 4
