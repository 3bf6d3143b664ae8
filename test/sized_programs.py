"""Programs with run-time sizes, each with NumPy's answer and with sizes to try."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

V, M = "tensor<?xf32>", "tensor<?x?xf32>"
_CONSTANTS = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
"""


@dataclass(frozen=True)
class Sized:
    """Each call lists a shape for an array and a number for a scalar.

    `expected` gives the result, or changes its arguments as the program does.
    """

    text: str
    expected: Callable
    calls: list[tuple]


def function(header, body):
    return f"func.func @main{header} {{{_CONSTANTS}{body}\n}}\n"


def _correlate(x, w):
    count = max(len(x) - len(w) + 1, 0)
    return np.array([x[i : i + len(w)] @ w for i in range(count)], np.float32)


def _softmax(x):
    powers = np.exp(x - x.max(1, keepdims=True, initial=-np.inf))
    return powers / powers.sum(1, keepdims=True)


def _insert(part, whole, at):
    result = whole.copy()
    result[at : at + len(part)] = part
    return result


def _gemm(ni, nj, nk, c, a, b):
    if min(ni, nj, nk) > 0:
        c[:ni, :nj] += a[:ni, :nk] @ b[:nk, :nj]


def _lower_sums(n, a, sums):
    sums[: max(n, 0)] += np.tril(a[: max(n, 0), : max(n, 0)]).sum(1)


def _mirror_rows(a):
    a[...] = a[:, ::-1].copy()


MATMUL = function(
    f"(%a: {M}, %b: {M}) -> {M}",
    f"""
  %n = tensor.dim %a, %c0 : {M}
  %m = tensor.dim %b, %c1 : {M}
  %e = tensor.empty(%n, %m) : {M}
  %f = linalg.fill ins(%zero : f32) outs(%e : {M}) -> {M}
  %r = linalg.matmul ins(%a, %b : {M}, {M}) outs(%f : {M}) -> {M}
  return %r : {M}""",
)

CONVOLUTION = function(
    f"(%x: {V}, %w: {V}, %out: {V}) -> {V}",
    f"""
  %r = linalg.conv_1d ins(%x, %w : {V}, {V}) outs(%out : {V}) -> {V}
  return %r : {V}""",
)

FILL = function(
    f"(%n: index, %m: index) -> {M}",
    f"""
  %r = tensor.splat %zero[%n, %m] : {M}
  return %r : {M}""",
)

GEMM = function(
    "(%ni: i32, %nj: i32, %nk: i32, %c: memref<?x?xf64>, %a: memref<?x20xf64>, "
    "%b: memref<?x?xf64>)",
    """
  %rows = arith.index_cast %ni : i32 to index
  %columns = arith.index_cast %nj : i32 to index
  %depth = arith.index_cast %nk : i32 to index
  affine.for %i = 0 to %rows {
    affine.for %k = 0 to %depth {
      affine.for %j = 0 to %columns {
        %x = affine.load %a[%i, %k] : memref<?x20xf64>
        %y = affine.load %b[%k, %j] : memref<?x?xf64>
        %p = arith.mulf %x, %y : f64
        %old = affine.load %c[%i, %j] : memref<?x?xf64>
        %new = arith.addf %old, %p : f64
        affine.store %new, %c[%i, %j] : memref<?x?xf64>
      }
    }
  }
  return""",
)

# Each task has a temporary of its own, whose size is known only when it runs.
MIRROR = function(
    "(%a: memref<?x?xf32>)",
    """
  %n = irc_affine.dim %a, 0 : memref<?x?xf32>
  %m = irc_affine.dim %a, 1 : memref<?x?xf32>
  irc_affine.stage "mirror" scheduled {
    irc_affine.for %i = 0 to %n parallel {
      %row = irc_affine.alloc(%m) : memref<?xf32>
      irc_affine.for %j = 0 to %m {
        %0 = irc_affine.load %a[%i, %m - 1 - %j] : memref<?x?xf32>
        irc_affine.store %0, %row[%j] : memref<?xf32>
      }
      irc_affine.for %k = 0 to %m {
        %1 = irc_affine.load %row[%k] : memref<?xf32>
        irc_affine.store %1, %a[%i, %k] : memref<?x?xf32>
      }
    }
  }
  return""",
)

_VECTORS = [((n,),) for n in (0, 1, 7, 64, 1001)]
_MATRICES = [(shape,) for shape in ((0, 3), (3, 0), (1, 1), (5, 19), (70, 33))]

PROGRAMS = {
    "matmul": Sized(
        MATMUL,
        np.matmul,
        [
            ((n, k), (k, m))
            for n, k, m in ((0, 2, 3), (2, 0, 3), (2, 3, 0), (1, 1, 1), (37, 19, 53))
        ],
    ),
    "add": Sized(
        function(f"(%a: {V}, %b: {V}) -> {V}", f"%r = arith.addf %a, %b : {V}\nreturn %r : {V}"),
        np.add,
        [call * 2 for call in _VECTORS],
    ),
    "identity": Sized(function(f"(%a: {M}) -> {M}", f"return %a : {M}"), lambda a: a, _MATRICES),
    "sum": Sized(
        function(
            f"(%a: {V}) -> f32",
            f"""
  %start = tensor.splat %zero : tensor<f32>
  %r = linalg.reduce {{ arith.addf }} ins(%a : {V}) outs(%start : tensor<f32>) dimensions = [0]
  %s = tensor.extract %r[] : tensor<f32>
  return %s : f32""",
        ),
        np.sum,
        _VECTORS,
    ),
    "transpose": Sized(
        function(
            f"(%a: {M}) -> {M}",
            f"""
  %n = tensor.dim %a, %c0 : {M}
  %m = tensor.dim %a, %c1 : {M}
  %e = tensor.empty(%m, %n) : {M}
  %r = linalg.transpose ins(%a : {M}) outs(%e : {M}) permutation = [1, 0]
  return %r : {M}""",
        ),
        np.transpose,
        _MATRICES,
    ),
    "softmax": Sized(
        function(
            f"(%a: {M}) -> {M}",
            f"""
  %r = linalg.softmax dimension(1) ins(%a : {M}) outs(%a : {M}) -> {M}
  return %r : {M}""",
        ),
        _softmax,
        _MATRICES,
    ),
    "convolution": Sized(
        CONVOLUTION,
        lambda x, w, out: out + _correlate(x, w)[: len(out)],
        [((40,), (3,), (38,)), ((9,), (2,), (4,)), ((1,), (1,), (1,)), ((0,), (5,), (0,))],
    ),
    "pad": Sized(
        function(
            f"(%a: {M}, %n: index) -> {M}",
            f"""
  %r = tensor.pad %a low[1, %n] high[%n, 2] {{
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  }} : {M} to {M}
  return %r : {M}""",
        ),
        lambda a, n: np.pad(a, [(1, n), (n, 2)]),
        [(*call, n) for n, call in enumerate(_MATRICES)],
    ),
    "slice": Sized(
        function(
            f"(%a: {V}, %at: index, %n: index) -> {V}",
            f"%r = tensor.extract_slice %a[%at] [%n] [2] : {V} to {V}\nreturn %r : {V}",
        ),
        lambda a, at, n: a[at::2][:n],
        [((0,), 0, 0), ((3,), 9, 0), ((1,), 0, 1), ((50,), 3, 24)],
    ),
    "insert": Sized(
        function(
            f"(%a: {V}, %b: {V}, %at: index) -> {V}",
            f"""
  %n = tensor.dim %a, %c0 : {V}
  %r = tensor.insert_slice %a into %b[%at] [%n] [1] : {V} into {V}
  return %r : {V}""",
        ),
        _insert,
        [((0,), (0,), 0), ((1,), (1,), 0), ((13,), (40,), 27)],
    ),
    "concat": Sized(
        function(
            f"(%a: {M}, %b: {M}) -> {M}",
            f"%r = tensor.concat dim(1) %a, %b : ({M}, {M}) -> {M}\nreturn %r : {M}",
        ),
        lambda a, b: np.hstack([a, b]),
        [((0, 1), (0, 2)), ((2, 0), (2, 3)), ((5, 11), (5, 9))],
    ),
    "collapse": Sized(
        function(
            f"(%a: {M}) -> {V}",
            f"""
  %n = arith.negf %a : {M}
  %flat = tensor.collapse_shape %n [[0, 1]] : {M} into {V}
  %r = math.absf %flat : {V}
  return %r : {V}""",
        ),
        lambda a: abs(a).ravel(),
        _MATRICES,
    ),
    "expand": Sized(
        function(
            f"(%a: {V}) -> tensor<?x2xf32>",
            f"""
  %n = tensor.dim %a, %c0 : {V}
  %half = arith.divui %n, %c2 : index
  %r = tensor.expand_shape %a [[0, 1]] output_shape [%half, 2] : {V} into tensor<?x2xf32>
  return %r : tensor<?x2xf32>""",
        ),
        lambda a: a.reshape(-1, 2),
        [((0,),), ((2,),), ((38,),)],
    ),
    "reshape": Sized(
        function(
            f"(%a: {V}, %n: i32, %m: i32) -> {M}",
            f"""
  %shape = tensor.from_elements %n, %m : tensor<2xi32>
  %r = tensor.reshape %a(%shape) : ({V}, tensor<2xi32>) -> {M}
  return %r : {M}""",
        ),
        lambda a, n, m: a.reshape(n, m),
        [((0,), 0, 4), ((12,), 3, 4), ((12,), 12, 1)],
    ),
    "casts": Sized(
        function(
            f"(%a: {V}, %b: tensor<4xf32>) -> {V}",
            f"""
  %fixed = tensor.cast %a : {V} to tensor<4xf32>
  %sum = arith.addf %fixed, %b : tensor<4xf32>
  %r = tensor.cast %sum : tensor<4xf32> to {V}
  return %r : {V}""",
        ),
        np.add,
        [((4,), (4,))],
    ),
    "pack": Sized(
        function(
            "(%a: tensor<?x6xf32>) -> tensor<?x2x3xf32>",
            """
  %n = tensor.dim %a, %c0 : tensor<?x6xf32>
  %e = tensor.empty(%n) : tensor<?x2x3xf32>
  %r = linalg.pack %a inner_dims_pos = [1] inner_tiles = [3] into %e
      : tensor<?x6xf32> -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>""",
        ),
        lambda a: a.reshape(-1, 2, 3),
        [((0, 6),), ((9, 6),)],
    ),
    "fill": Sized(FILL, lambda n, m: np.zeros((n, m), np.float32), [(0, 0), (1, 1), (3, 70)]),
    "new_buffer": Sized(
        function(
            "(%a: memref<?x?xf32>) -> memref<?xf32>",
            """
  %n = memref.dim %a, %c0 : memref<?x?xf32>
  %m = memref.dim %a, %c1 : memref<?x?xf32>
  %b = memref.alloc(%n, %m) : memref<?x?xf32>
  memref.copy %a, %b : memref<?x?xf32> to memref<?x?xf32>
  %r = memref.collapse_shape %b [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  return %r : memref<?xf32>""",
        ),
        np.ravel,
        _MATRICES,
    ),
    "gemm": Sized(
        GEMM,
        _gemm,
        [
            (0, 9, 99, (0, 0), (0, 20), (0, 0)),
            (9, -1, 99, (1, 1), (1, 20), (1, 1)),
            (1, 1, 1, (1, 1), (1, 20), (1, 1)),
            (7, 13, 20, (7, 13), (7, 20), (20, 13)),
            (5, 9, 3, (6, 11), (8, 20), (4, 10)),
        ],
    ),
    "triangle": Sized(
        function(
            "(%n: index, %a: memref<?x?xf64>, %sums: memref<?xf64>)",
            """
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %x = affine.load %a[%i, %j] : memref<?x?xf64>
      %old = affine.load %sums[%i] : memref<?xf64>
      %new = arith.addf %old, %x : f64
      affine.store %new, %sums[%i] : memref<?xf64>
    }
  }
  return""",
        ),
        _lower_sums,
        [(-3, (0, 0), (0,)), (1, (1, 1), (1,)), (11, (11, 12), (13,))],
    ),
    "mirror": Sized(MIRROR, _mirror_rows, _MATRICES),
}
