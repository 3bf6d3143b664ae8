"""A small compiler for images, written with xDSL, that borrows irc's tiling and back end.

It lowers its `image.blur` to xDSL's own affine loops, and has irc tile them. Its `image.clip` goes
through irc's passes untouched, and is lowered afterwards.

    python examples/outside_compiler.py
    irc-opt --load examples/outside_compiler.py IN --pass-pipeline=image-to-loops,irc-import
"""

import numpy as np
from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import affine, arith, func
from xdsl.dialects.builtin import AffineMapAttr, FloatAttr, IndexType, MemRefType, ModuleOp, f32
from xdsl.ir import Block, Dialect, Operation, Region, SSAValue
from xdsl.ir.affine import AffineMap
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.passes import ModulePass, PassPipeline
from xdsl.rewriter import Rewriter
from xdsl.traits import Pure

import irc
from irc.passes.loops import TilePass
from irc.passes.lowering import ImportPass


@irdl_op_definition
class BlurOp(IRDLOperation):
    """Each pixel of `target` is the clipped mean of three neighbours in a row of `source`."""

    name = "image.blur"
    source = operand_def(MemRefType)
    target = operand_def(MemRefType)


@irdl_op_definition
class ClipOp(IRDLOperation):
    """A brightness, limited to 1. `Pure` tells irc that the op may move with its loops."""

    name = "image.clip"
    value = operand_def(f32)
    result = result_def(f32)
    traits = traits_def(Pure())


Image = Dialect("image", [BlurOp, ClipOp])


class ImageToLoops(ModulePass):
    """Turns each blur into affine loops."""

    name = "image-to-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for blur in [each for each in op.walk() if isinstance(each, BlurOp)]:
            Rewriter.replace_op(blur, _loops_of(blur.source, blur.target))


class ClipToArith(ModulePass):
    """Turns each clip into a minimum."""

    name = "image-clip-to-arith"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for clip in [each for each in op.walk() if isinstance(each, ClipOp)]:
            one = _constant(1)
            Rewriter.replace_op(clip, [one, arith.MinimumfOp(clip.value, one)])


def _loops_of(source: SSAValue, target: SSAValue) -> Operation:
    assert isinstance(target.type, MemRefType)
    height, width = target.type.get_shape()
    row, pixel = Block(arg_types=[IndexType()]), Block(arg_types=[IndexType()])
    at = [*row.args, *pixel.args]
    with ImplicitBuilder(pixel):
        left, middle, right = [affine.LoadOp(source, at, _shifted(n)) for n in range(3)]
        total = arith.AddfOp(arith.AddfOp(left, middle), right)
        clip = ClipOp(operands=[arith.DivfOp(total, _constant(3))], result_types=[f32])
        affine.StoreOp(clip.result, target, at, _shifted(0))
        affine.YieldOp.get()
    row.add_ops([_loop(width, pixel), affine.YieldOp.get()])
    return _loop(height, row)


def _loop(count: int, body: Block) -> Operation:
    return affine.ForOp.from_region([], [], [], [], 0, count, Region(body))


def _shifted(columns: int) -> AffineMapAttr:
    return AffineMapAttr(AffineMap.from_callable(lambda y, x: (y, x + columns)))


def _constant(value: float) -> Operation:
    return arith.ConstantOp(FloatAttr(value, f32))


def main() -> None:
    types = [MemRefType(f32, [30, 52]), MemRefType(f32, [30, 50])]
    function = func.FuncOp("main", (types, []))
    function.body.block.add_ops([BlurOp(operands=function.args), func.ReturnOp()])
    module, context = ModuleOp([function]), Context()

    PassPipeline((ImageToLoops(), ImportPass(), TilePass(sizes=(8, 16)))).apply(context, module)
    print(irc.to_text(module))
    ClipToArith().apply(context, module)

    source = np.random.default_rng(0).uniform(0, 2, (30, 52)).astype(np.float32)
    target = np.zeros((30, 50), np.float32)
    irc.compile(module)(source, target)
    mean = (source[:, :-2] + source[:, 1:-1] + source[:, 2:]) / 3
    np.testing.assert_allclose(target, np.minimum(mean, 1), rtol=1e-6)
    print("the result matches NumPy's")


if __name__ == "__main__":
    main()
