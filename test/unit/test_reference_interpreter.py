"""The interpreter on irc's own dialects."""

import tracemalloc

import numpy as np
import pytest

from irc.backends.reference import boxes
from irc.backends.reference.interpreter import evaluate, run_function
from irc.dialects.functions import entry_of, set_numerics
from irc.errors import Error
from irc.syntax.parser import parse


def run(text, *arguments, numerics="fast"):
    module = parse(text, "k.mlir")
    set_numerics(module, numerics)
    return run_function(entry_of(module), arguments)


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def total(size, type="f32"):
    return f"""func.func @main(%x: tensor<{size}x5x{type}>) -> tensor<{type}> {{
      %zero = arith.constant 0.0 : {type}
      %r = irc_tensor.compute "sum" [] -> tensor<{type}> {{
        %s = irc_tensor.reduce [%i: {size}, %j: 5] addf(%zero) -> {type} {{
          %0 = irc_tensor.read %x[%i, %j] : tensor<{size}x5x{type}>
          irc_tensor.yield %0 : {type}
        }}
        irc_tensor.yield %s : {type}
      }}
      return %r : tensor<{type}>
    }}"""


@pytest.mark.parametrize("elements", [boxes.ELEMENTS_IN_MEMORY, 200, 12])
@pytest.mark.parametrize(("type", "dtype"), [("f32", np.float32), ("f16", np.float16)])
def test_sums_follow_the_numerics(type, dtype, elements, monkeypatch):
    monkeypatch.setattr(boxes, "ELEMENTS_IN_MEMORY", elements)
    x, in_order = np.random.default_rng(0).random((101, 5)).astype(dtype), dtype(0)
    for term in x.flat:
        in_order += term
    rounded_once = dtype(x.sum(dtype=np.float64))
    assert in_order != rounded_once
    assert run(total(101, type), x) == [rounded_once]
    assert run(total(101, type), x, numerics="strict") == [in_order]


def read(subscripts, fallback=""):
    return f"""func.func @main(%x: tensor<4x5xf32>, %n: index) -> tensor<6x7xf32> {{
      %r = irc_tensor.compute "read" [%i: 6, %j: 7] -> tensor<6x7xf32> {{
        %0 = irc_tensor.read %x[{subscripts}] {fallback} : tensor<4x5xf32>
        irc_tensor.yield %0 : f32
      }}
      return %r : tensor<6x7xf32>
    }}"""


@pytest.mark.parametrize("elements", [boxes.ELEMENTS_IN_MEMORY, 12])
@pytest.mark.parametrize(
    ("subscripts", "model"),
    [
        ("%i - 1, %j - 2", lambda i, j: (i - 1, j - 2)),
        ("%n - %i, %i + %j * 2 - 3", lambda i, j: (3 - i, i + 2 * j - 3)),
        ("%i + 9, 1", lambda i, j: (i + 9, 1)),
        ("%i - 9, %j", lambda i, j: (i - 9, j)),
        ("%j * 100000000 - 99999999, %n", lambda i, j: (j * 10**8 - 99999999, 3)),
        ("(%i - 2) floordiv 2, (%j - 3) mod 6", lambda i, j: ((i - 2) // 2, (j - 3) % 6)),
    ],
)
def test_guarded_reads(subscripts, model, elements, monkeypatch):
    monkeypatch.setattr(boxes, "ELEMENTS_IN_MEMORY", elements)
    x = ramp(5, 4).T
    known = dict(np.ndenumerate(x))
    (result,) = run(read(subscripts, "else -1.0"), x, np.array(3))
    assert result.tolist() == [[known.get(model(i, j), -1) for j in range(7)] for i in range(6)]


def test_a_read_outside_is_a_located_error():
    with pytest.raises(Error, match=r"k.mlir:3:\d+: error: .* reads element \[-1, 0\], outside"):
        run(read("%n - %i, 0"), ramp(4, 5), np.array(3))


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("%0 = irc_affine.load %a[%n] : memref<4xf32>", r"reads element \[-1\]"),
        ("irc_affine.store %s, %a[%n] : memref<4xf32>", r"writes element \[-1\]"),
        ("irc_vector.store %v, %a[lane - %n] : memref<4xf32>, vector<4xf32>", r"element \[4\]"),
        ('cf.assert %c, "n is negative"', "assertion failed: n is negative"),
        ('"other.op"() : () -> ()', "cannot run"),
    ],
)
def test_failures_in_loops_are_located(op, message):
    text = f"""func.func @main(%a: memref<4xf32>, %n: index, %s: f32) {{
      %v = irc_vector.splat %s : vector<4xf32>
      %c = irc_affine.test %n >= 0
      {op}
      return
    }}"""
    with pytest.raises(Error, match=rf"k.mlir:4:\d+: error: .*{message}"):
        run(text, ramp(4), np.array(-1), np.array(1, np.float32))


def test_an_assertion_in_a_contraction_is_checked():
    text = """func.func @main(%x: tensor<3xf32>) -> tensor<f32> {
      %zero = arith.constant 0.0 : f32
      %r = irc_tensor.compute "dot" [] -> tensor<f32> {
        %s = irc_tensor.reduce [%k: 3] addf(%zero) -> f32 {
          %0 = irc_tensor.read %x[%k] : tensor<3xf32>
          %1 = arith.mulf %0, %0 : f32
          %2 = arith.cmpf ogt, %1, %zero : f32
          cf.assert %2, "a square is zero"
          irc_tensor.yield %1 : f32
        }
        irc_tensor.yield %s : f32
      }
      return %r : tensor<f32>
    }"""
    assert run(text, ramp(3) + 1) == [14]
    with pytest.raises(Error, match=r"k.mlir:8:\d+: error: assertion failed: a square is zero"):
        run(text, ramp(3))


def test_a_large_iteration_space_takes_bounded_memory(monkeypatch):
    monkeypatch.setattr(boxes, "ELEMENTS_IN_MEMORY", 1 << 16)
    text = """func.func @main(%x: tensor<2000xf32>) -> tensor<2000xf32> {
      %zero = arith.constant 0.0 : f32
      %r = irc_tensor.compute "farthest" [%i: 2000] -> tensor<2000xf32> {
        %s = irc_tensor.reduce [%j: 2000] maximumf(%zero) -> f32 {
          %0 = irc_tensor.read %x[%i] : tensor<2000xf32>
          %1 = irc_tensor.read %x[%j] : tensor<2000xf32>
          %2 = arith.subf %0, %1 : f32
          irc_tensor.yield %2 : f32
        }
        irc_tensor.yield %s : f32
      }
      return %r : tensor<2000xf32>
    }"""
    function, x = entry_of(parse(text)), ramp(2000)
    tracemalloc.start()
    (result,) = run_function(function, [x])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.tolist() == x.tolist()
    assert peak < 2 << 20


def test_pack_and_unpack_as_single_ops():
    text = """func.func @main(%x: tensor<3x5x2xf32>) {
      %p = irc_layout.pack "p" %x blocks [1: 4, 0: 2] order [2, 0, 1]
        : tensor<3x5x2xf32> to tensor<2x2x2x4x2xf32>
      %u = irc_layout.unpack "u" %p blocks [1: 4, 0: 2] order [2, 0, 1]
        : tensor<2x2x2x4x2xf32> to tensor<3x5x2xf32>
      return
    }"""
    pack, unpack, _ = entry_of(parse(text)).body.block.ops
    x = ramp(3, 5, 2) + 1
    (packed,) = evaluate(pack, {pack.source: x})
    want = np.zeros((2, 2, 2, 4, 2))
    for (i, j, k), value in np.ndenumerate(x):
        want[k, i // 2, j // 4, j % 4, i % 2] = value
    assert packed.tolist() == want.tolist()
    assert evaluate(unpack, {unpack.source: packed})[0].tolist() == x.tolist()


def test_vectors():
    text = """func.func @main(%a: memref<2x3xf32>, %b: memref<4x2xf32>, %s: f32) -> (f32, index) {
      %v = irc_vector.load %a[row, lane] else 9.0 : memref<2x3xf32>, vector<2x4xf32>
      %k = irc_vector.splat %s : vector<2x4xf32>
      %f = irc_vector.fma %v, %k, %k : vector<2x4xf32>
      %m = irc_vector.test lane >= 1 : vector<2x4xi1>
      %c = irc_vector.map arith.select(%m, %f, %v) : vector<2x4xf32>
      %t = irc_vector.transpose %c : vector<4x2xf32>
      irc_vector.store %t, %b[row, lane] : memref<4x2xf32>, vector<4x2xf32>
      irc_vector.store %t, %a[0, lane] : memref<2x3xf32>, vector<4x2xf32>
      %sum = irc_vector.reduce addf %v : vector<2x4xf32>
      %i = irc_vector.index row * 2 + 1 : vector<3x5xindex>
      %n = irc_vector.reduce addi %i : vector<3x5xindex>
      return %sum, %n : f32, index
    }"""
    a, b = ramp(2, 3), ramp(4, 2)
    assert run(text, a, b, np.array(2, np.float32)) == [33, 45]
    assert b.T.tolist() == [[0, 4, 6, 20], [3, 10, 12, 20]]
    assert a.tolist() == [[20, 20, 2], [3, 4, 5]]


def test_loops_views_and_tensors_mix():
    text = """func.func @main(%x: tensor<6xf32>, %a: memref<2x3xf32>)
        -> (tensor<6xf32>, tensor<f32>) {
      %in = irc_affine.from_tensor %x : tensor<6xf32>
      %flat = irc_affine.view %a : memref<2x3xf32> to memref<6xf32>
      %last = irc_affine.alloc : memref<f32>
      irc_affine.stage "add" {
        irc_affine.for %t = 0 to 2 {
          irc_affine.for %i = max(1, %t * 4) to min(6, %t * 4 + 4) {
            %0 = irc_affine.load %in[%i + 1] else 100.0 : memref<6xf32>
            %early = irc_affine.test %i <= 2
            irc_affine.if %early {
              irc_affine.store %0, %last[] : memref<f32>
            } else {
              irc_affine.accumulate addf %0, %flat[%i] : memref<6xf32>
            }
          }
        }
      }
      %r = irc_affine.to_tensor %last : memref<f32>
      return %x, %r : tensor<6xf32>, tensor<f32>
    }"""
    x, a = ramp(6), np.asfortranarray(ramp(2, 3))
    same, last = run(text, x, a)
    assert same.tolist() == x.tolist() and not np.shares_memory(same, x)
    assert last == 3
    assert a.tolist() == [[0, 1, 2], [7, 9, 105]]
