"""Whole models, and the corners of operators that ONNX's node tests leave out."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_models import assert_agrees, floats, model

import irc
from irc.api.modules import module_of

ENCODER = """(int64[batch, length] ids, int64[batch, length] mask) => (float[batch, length, 16] y)
<int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[2] heads = {2, 8},
 int64[2] middle = {1, 2}, int64[1] rest = {-1}, float lowest = {-10000.0}, float unit = {1.0}> {
  shape = Shape(ids)
  length = Gather(shape, one)
  places = Range(zero, length, one)
  words = Gather(vocabulary, ids)
  positions = Gather(table, places)
  embedded = Add(words, positions)
  x = LayerNormalization(embedded, gain, bias)
  packed = MatMul(x, qkv)
  q, k, v = Split<axis = -1, num_outputs = 3>(packed)
  by_head = Concat<axis = 0>(shape, heads)
  q4 = Reshape(q, by_head)
  k4 = Reshape(k, by_head)
  v4 = Reshape(v, by_head)
  qt = Transpose<perm = [0, 2, 1, 3]>(q4)
  kt = Transpose<perm = [0, 2, 3, 1]>(k4)
  vt = Transpose<perm = [0, 2, 1, 3]>(v4)
  scores = MatMul(qt, kt)
  mask4 = Unsqueeze(mask, middle)
  seen = Cast<to = 9>(mask4)
  masked = Where(seen, scores, lowest)
  shares = Softmax(masked)
  mixed = MatMul(shares, vt)
  back = Transpose<perm = [0, 2, 1, 3]>(mixed)
  by_token = Concat<axis = 0>(shape, rest)
  joined = Reshape(back, by_token)
  y = Gelu(joined)
}"""


def test_an_encoder_runs_at_each_shape():
    weights = {"vocabulary": floats(50, 16), "table": floats(20, 16), "qkv": floats(16, 48) / 4}
    proto = model(ENCODER, **weights, gain=floats(16), bias=floats(17)[1:])
    kernel = irc.compile(proto)
    for batch, length in [(1, 7), (2, 18)]:
        ids = np.random.default_rng(0).integers(-50, 50, (batch, length))
        assert_agrees(proto, ids, (ids % 3 > 0).astype(np.int64), kernel=kernel)


def test_a_residual_network():
    text = """(float[1, 3, 14, 14] x) => (float[1, 5] y) <float low = {0.0}, float high = {6.0}> {
      a = Conv<pads = [1, 1, 1, 1]>(x, stem, b16)
      b = BatchNormalization(a, b16, b16, b16, variance)
      c = Relu(b)
      d = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(c)
      e = Conv<group = 16, auto_pad = "SAME_UPPER">(d, depthwise)
      f = Clip(e, low, high)
      g = Conv<group = 4>(f, grouped, b16)
      h = Add(g, d)
      i = GlobalAveragePool(h)
      j = Flatten(i)
      y = Gemm<transB = 1>(j, dense, b5)
    }"""
    shapes = {"stem": (16, 3, 3, 3), "depthwise": (16, 1, 3, 3), "grouped": (16, 4, 1, 1)}
    shapes |= {"b16": (16,), "b5": (5,), "dense": (5, 16)}
    weights = {name: floats(*shape) / 2 for name, shape in shapes.items()}
    assert_agrees(model(text, **weights, variance=floats(16) ** 2 + 1), floats(1, 3, 14, 14))


@pytest.mark.parametrize(
    ("call", "shape", "weights"),
    [
        ("Conv<group = 3, strides = [2], dilations = [2]>(x, w)", (2, 3, 11), floats(6, 1, 3)),
        ('Conv<auto_pad = "SAME_LOWER">(x, w)', (1, 2, 4, 5, 6), floats(3, 2, 2, 3, 2)),
        ("ConvTranspose<strides = [4], pads = [3, 2]>(x, w)", (1, 3, 6), floats(3, 2, 8)),
        (
            "ConvTranspose<strides = [2, 2], pads = [1, 0, 0, 1], output_padding = [1, 1]>(x, w)",
            (2, 3, 4, 5),
            floats(3, 2, 4, 3),
        ),
        ("Gather<axis = 1>(x, w)", (2, 5, 3), [[-1, 2], [0, -5]]),
        ("Gather(x, w)", (6, 2), [4, 2, 0]),
        ("Concat<axis = 1>(x, w, x)", (2, 3), floats(2, 0)),
        ("MatMul(x, w)", (3, 0), floats(0, 2)),
        ("ReduceSum(x, w)", (3, 0, 2), [1]),
    ],
)
def test_an_operator(call, shape, weights):
    text = f"(float{list(shape)} x) => (y) {{ y = {call} }}"
    assert_agrees(model(text, w=weights), floats(*shape))


def run(call, x, opset=21, target="cpu", **weights):
    type = TensorProto.DataType.Name(helper.np_dtype_to_tensor_dtype(x.dtype)).lower()
    text = f"({type}{list(x.shape)} x) => (y) {{ y = {call} }}"
    return irc.compile(model(text, opset, **weights), target)(x)


def test_an_old_softmax_spans_the_trailing_axes():
    powers = np.exp(x := floats(2, 3, 4))
    np.testing.assert_allclose(
        run("Softmax(x)", x, 11), powers / powers.sum((1, 2), None, None, 1), 1e-5
    )


def test_old_opsets_have_axes_as_attributes():
    x = floats(2, 1, 3)
    assert run("Squeeze<axes = [-2]>(x)", x, 11, "reference").shape == (2, 3)
    assert run("Unsqueeze<axes = [-1, 0]>(x)", x, 11, "reference").shape == (1, 2, 1, 3, 1)
    np.testing.assert_array_equal(run("ReduceMax<axes = [0]>(x)", x, 13), x.max(0, keepdims=True))


def test_negative_pads_crop():
    x = np.arange(4)
    assert run("Pad(x, p)", x, p=[-1, 2]).tolist() == [1, 2, 3, 0, 0]
    assert run('Pad<mode = "wrap">(x, p)', x, p=[-1, 2]).tolist() == [1, 2, 3, 1, 2]


@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
def test_pads_longer_than_their_axis(mode):
    got = run(f'Pad<mode = "{mode}">(x, p)', floats(3, 4), p=[7, 1, 2, 9])
    np.testing.assert_array_equal(got, np.pad(floats(3, 4), [(7, 2), (1, 9)], mode))


def test_a_backward_slice_is_clamped_as_onnx_says():
    assert run("Slice(x, s, e, , d)", np.arange(4), s=[-9], e=[-9], d=[-1]).tolist() == [0]
    assert run("Slice(x, s, e, , d)", np.arange(4), s=[9], e=[-(2**63)], d=[-2]).tolist() == [3, 1]


def test_integer_powers_are_exact():
    got = run("Pow(x, e)", np.array([3, -1, 2, 7]), e=[39, -3, -1, 0])
    assert got.tolist() == [3**39, -1, 0, 1]


def test_nan_passes_through():
    x = np.float32([1, np.nan, -1, np.nan])
    for call in ("Relu(x)", "Clip(x, lo, hi)", "HardSwish(x)", "Max(x, lo)", "Softplus(x)"):
        got = run(call, x, lo=np.float32(0), hi=np.float32(6))
        assert np.isnan(got).tolist() == [False, True, False, True], call
    assert run("ArgMin(x)", x).tolist() == [1]
    assert run("ArgMax<select_last_index = 1>(x)", x).tolist() == [3]


def test_a_half_mean_does_not_overflow():
    assert run("ReduceMean(x)", np.full(8, 60000, np.float16)).tolist() == [60000]


@pytest.mark.parametrize(
    "call",
    [
        "Mean(x, x)",
        "Sum(x, x, w)",
        "Sigmoid(x)",
        "Gelu(x)",
        "Mish(x)",
        "LeakyRelu<alpha = 1e-8>(x)",
        "Gemm<alpha = 1e-6>(x, w)",
        "Gemm<alpha = 1e-6, beta = 1e-8>(x, w, x)",
    ],
)
def test_a_formula_on_halves_is_rounded_once(call):
    x = np.float16([[60000, -60000], [-12, -3]])
    wide = run(call, x.astype(np.float32), target="reference", w=-x.astype(np.float32))
    np.testing.assert_allclose(run(call, x, w=-x), wide.astype(np.float16), 1e-3, strict=True)


def test_a_quotient_meets_its_threshold():
    text = "(float[3] x) => (y) { q = Div(x, c) y = GreaterOrEqual(q, one) }"
    kernel = irc.compile(model(text, c=np.float32(41), one=np.float32(1)))
    assert kernel(np.float32([40, 41, 42])).tolist() == [False, True, True]


def test_nodes_that_fail_at_import_are_listed_together():
    text = """(float[2] x, int64[1] s) => (y, z) {
      [first] a = Reshape(x, s)  y = Reshape(a, s)  [second] z = Softmax<axis = 3>(x)
    }"""
    with pytest.raises(irc.Error, match=r"(?s)'first'.*run-time data.*'second'.*no axis") as caught:
        irc.compile(model(text))
    assert len(caught.value.diagnostics) == 2


def test_an_index_out_of_range_is_an_error_of_the_call():
    text = "(int32[2] i) => (y) { [lookup] y = Gather(table, i) }"
    kernel = irc.compile(model(text, table=floats(5, 32)))
    for index in (5, -6, 2**31 - 1):
        with pytest.raises(irc.Error, match=r"'lookup': an index is out of range .* size 5"):
            kernel(np.int32([0, index]))
    np.testing.assert_array_equal(kernel(np.int32([-5, 4])), floats(5, 32)[[0, 4]])


def test_an_embedding_copies_rows_as_vectors():
    module = module_of(model("(int64[9] i) => (y) { y = Gather(table, i) }", table=floats(5, 64)))
    irc.run_pipeline(module, "irc-cpu")
    loads = [line for line in irc.to_text(module).splitlines() if "5x64xf32>, vector" in line]
    assert loads and all("irc_vector.load" in line and "lane" in line for line in loads)


def test_functions_are_inlined():
    text = """(float[4] x) => (y) { a = local.twice<slope = 0.5>(x)  y = local.twice(a) }
    <domain: "local", opset_import: ["": 21, "local": 1]> twice<slope: float = 0.25>(x) => (y) {
      a = local.once<rate: float = @slope>(x)  y = local.once<rate: float = @slope>(a)
    }
    <domain: "local", opset_import: ["": 21]> once<rate>(x) => (y) {
      y = LeakyRelu<alpha: float = @rate>(x)
    }"""
    assert irc.compile(model(text))(np.float32([-64, 1, 0, 2])).tolist() == [-1, 1, 0, 2]


def test_a_branch_on_a_shape_is_chosen_at_import():
    text = """(float[n] x) => (y) <int64 two = {2}> {
      size = Size(x)
      long = Greater(size, two)
      y = If<then_branch = a () => (t) { t = Neg(x) }, else_branch = b () => (x) {}>(long)
    }"""
    kernel = irc.compile(model(text), "reference")
    assert kernel(np.float32([1, 2])).tolist() == [1, 2]
    assert kernel(np.float32([1, 2, 3])).tolist() == [-1, -2, -3]


def test_nodes_in_any_order_and_outputs_of_any_origin():
    text = "(float[2] x, float[2] w) => (y, x, w, y) { y = Neg(a)  a = Add(x, w) }"
    results = irc.compile(model(text, w=np.float32([10, 20])))(np.float32([1, 2]))
    assert [each.tolist() for each in results] == [[-11, -22], [1, 2], [10, 20], [-11, -22]]


def test_typed_and_sparse_weights():
    proto = model("(float[2, 2] x) => (y) { a = Cast<to = 1>(half)  y = Sum(x, a, sparse) }")
    proto.graph.initializer.append(helper.make_tensor("half", TensorProto.FLOAT16, [2], [1, 2.5]))
    values = numpy_helper.from_array(np.float32([10]), "sparse")
    indices = numpy_helper.from_array(np.int64([[1, 0]]))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2, 2]))
    got = irc.compile(proto, "reference")(np.zeros((2, 2), np.float32))
    assert got.tolist() == [[1, 2.5], [11, 2.5]]


def test_stages_and_locations_name_their_nodes():
    proto = model("(float[2] x) => (y) { a = Relu(x)  b = Neg(a)  c = Abs(b)  y = Exp(c) }")
    names = ["/encoder/layer.0/attention/self/query/deep/Relu", '9 "é"\n%', "", "abs"]
    for node, name in zip(proto.graph.node, names, strict=True):
        node.name = name
    text = irc.to_text(module_of(proto), locations=True)
    for stage in ("layer_0_attention_self_query_deep_relu", "neg", "abs", "abs_1"):
        assert f'irc_tensor.compute "{stage}"' in text
    assert 'loc("abs"("<model>":4:1))' in text
    assert_agrees(proto, floats(2), kernel=irc.compile(text))
