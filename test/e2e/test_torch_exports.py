"""What torch-mlir exports gives PyTorch's results, and each of its rarer ops gives NumPy's."""

import re
from pathlib import Path

import numpy as np
import pytest
from programs import assert_close

import irc

EXPORTS = Path(__file__).parents[1] / "exports"
TARGETS = pytest.mark.parametrize("target", ["cpu", "reference"])
RNG = np.random.default_rng(0)


def results_of(kernel, *arguments):
    results = kernel(*arguments)
    return results if isinstance(results, tuple) else (results,)


def after(text, pipeline):
    module = irc.parse(text)
    irc.run_pipeline(module, pipeline)
    return irc.to_text(module)


@TARGETS
@pytest.mark.parametrize("name", sorted(path.stem for path in EXPORTS.glob("*.mlir")))
def test_an_export_gives_pytorchs_results(name, target):
    with np.load(EXPORTS / f"{name}.npz") as saved:
        inputs, wanted = ([saved[k] for k in saved if k.startswith(p)] for p in ("arg", "out"))
    kernel = irc.compile(EXPORTS / f"{name}.mlir", target=target)
    for got, want in zip(results_of(kernel, *inputs), wanted, strict=True):
        assert_close(got, want)


def test_batch_norm_folds_to_constants():
    text = after(
        (EXPORTS / "conv_bn_relu_maxpool.mlir").read_text(), "irc-import,irc-fold-constants"
    )
    assert not re.search(r"cf\.assert|math\.sqrt|arith\.divf", text)


def test_softmax_finds_no_position():
    text = after((EXPORTS / "avgpool_linear_softmax.mlir").read_text(), "irc-import")
    assert "maximumf(" in text and "i64" not in text


@TARGETS
def test_an_embedding_refuses_a_token_that_it_lacks(target):
    kernel = irc.compile(EXPORTS / "embedding_dynamic.mlir", target=target)
    with pytest.raises(irc.Error, match="index must be smaller than dim size"):
        kernel(np.full((2, 5), 11))


@pytest.mark.parametrize("resource", ["__elided__", r"\1"])
def test_elided_weights_are_an_error(resource):
    text = (EXPORTS / "embedding_dynamic.mlir").read_text().partition("{-#")[0]
    with pytest.raises(irc.Error, match=r":\d+:\d+: error: .*not in the file.*elid"):
        irc.compile(re.sub(r"dense_resource<(.*?)>", f"dense_resource<{resource}>", text))


def scan(dim, inclusive):
    whole, rest = "tensor<?x?xi32>", "tensor<?xi32>"
    return f"""func.func @main(%x: {whole}, %start: {rest}) -> ({whole}, {rest}) {{
      %r:2 = tm_tensor.scan dimension({dim}) inclusive({str(inclusive).lower()})
        ins(%x : {whole}) outs(%x, %start : {whole}, {rest}) {{
      ^bb0(%total: i32, %next: i32):
        %0 = arith.subi %total, %next : i32
        tm_tensor.yield %0 : i32
      }} -> {whole}, {rest}
      return %r#0, %r#1 : {whole}, {rest}
    }}"""


@TARGETS
@pytest.mark.parametrize("inclusive", [True, False])
@pytest.mark.parametrize("dim", [0, 1])
def test_scan(dim, inclusive, target):
    kernel = irc.compile(scan(dim, inclusive), target=target)
    for length in (0, 1, 7):
        x, start = (RNG.integers(99, size=shape, dtype=np.int32) for shape in ((length, 19), 19))
        terms = x if inclusive else np.vstack([start, x])[:length]
        want = np.subtract.accumulate(terms, dtype=np.int32)
        got, last = kernel(np.moveaxis(x, 0, dim).copy(), start)
        assert_close(np.moveaxis(got, dim, 0), want)
        assert_close(last, want[-1] if length > 1 else start)


SCATTER = """func.func @main(%new: tensor<?x2x3xi32>, %at: tensor<?x1xi64>, %old: tensor<5x3xi32>)
    -> tensor<5x3xi32> {
  %r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
    ins(%new, %at : tensor<?x2x3xi32>, tensor<?x1xi64>) outs(%old : tensor<5x3xi32>) {
  ^bb0(%update: i32, %current: i32):
    %0 = arith.subi %update, %current : i32
    tm_tensor.yield %0 : i32
  } -> tensor<5x3xi32>
  return %r : tensor<5x3xi32>
}"""


@TARGETS
def test_scatter_updates_in_order_and_stays_inside(target):
    kernel, at = irc.compile(SCATTER, target=target), np.array([[3], [0], [2], [3]])
    new, old = (RNG.integers(99, size=shape, dtype=np.int32) for shape in ((4, 2, 3), (5, 3)))
    got = kernel(new, at, old)
    for update, (row,) in zip(new, at, strict=True):
        old[row : row + 2] = update - old[row : row + 2]
    assert_close(got, old)
    for outside in (at + 1, at - 1):
        with pytest.raises(irc.Error, match="outside"):
            kernel(new, outside, old)


def sort(shape, dim):
    keys, tags = f"tensor<{shape}xf32>", f"tensor<{shape}xi64>"
    return f"""func.func @main(%x: {keys}, %tags: {tags}) -> ({keys}, {tags}) {{
      %r:2 = tm_tensor.sort dimension({dim}) outs(%x, %tags : {keys}, {tags}) {{
      ^bb0(%a: f32, %b: f32, %i: i64, %j: i64):
        %0 = arith.cmpf ole, %a, %b : f32
        tm_tensor.yield %0 : i1
      }} -> {keys}, {tags}
      return %r#0, %r#1 : {keys}, {tags}
    }}"""


@TARGETS
@pytest.mark.parametrize(
    ("type", "dim", "shapes"),
    [
        ("?x?", 1, [(2, n) for n in (0, 1, 2, 3, 5, 8, 9, 22)]),
        ("13x3", 0, [(13, 3)]),
        ("2x1", 1, [(2, 1)]),
    ],
)
def test_sort_is_stable(type, dim, shapes, target):
    kernel = irc.compile(sort(type, dim), target=target)
    for shape in shapes:
        x = RNG.integers(5, size=shape).astype(np.float32)
        values, positions = kernel(x, np.indices(shape)[dim].copy())
        np.testing.assert_array_equal(values, np.sort(x, dim))
        np.testing.assert_array_equal(positions, np.argsort(x, dim, stable=True))


def attention(element, mask):
    types = [f"tensor<?x{shape}x{element}>" for shape in ("3x4", "5x4", "5x2")]
    types += [f"tensor<?x3x5x{mask}>"] * bool(mask)
    names, out = ["%q", "%k", "%v", "%mask"][: len(types)], f"tensor<?x3x2x{element}>"
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    return f"""func.func @main(%out: {out}, {arguments}) -> {out} {{
      %r = tm_tensor.attention ins({", ".join(names)} : {", ".join(types)})
        outs(%out : {out}) -> {out}
      return %r : {out}
    }}"""


@TARGETS
@pytest.mark.parametrize(("element", "mask"), [("f64", ""), ("f32", "f32"), ("f16", "i1")])
def test_attention(element, mask, target):
    dtype = f"float{element[1:]}"
    out, q, k, v = (
        RNG.normal(size=(2, *s)).astype(dtype) for s in ((3, 2), (3, 4), (5, 4), (5, 2))
    )
    kept = np.stack([np.tri(3, 5, -1 if mask else 5, bool)] * 2)
    masks = {"": [], "i1": [kept], "f32": [np.where(kept, 0, -np.inf).astype(dtype)]}[mask]
    weights = np.exp(q.astype(float) @ k.mT / 2) * kept
    want = weights @ v / np.maximum(weights.sum(-1, keepdims=True), 1e-99)
    assert_close(irc.compile(attention(element, mask), target=target)(out, q, k, v, *masks), want)


@pytest.mark.parametrize("text", [scan(0, True), SCATTER, sort("4", 0), attention("f32", "i1")])
def test_tm_tensor_prints_as_it_reads(text):
    printed = irc.to_text(irc.parse(text))
    assert irc.to_text(irc.parse(printed)) == printed and '"tm_tensor' not in printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (scan(2, True), "has no dimension 2"),
        (sort("4", -1), "has no dimension -1"),
        (SCATTER.replace("i64: 0", "i64: 2"), "the map does not fit"),
        (attention("f32", "i32"), "to hold f32"),
        (attention("f32", "").replace("5x2", "6x2"), "the sizes 5 and 6"),
    ],
)
def test_a_malformed_op_is_refused(text, message):
    with pytest.raises(irc.Error, match=message):
        irc.compile(text)


@TARGETS
def test_the_maths_that_irc_spells_out(target):
    floats, integers, flags = "tensor<7xf32>", "tensor<7xi32>", "tensor<7xi1>"
    results = f"{floats}, {floats}, {flags}, {integers}, {integers}"
    text = f"""func.func @main(%x: {floats}, %a: {integers}, %b: {integers}) -> ({results}) {{
      %sin, %cos = math.sincos %x : {floats}
      %normal = math.isnormal %x : {floats}
      %power = math.ipowi %a, %b : {integers}
      %five = arith.constant 5 : i32
      %fifth = linalg.map ins(%a : {integers}) outs(%a : {integers}) (%in: i32, %out: i32) {{
        %0 = math.ipowi %in, %five : i32
        linalg.yield %0 : i32
      }}
      return %sin, %cos, %normal, %power, %fifth : {results}
    }}"""
    x = np.float32([0, 1e-40, 2**-126, -2, 3e38, np.inf, np.nan])
    a, b = np.int32([3, -2, 0, -1, -1, 5, 3]), np.int32([4, 7, 0, -3, -2, -1, 100])
    sin, cos, normal, power, fifth = irc.compile(text, target=target)(x, a, b)
    assert_close(sin[:4], np.sin(x[:4]))
    assert_close(cos[:4], np.cos(x[:4]))
    assert normal.tolist() == [False, False, True, True, True, False, False]
    assert power.view(np.uint32)[-1] == pow(3, 100, 2**32)
    assert power[:-1].tolist() == [81, -128, 1, -1, 1, 0]
    assert_close(fifth, a**5)


FOLD = """func.func @main(%x: tensor<3x20xf32>) -> tensor<3xf32> {
  %zero = arith.constant 0.0 : f32
  %r:3 = irc_tensor.compute "fold" [%i: 3] -> tensor<3xf32>, tensor<3xf32>, tensor<3xf32> {
    %v:3 = irc_tensor.reduce [%k: 20] fold(%a = %zero, %b = %zero, %c = %zero) -> f32, f32, f32 {
      %0 = irc_tensor.read %x[%i, %k] : tensor<3x20xf32>
      %largest = arith.maximumf %0, %a : f32
      %sum = arith.addf %b, %a : f32
      %less = arith.subf %0, %c : f32
      irc_tensor.yield %largest, %sum, %less : f32, f32, f32
    }
    irc_tensor.yield %v#0, %v#1, %v#2 : f32, f32, f32
  }
  return %r#KEPT : tensor<3xf32>
}"""


@pytest.mark.parametrize(
    ("kept", "left"),
    [(0, r"maximumf\(%zero\) -> f32 "), (1, "-> f32, f32 {"), (2, r"fold.*-> f32 ")],
)
def test_dropping_dead_results_keeps_the_live_one(kept, left):
    text, x = FOLD.replace("KEPT", str(kept)), RNG.normal(size=(3, 20)).astype(np.float32)
    trimmed = after(text, "irc-drop-dead-results")
    assert re.search(left, trimmed)
    assert_close(irc.compile(trimmed)(x), irc.compile(text, target="reference")(x))


def lookup(table, subscript="%at"):
    """Sums over %k what it reads through a table."""
    n = len(table)
    return f"""func.func @main(%x: tensor<9x3xf32>) -> tensor<{n}x1xf32> {{
      %table = arith.constant dense<{table}> : tensor<{n}xi32>
      %zero = arith.constant 0.0 : f32
      %y = irc_tensor.compute "lookup" [%i: {n}, %u: 1] -> tensor<{n}x1xf32> {{
        %0 = irc_tensor.read %table[%i + %u] : tensor<{n}xi32>
        %at = arith.index_cast %0 : i32 to index
        %sum = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {{
          %1 = irc_tensor.read %x[{subscript}, %k] : tensor<9x3xf32>
          irc_tensor.yield %1 : f32
        }}
        irc_tensor.yield %sum : f32
      }}
      return %y : tensor<{n}x1xf32>
    }}"""


@pytest.mark.parametrize(
    ("table", "left"),
    [
        ([4], "%x[4, %k]"),
        ([8, 6, 4, 2], "%x[-%i * 2 + 8, %k]"),
        ([0, 1, 1, 2, 2, 3], "%x[(%i + 1) floordiv 2, %k]"),
        ([5, 5, 4, 3, 3, 2, 1, 1], "floordiv 3"),
        ([2, 1, 0, 1, 2, 3, 2], "%positions"),
    ],
)
def test_a_resolved_subscript_reads_the_same_elements(table, left):
    text = after(lookup(table), "irc-resolve-subscripts")
    assert left in text and after(text, "irc-resolve-subscripts") == text
    x = RNG.normal(size=(9, 3)).astype(np.float32)
    assert_close(irc.compile(text)(x), x[table].sum(1, keepdims=True))


@pytest.mark.parametrize(("table", "subscript"), [([7, 8, 9], "%at"), ([5, 6, 7], "%at + %k")])
def test_a_subscript_that_leaves_its_tensor_is_still_an_error(table, subscript):
    kernel = irc.compile(lookup(table, subscript))
    with pytest.raises(irc.Error, match="outside"):
        kernel(np.zeros((9, 3), np.float32))
