"""What the planning of a whole network does to its layers leaves their results as they were."""

import numpy as np
import pytest
from layered_programs import after
from onnx_models import assert_agrees, floats, model

import irc
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.functions import entry_of

NORMALIZED = """(float[2, 5, 6, 7] x) => (y) {
  c = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w, b)
  n = BatchNormalization(c, gain, shift, mean, variance)
  y = Relu(n)
}"""
ROWS = {
    "softmax": "y = Softmax(x)",
    "log softmax": "y = LogSoftmax(x)",
    "layer norm": "y = LayerNormalization(x, gain, shift)",
}


def normalized(gain):
    b, shift, mean, variance = floats(4, 3)
    weights = {"w": floats(3, 5, 3, 3), "b": b, "shift": shift, "mean": mean}
    return model(NORMALIZED, gain=np.float32(gain), variance=abs(variance), **weights)


@pytest.mark.parametrize(
    ("gain", "numerics", "folds"),
    [([2, -0.5, 0], "fast", True), ([2, -0.5, 0], "strict", False), ([1, 1e30, 1], "fast", False)],
)
def test_batch_norm_goes_into_the_weights_where_that_is_safe(gain, numerics, folds):
    kernel = irc.compile(normalized(gain), numerics=numerics)
    assert ("fold_scales" in str(kernel.schedule)) == folds
    x = floats(2, 5, 6, 7)
    assert_agrees(normalized(gain), x, kernel=kernel)
    x[0, 0, 1, 1], x[1, 2, 4, 4] = np.inf, np.nan
    with np.errstate(all="ignore"):
        assert_agrees(normalized(gain), x, kernel=kernel)


def test_weights_that_two_layers_share_are_scaled_for_each():
    text = """(float[4, 6] x) => (y, z) {
      p = MatMul(x, w)  y = Mul(p, s)
      q = MatMul(y, w)  z = Div(q, s)
    }"""
    proto = model(text, w=floats(6, 6), s=floats(6))
    kernel = irc.compile(proto)
    assert str(kernel.schedule).count("fold_scales") == 2
    assert_agrees(proto, floats(4, 6), kernel=kernel)


@pytest.mark.parametrize("name", ROWS)
def test_the_stages_of_a_row_are_one_kernel(name, tool, tmp_path):
    """Neither the rows nor their length divide, and no temporary holds more than a few rows."""
    gain, shift = floats(2, 203)
    proto = model(f"(float[3, 101, 203] x) => (y) {{ {ROWS[name]} }}", gain=gain, shift=shift)
    (path := tmp_path / "rows.onnx").write_bytes(proto.SerializeToString())
    _, text, _ = tool(f"irc-opt {path}")
    module = after(text, "irc-cpu{threads=2}")
    (stage,) = (op for op in entry_of(module).body.block.ops if isinstance(op, StageOp))
    assert any(isinstance(op, ForOp) and op.kind is LoopKind.PARALLEL for op in stage.walk())
    assert "func.call" not in irc.to_text(module)

    kernel, x = irc.compile(module, threads=2), floats(3, 101, 203)
    assert kernel.report["workspace_bytes"] < x.nbytes / 4
    assert_agrees(proto, x, kernel=kernel)


def test_an_epilogue_reads_its_other_operands_across_a_reshape():
    text = """(float[6, 5] x, float[2, 3, 9] r, float[3, 1] s) => (y) {
      p = MatMul(x, w)  t = Reshape(p, shape)  u = Add(t, r)  v = Mul(u, s)  y = Add(v, b)
    }"""
    proto = model(text, w=floats(5, 9), shape=np.int64([2, 3, 9]), b=floats(9))
    kernel = irc.compile(proto)
    assert any(step.primitive == "fuse" for step in kernel.schedule)
    assert_agrees(proto, floats(6, 5), floats(2, 3, 9), floats(3, 1), kernel=kernel)


@pytest.mark.parametrize("target", ["reference", "cpu"])
def test_any_tensors_can_be_interleaved(target):
    text = """func.func @main(%a: tensor<3x5xi32>, %b: tensor<3x5xi32>) -> tensor<6x10xi32> {
      %y = irc_layout.interleave %a, %b, %b, %b by [2, 2] : tensor<3x5xi32> to tensor<6x10xi32>
      return %y : tensor<6x10xi32>
    }"""
    a, b = np.arange(30, dtype=np.int32).reshape(2, 3, 5)
    expected = b.repeat(2, 0).repeat(2, 1)
    expected[::2, ::2] = a
    np.testing.assert_array_equal(irc.compile(text, target)(a, b), expected)


@pytest.mark.parametrize(("element", "dtype"), [("f32", np.float32), ("i8", np.int8)])
def test_a_row_outside_a_tensor_reads_as_its_fallback_in_every_lane(element, dtype):
    x, y, fill = f"tensor<3x21x{element}>", f"tensor<7x21x{element}>", dtype(-7)
    text = f"""func.func @main(%x: {x}) -> {y} {{
      %y = irc_tensor.compute "pad" [%h: 7, %c: 21] -> {y} {{
        %0 = irc_tensor.read %x[%h - 2, %c] else {fill} : {x}
        irc_tensor.yield %0 : {element}
      }}
      return %y : {y}
    }}"""
    rows = np.arange(63, dtype=dtype).reshape(3, 21)
    expected = np.pad(rows, [(2, 2), (0, 0)], constant_values=fill)
    np.testing.assert_array_equal(irc.compile(text)(rows), expected)
