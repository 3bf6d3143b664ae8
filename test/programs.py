"""Small upstream MLIR programs with their meaning in NumPy, for every back end to be held to.

    program = PROGRAMS[name]
    program.check(irc.compile(program.text))

Texts are written with `$t` for an element type, and `$name` for other things that vary.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from string import Template

import ml_dtypes
import numpy as np

DTYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "index": np.int64,
}
FLOATS = ("f16", "bf16", "f32", "f64")
INTEGERS = ("i8", "i16", "i32", "i64")
TOLERANCES = {"float16": 1e-2, "bfloat16": 6e-2, "float32": 2e-5, "float64": 1e-12}


def _array_type(text: str) -> tuple[tuple[int, ...], str]:
    """The shape and the element of `tensor<2x3xf32>`, `memref<f32>` or `f32`."""
    sizes, element = re.fullmatch(r"(?:\w+<)?((?:\d+x)*)(\w+)>?", text).groups()
    return tuple(map(int, sizes.split("x")[:-1])), element


def _random(rng: np.random.Generator, type: str) -> np.ndarray:
    shape, element = _array_type(type)
    dtype = DTYPES[element]
    if element in FLOATS:
        return np.asarray(rng.standard_normal(shape)).astype(dtype)
    if element == "i1":
        return np.asarray(rng.random(shape) < 0.5)
    return np.asarray(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype))


def assert_close(got: object, want: object) -> None:
    """Integers must be equal, and floats near by the measure of the largest expected one."""
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape
    if got.dtype.name not in TOLERANCES:
        np.testing.assert_array_equal(got, want)
        return
    tolerance, want = TOLERANCES[got.dtype.name], want.astype(np.float64)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0)
    np.testing.assert_allclose(got.astype(np.float64), want, rtol=0, atol=tolerance * scale)


def _as_list(results: object) -> list:
    return list(results) if isinstance(results, tuple | list) else [results] * (results is not None)


@dataclass(frozen=True)
class Program:
    text: str
    reference: Callable
    given: dict[int, object]
    """The arguments that are not random, by position."""

    def inputs(self) -> list[np.ndarray]:
        """New arrays for @main, the same at every call. A scalar is a 0-d array."""
        signature = re.search(r"func\.func @main\((.*?)\)", self.text, re.DOTALL)[1]
        types, rng = re.findall(r": ([\w<>]+)", signature), np.random.default_rng(0)
        arrays = [_random(rng, type) for type in types]
        for position, value in self.given.items():
            arrays[position][...] = value
        return arrays

    def expected(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """The results, perhaps in a wider type. Memref arguments change in place."""
        with np.errstate(all="ignore"):
            return [np.asarray(result) for result in _as_list(self.reference(*inputs))]

    def check(self, kernel: Callable) -> None:
        """Compares the results of `kernel`, and its arguments afterwards."""
        ours, theirs = self.inputs(), self.inputs()
        results = _as_list(kernel(*ours))
        for got, want in zip(results + ours, self.expected(*theirs) + theirs, strict=True):
            assert_close(got, want)


PROGRAMS: dict[str, Program] = {}


def add(name: str, text: str, reference: Callable, given: dict | None = None, **fields) -> None:
    assert name not in PROGRAMS
    PROGRAMS[name] = Program(Template(text).substitute(fields), reference, given or {})


def program(text: str, given: dict | None = None, types: Sequence[str] = ()) -> Callable:
    """Registers a reference under its own name, or under one name for each of `types`."""

    def register(reference: Callable) -> Callable:
        for type in types or [""]:
            kind = "f" if type in FLOATS else "i"
            add(f"{reference.__name__}_{type}".rstrip("_"), text, reference, given, t=type, k=kind)
        return reference

    return register


def wide(x: np.ndarray) -> np.ndarray:
    return x.astype(np.float64 if x.dtype.name in TOLERANCES else np.int64)


def named(name: str, op: str, types: str, reference: Callable, suffix: str = "") -> None:
    """One linalg op on the arguments. The last of `types` is its accumulator's."""
    *ins, out = [f"tensor<{type}>" for type in types.split()]
    values = [f"%x{n}" for n in range(len(ins))]
    parameters = "".join(f"{value}: {type}, " for value, type in zip(values, ins, strict=True))
    text = f"""func.func @main({parameters}%out: {out}) -> {out} {{
      %r = linalg.{op} ins({", ".join(values)} : {", ".join(ins)}) outs(%out : {out})
        {suffix or f"-> {out}"}
      return %r : {out}
    }}"""

    def widened(*arrays: np.ndarray) -> np.ndarray:
        return np.asarray(reference(*map(wide, arrays))).astype(arrays[-1].dtype)

    add(name, text, widened)


def maps(subscripts: str, axes: str) -> str:
    """`indexing_maps` from a word of subscripts for each operand."""
    each = (f"affine_map<({', '.join(axes)}) -> ({', '.join(w)})>" for w in subscripts.split())
    return f"indexing_maps = [{', '.join(each)}]"


# Elementwise ops

for t in FLOATS + INTEGERS:
    named(f"add_{t}", "add", f"5x19x{t} " * 3, lambda a, b, out: a + b)
    named(f"max_{t}", "max", f"37x{t} " * 3, lambda a, b, out: np.maximum(a, b))
for op, function in {
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "min": np.minimum,
}.items():
    named(op, op, "3x11xf32 " * 3, lambda a, b, out, function=function: function(a, b))
for op, function in {
    "exp": np.exp,
    "log": np.log,
    "abs": np.abs,
    "floor": np.floor,
    "negf": np.negative,
    "sqrt": np.sqrt,
    "tanh": np.tanh,
    "square": np.square,
    "reciprocal": np.reciprocal,
    "erf": np.vectorize(math.erf),
}.items():
    named(op, op, "3x11xf32 " * 2, lambda a, out, function=function: function(a))
named("select", "select", "21xi1 21xf32 21xf32 21xf32", lambda c, a, b, out: np.where(c, a, b))
named("copy_with_cast", "copy", "3x7xi8 3x7xf32", lambda a, out: a)
named("rank_0", "mul", "f32 f32 f32", lambda a, b, out: a * b)
named("no_elements", "add", "0x3xf32 " * 3, lambda a, b, out: a + b)


@program(
    """func.func @main(%a: tensor<5x1x$t>, %b: tensor<13x$t>, %s: $t) -> tensor<5x13x$t> {
      %e = tensor.empty() : tensor<5x13x$t>
      %r = linalg.generic {
        indexing_maps = [affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (j)>,
                         affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i, j)>],
        iterator_types = ["parallel", "parallel"]
      } ins(%a, %b, %s : tensor<5x1x$t>, tensor<13x$t>, $t) outs(%e : tensor<5x13x$t>) {
      ^bb0(%x: $t, %y: $t, %z: $t, %o: $t):
        %p = arith.mul$k %x, %y : $t
        %q = arith.sub$k %p, %z : $t
        linalg.yield %q : $t
      } -> tensor<5x13x$t>
      return %r : tensor<5x13x$t>
    }""",
    types=FLOATS + INTEGERS,
)
def broadcasting(a, b, s):
    return a * b - s


@program(
    """func.func @main(%a: tensor<3x7xf32>, %b: tensor<3x7xf32>, %m: tensor<3x7xi1>, %c: i1)
        -> (tensor<3x7xi1>, tensor<3x7xf64>) {
      %half = arith.constant dense<0.5> : tensor<3x7xf32>
      %less = arith.cmpf olt, %a, %half : tensor<3x7xf32>
      %odd = arith.xori %less, %m : tensor<3x7xi1>
      %s = arith.select %odd, %a, %b : tensor<3x7xi1>, tensor<3x7xf32>
      %t = arith.select %c, %s, %b : tensor<3x7xf32>
      %u = math.absf %t : tensor<3x7xf32>
      %w = arith.extf %u : tensor<3x7xf32> to tensor<3x7xf64>
      return %odd, %w : tensor<3x7xi1>, tensor<3x7xf64>
    }""",
    {3: True},
)
def arith_on_tensors(a, b, m, c):
    odd = (a < 0.5) ^ m
    return odd, abs(np.where(odd, a, b))


@program(
    """func.func @main(%x: tensor<5xf32>, %n: i8) -> (tensor<5xi1>, tensor<5xi1>, tensor<5xi1>,
                                                      tensor<5xf32>, index) {
      %low = arith.constant dense<-1.0> : tensor<5xf32>
      %high = arith.constant dense<2.0> : tensor<5xf32>
      %a = math.isnan %x : tensor<5xf32>
      %b = math.isinf %x : tensor<5xf32>
      %c = math.isfinite %x : tensor<5xf32>
      %d = math.clampf %x to [%low, %high] : tensor<5xf32>
      %e = arith.index_castui %n : i8 to index
      return %a, %b, %c, %d, %e : tensor<5xi1>, tensor<5xi1>, tensor<5xi1>, tensor<5xf32>, index
    }""",
    {0: [np.nan, -np.inf, np.inf, 0.5, 3], 1: -2},
)
def ops_spelled_with_others(x, n):
    return np.isnan(x), np.isinf(x), np.isfinite(x), x.clip(-1, 2), 254


@program(
    """func.func @main(%a: tensor<8xi32>, %b: tensor<8xi32>, %x: tensor<8xf32>)
        -> (tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi8>) {
      %q = arith.divsi %a, %b : tensor<8xi32>
      %r = arith.remsi %a, %b : tensor<8xi32>
      %l = arith.shli %a, %b : tensor<8xi32>
      %s = arith.shrsi %a, %b : tensor<8xi32>
      %c = arith.fptosi %x : tensor<8xf32> to tensor<8xi8>
      return %q, %r, %l, %s, %c
        : tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi32>, tensor<8xi8>
    }""",
    {
        0: [7, -7, 7, -(2**31), 5, -5, 1, -64],
        1: [2, 2, 0, -1, 32, 33, 31, -3],
        2: [1.9, -1.9, np.nan, np.inf, -np.inf, 127.5, 128, -129],
    },
)
def what_mlir_leaves_undefined(a, b, x):
    return (
        [3, -3, 0, -(2**31), 0, 0, 0, 21],
        [1, -1, 0, 0, 5, -5, 1, -1],
        [28, -28, 7, 0, 0, 0, -(2**31), 0],
        [1, -2, 7, -1, 0, -1, 0, -1],
        [1, -1, 0, 127, -128, 127, 127, -128],
    )


@program(
    """#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
    #channel = affine_map<(n, c, h, w) -> (c)>
    !image = tensor<2x5x3x7x$t>
    !each = tensor<5x$t>
    func.func @main(%x: tensor<2x5x3x7x$t>, %scale: tensor<5x$t>, %bias: tensor<5x$t>,
                    %mean: tensor<5x$t>, %variance: tensor<5x$t>) -> !image {
      %epsilon = arith.constant 0.125 : $t
      %zero = arith.constant 0.0 : $t
      %r = linalg.generic {
        indexing_maps = [#all, #channel, #channel, #channel, #channel, #all],
        iterator_types = ["parallel", "parallel", "parallel", "parallel"]
      } ins(%x, %scale, %bias, %mean, %variance : !image, !each, !each, !each, !each)
        outs(%x : !image) {
      ^bb0(%in: $t, %s: $t, %b: $t, %m: $t, %v: $t, %o: $t):
        %0 = arith.addf %v, %epsilon : $t
        %positive = arith.cmpf ogt, %0, %zero : $t
        cf.assert %positive, "the variance must be positive"
        %1 = math.rsqrt %0 : $t
        %2 = arith.subf %in, %m : $t
        %3 = arith.mulf %2, %1 : $t
        %4 = arith.mulf %3, %s : $t
        %5 = arith.addf %4, %b : $t
        linalg.yield %5 : $t
      } -> !image
      return %r : !image
    }""",
    {4: [0.5, 1, 2, 3, 0.25]},
    FLOATS,
)
def batch_norm(x, *parameters):
    scale, bias, mean, variance = (wide(p)[:, None, None] for p in parameters)
    return (wide(x) - mean) / np.sqrt(variance + 0.125) * scale + bias


# Reductions


def reduction(name: str, op: str, types: str, dims: list[int], ufunc: np.ufunc) -> None:
    def reference(a: np.ndarray, out: np.ndarray) -> np.ndarray:
        return ufunc(out, ufunc.reduce(a, tuple(dims)))

    named(name, f"reduce {{ arith.{op} }}", types, reference, f"dimensions = {dims}")


for t in FLOATS:
    reduction(f"sum_rows_{t}", "addf", f"5x19x{t} 5x{t}", [1], np.add)
    reduction(f"max_columns_{t}", "maximumf", f"5x19x{t} 19x{t}", [0], np.maximum)
for t in INTEGERS:
    reduction(f"sum_rows_{t}", "addi", f"5x19x{t} 5x{t}", [1], np.add)
    reduction(f"min_columns_{t}", "minsi", f"5x19x{t} 19x{t}", [0], np.minimum)
reduction("sum_of_all", "addf", "3x5x7xf32 f32", [0, 1, 2], np.add)
reduction("sum_of_outer_and_inner", "addf", "3x5x7xf32 5xf32", [0, 2], np.add)
reduction("sum_of_nothing", "addf", "3x0xf32 3xf32", [1], np.add)
reduction("product", "mulf", "7x5xf32 7xf32", [1], np.multiply)
reduction("any", "ori", "17x2xi1 17xi1", [1], np.bitwise_or)
reduction("parity", "xori", "17x5xi1 17xi1", [1], np.bitwise_xor)

_ARGMAX = """func.func @main(%a: tensor<5x11xf32>) -> $results {
  %lowest = arith.constant dense<0xFF800000> : tensor<5xf32>
  %none = arith.constant dense<-1> : tensor<5xi64>
  %r:2 = linalg.generic {
    $maps, iterator_types = ["parallel", "reduction"]
  } ins(%a : tensor<5x11xf32>) outs(%lowest, %none : tensor<5xf32>, tensor<5xi64>) {
  ^bb0(%x: f32, %best: f32, %at: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %larger = arith.cmpf ogt, %x, %best : f32
    %b = arith.maximumf %x, %best : f32
    %p = arith.select %larger, %here, %at : i64
    linalg.yield %b, %p : f32, i64
  } -> (tensor<5xf32>, tensor<5xi64>)
  return $returned : $results
}"""
_TIES = {0: np.arange(55).reshape(5, 11) * 3 % 7}
_argmax = partial(add, text=_ARGMAX, given=_TIES, maps=maps("ij i i", "ij"))
_argmax("argmax", reference=lambda a: a.argmax(1), results="tensor<5xi64>", returned="%r#1")
_argmax("max_of_argmax", reference=lambda a: a.max(1), results="tensor<5xf32>", returned="%r#0")


def generic(
    name: str, subscripts: str, axes: str, types: str, body: str, reference: Callable
) -> None:
    """The body sees `%a`, `%b` and `%o`, and yields `%y`."""
    elements = [_array_type(type)[1] for type in types.split()]
    names = [*"ab"[: len(elements) - 1], "o"]
    arguments = ", ".join(f"%{n}: {element}" for n, element in zip(names, elements, strict=True))
    kinds = ['"parallel"' if axis in subscripts.split()[-1] else '"reduction"' for axis in axes]
    op = f"generic {{{maps(subscripts, axes)}, iterator_types = [{', '.join(kinds)}]}}"
    lines = "\n".join([f"^bb0({arguments}):", *body.split("; "), "linalg.yield %y : "])
    named(
        name, op, types, reference, f"{{\n{lines}{elements[-1]}\n}} -> tensor<{types.split()[-1]}>"
    )


generic(
    "sum_that_keeps_its_dimension",
    "ij i0",
    "ij",
    "5x9xf32 5x1xf32",
    "%y = arith.addf %a, %o : f32",
    lambda a, out: out + a.sum(1, keepdims=True),
)
generic(
    "fold_in_loop_order",
    "kij i",
    "jik",
    "2x5x3xi32 5xi32",
    "%c = arith.constant 3 : i32; %p = arith.muli %o, %c : i32; %y = arith.addi %p, %a : i32",
    lambda a, out: out * 3**6 + np.einsum("kij,jk", a, 3 ** np.arange(6)[::-1].reshape(3, 2)),
)
generic(
    "term_minus_accumulator",
    "ij i",
    "ij",
    "5x3xf32 5xf32",
    "%y = arith.subf %a, %o : f32",
    lambda a, out: a[:, 2] - a[:, 1] + a[:, 0] - out,
)
generic(
    "last_of_each_row",
    "ij i",
    "ij",
    "5x3xf32 5xf32",
    "%y = math.absf %a : f32",
    lambda a, out: abs(a[:, -1]),
)
generic(
    "diagonal_output",
    "i ii",
    "i",
    "5xf32 5x5xf32",
    "%y = arith.addf %a, %o : f32",
    lambda a, out: out + np.diag(a),
)
generic(
    "squared_distances",
    "ik jk ij",
    "ijk",
    "5x9xf32 7x9xf32 5x7xf32",
    "%d = arith.subf %a, %b : f32; %p = arith.mulf %d, %d : f32; %y = arith.addf %p, %o : f32",
    lambda a, b, out: out + ((a[:, None] - b) ** 2).sum(2),
)


@program(
    """func.func @main(%a: tensor<3x5x7xf32>) -> tensor<3x5x7xf32> {
      %e = tensor.empty() : tensor<3x5x7xf32>
      %r = linalg.softmax dimension(1) ins(%a : tensor<3x5x7xf32>) outs(%e : tensor<3x5x7xf32>)
        -> tensor<3x5x7xf32>
      return %r : tensor<3x5x7xf32>
    }"""
)
def softmax(a):
    return np.exp(wide(a)) / np.exp(wide(a)).sum(1, keepdims=True)


@program(
    """func.func @main(%a: tensor<3x5x7xf32>, %s: tensor<3x5xf32>, %m: tensor<5x1x3xf32>,
                    %t: tensor<7xf32>) -> (tensor<3x5xf32>, tensor<5x1x3xf32>, tensor<3x5xf32>,
                                           tensor<7xf32>) {
      %p:2 = linalg.generic {
        indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>,
                         affine_map<(i, j, k) -> (j, 0, i)>],
        iterator_types = ["parallel", "parallel", "reduction"]
      } ins(%a : tensor<3x5x7xf32>) outs(%s, %m : tensor<3x5xf32>, tensor<5x1x3xf32>) {
      ^bb0(%x: f32, %sum: f32, %min: f32):
        %0 = arith.addf %sum, %x : f32
        %1 = arith.minimumf %min, %x : f32
        linalg.yield %0, %1 : f32, f32
      } -> (tensor<3x5xf32>, tensor<5x1x3xf32>)
      %q:2 = linalg.generic {
        indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j)>,
                         affine_map<(i, j, k) -> (k)>],
        iterator_types = ["reduction", "reduction", "reduction"]
      } ins(%a : tensor<3x5x7xf32>) outs(%s, %t : tensor<3x5xf32>, tensor<7xf32>) {
      ^bb0(%x: f32, %rows: f32, %columns: f32):
        %0 = arith.addf %rows, %x : f32
        %1 = arith.addf %columns, %x : f32
        linalg.yield %0, %1 : f32, f32
      } -> (tensor<3x5xf32>, tensor<7xf32>)
      return %p#0, %p#1, %q#0, %q#1
        : tensor<3x5xf32>, tensor<5x1x3xf32>, tensor<3x5xf32>, tensor<7xf32>
    }"""
)
def results_with_different_maps(a, s, m, t):
    return s + a.sum(2), np.minimum(m, a.min(2).T[:, None]), s + a.sum(2), t + a.sum((0, 1))


# Matrix products


def contraction(name: str, op: str, types: str, subscripts: str) -> None:
    named(name, op, types, lambda a, b, out: out + np.einsum(subscripts, a, b))


for t in FLOATS + INTEGERS:
    contraction(f"matmul_{t}", "matmul", f"7x13x{t} 13x19x{t} 7x19x{t}", "ik,kj")
for t, out in [("i8", "i32"), ("f16", "f32"), ("bf16", "f32")]:
    contraction(f"matmul_{t}_{out}", "matmul", f"7x13x{t} 13x19x{t} 7x19x{out}", "ik,kj")
contraction("matmul_i1", "matmul", "7x2xi1 2x19xi1 7x19xi1", "ik,kj")
contraction("matmul_larger", "matmul", "67x131xf32 131x53xf32 67x53xf32", "ik,kj")
contraction("matmul_of_nothing", "matmul", "3x0xf32 0x5xf32 3x5xf32", "ik,kj")
contraction(
    "matmul_transposed", f"matmul {maps('ki jk ij', 'ijk')}", "9x5xf32 7x9xf32 5x7xf32", "ki,jk"
)
contraction("batch_matmul", "batch_matmul", "3x5x7xf32 3x7x9xf32 3x5x9xf32", "bik,bkj->bij")
contraction("batch_reduce_matmul", "batch_reduce_matmul", "3x5x7xf32 3x7x9xf32 5x9xf32", "bik,bkj")
contraction("matvec", "matvec", "11x23xf32 23xf32 11xf32", "ik,k")
contraction("vecmat", "vecmat", "23xf32 23x11xf32 11xf32", "k,kj")
contraction("dot", "dot", "37xf32 37xf32 f32", "k,k")
for axes in map("".join, itertools.permutations("ijk")):
    generic(
        f"generic_matmul_{axes}",
        "ik kj ij",
        axes,
        "5x9xf32 9x11xf32 5x11xf32",
        "%p = arith.mulf %a, %b : f32; %y = arith.addf %p, %o : f32",
        lambda a, b, out: out + a @ b,
    )
for t, k in [("f32", "f"), ("i16", "i")]:
    generic(
        f"matmul_subtracted_{t}",
        "ik kj ji",
        "ijk",
        f"5x9x{t} 9x11x{t} 11x5x{t}",
        f"%p = arith.mul{k} %a, %b : {t}; %y = arith.sub{k} %o, %p : {t}",
        lambda a, b, out: out - (a @ b).T,
    )


@program(
    """func.func @main(%x: tensor<7x13xf32>, %w: tensor<13x19xf32>, %b: tensor<19xf32>)
        -> tensor<7x19xf32> {
      %zero = arith.constant 0.0 : f32
      %e = tensor.empty() : tensor<7x19xf32>
      %z = linalg.fill ins(%zero : f32) outs(%e : tensor<7x19xf32>) -> tensor<7x19xf32>
      %bias = linalg.broadcast ins(%b : tensor<19xf32>) outs(%e : tensor<7x19xf32>) dimensions = [0]
      %p = linalg.matmul ins(%x, %w : tensor<7x13xf32>, tensor<13x19xf32>)
        outs(%bias : tensor<7x19xf32>) -> tensor<7x19xf32>
      %r = linalg.max ins(%p, %z : tensor<7x19xf32>, tensor<7x19xf32>)
        outs(%e : tensor<7x19xf32>) -> tensor<7x19xf32>
      return %r : tensor<7x19xf32>
    }"""
)
def dense_layer(x, w, b):
    return np.maximum(wide(x) @ w + b, 0)


# Convolutions and pools


def windows(x: np.ndarray, dims: Sequence[int], sizes, strides, dilations) -> np.ndarray:
    """`x` with each of `dims` counting windows, and a new last dimension for the place in each."""
    for dim, size, stride, dilation in zip(dims, sizes, strides, dilations, strict=True):
        x = np.lib.stride_tricks.sliding_window_view(x, (size - 1) * dilation + 1, dim)
        x = x[..., ::dilation].take(range(0, x.shape[dim], stride), dim)
    return x


def _steps(strides: Sequence[int], dilations: Sequence[int]) -> str:
    type = f"tensor<{len(strides)}xi64>"
    return f"{{strides = dense<{[*strides]}> : {type}, dilations = dense<{[*dilations]}> : {type}}}"


def convolution(name, op, types, subscripts, strides=(1, 1), dilations=(1, 1)) -> None:
    """In `subscripts`, h and w count windows, and r and s are the place in one."""
    image, filters, _ = re.split(",|->", subscripts)

    def reference(x: np.ndarray, w: np.ndarray, out: np.ndarray) -> np.ndarray:
        dims = [image.index(axis) for axis in "hw" if axis in image]
        sizes = [w.shape[filters.index(axis)] for axis in "rs" if axis in filters]
        return out + np.einsum(subscripts, windows(x, dims, sizes, strides, dilations), w)

    named(name, f"{op} {_steps(strides, dilations)}", types, reference)


_nchw = partial(convolution, op="conv_2d_nchw_fchw", subscripts="nchwrs,fcrs->nfhw")
_nhwc = partial(convolution, op="conv_2d_nhwc_hwcf", subscripts="nhwcrs,rscf->nhwf")
for t, out in [("f16", "f16"), ("bf16", "f32"), ("f32", "f32"), ("f64", "f64"), ("i8", "i32")]:
    _nchw(f"conv_nchw_{t}", types=f"2x3x7x9x{t} 5x3x3x3x{t} 2x5x5x7x{out}")
_nchw("conv_1x1", types="1x11x5x7xf32 19x11x1x1xf32 1x19x5x7xf32")
_nchw("conv_strided", types="1x3x10x12xf32 9x3x3x2xf32 1x9x4x4xf32", strides=(2, 3))
_nchw("conv_dilated", types="1x3x9x11xf32 9x3x3x3xf32 1x9x5x5xf32", dilations=(2, 3))
_nhwc("conv_nhwc", types="2x7x9x3xf32 3x3x3x11xf32 2x5x7x11xf32")
_nhwc(
    "conv_nhwc_strided",
    types="1x9x9x5xf32 3x2x5x7xf32 1x4x7x7xf32",
    strides=(2, 1),
    dilations=(1, 2),
)
convolution(
    "conv_nhwc_fhwc",
    "conv_2d_nhwc_fhwc",
    "1x7x9x3xf32 5x3x2x3xf32 1x5x8x5xf32",
    "nhwcrs,frsc->nhwf",
)
convolution(
    "conv_1d", "conv_1d_ncw_fcw", "2x3x17xf32 5x3x3xf32 2x5x8xf32", "ncws,fcs->nfw", [2], [1]
)
convolution(
    "conv_grouped",
    "conv_2d_ngchw_gfchw",
    "1x3x2x7x9xf32 3x5x2x3x3xf32 1x3x5x5x7xf32",
    "ngchwrs,gfcrs->ngfhw",
)
convolution(
    "depthwise_nchw",
    "depthwise_conv_2d_nchw_chw",
    "2x5x9x13xf32 5x3x3xf32 2x5x4x6xf32",
    "nchwrs,crs->nchw",
    (2, 2),
)
convolution(
    "depthwise_nhwc",
    "depthwise_conv_2d_nhwc_hwc",
    "1x7x9x11xf32 3x3x11xf32 1x5x7x11xf32",
    "nhwcrs,rsc->nhwc",
)
convolution(
    "depthwise_multiplier",
    "depthwise_conv_2d_nhwc_hwcm",
    "1x5x7x3xf32 3x3x3x2xf32 1x3x5x3x2xf32",
    "nhwcrs,rscm->nhwcm",
)


def pool(name: str, op: str, types: str, ufunc: np.ufunc, strides, dilations=(1, 1)) -> None:
    def reference(x: np.ndarray, window: np.ndarray, out: np.ndarray) -> np.ndarray:
        dims = (2, 3) if "nchw" in op else (1, 2)
        return ufunc(out, ufunc.reduce(windows(x, dims, window.shape, strides, dilations), (4, 5)))

    named(name, f"pooling_{op} {_steps(strides, dilations)}", types, reference)


for t in ("f16", "f32", "i8"):
    pool(f"max_pool_{t}", "nchw_max", f"2x3x9x11x{t} 3x3x{t} 2x3x4x5x{t}", np.maximum, (2, 2))
pool("sum_pool", "nchw_sum", "1x3x7x21xf32 2x3xf32 1x3x6x19xf32", np.add, (1, 1))
pool("max_pool_nhwc", "nhwc_max", "1x9x9x11xf32 2x2xf32 1x4x7x11xf32", np.maximum, (2, 1), (1, 2))
pool("min_pool_nhwc", "nhwc_min", "1x5x7x3xi32 2x2xi32 1x2x3x3xi32", np.minimum, (2, 2))

_PADDED = """func.func @main(%x: tensor<1x5x7x9xf32>, %w: tensor<$window>) -> tensor<1x5x4x5xf32> {
  %v = arith.constant $padding : f32
  %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %v : f32
  } : tensor<1x5x7x9xf32> to tensor<1x5x9x11xf32>
  %e = tensor.empty() : tensor<1x5x4x5xf32>
  %z = linalg.fill ins(%v : f32) outs(%e : tensor<1x5x4x5xf32>) -> tensor<1x5x4x5xf32>
  %s = linalg.$op {strides = dense<2> : tensor<2xi64>}
    ins(%p, %w : tensor<1x5x9x11xf32>, tensor<$window>) outs(%z : tensor<1x5x4x5xf32>)
    -> tensor<1x5x4x5xf32>
  %nine = arith.constant dense<9.0> : tensor<1x5x4x5xf32>
  %r = arith.divf %s, %nine : tensor<1x5x4x5xf32>
  return %r : tensor<1x5x4x5xf32>
}"""


def padded(name: str, op: str, window: str, value: float, reduce: Callable) -> None:
    def reference(x: np.ndarray, w: np.ndarray) -> np.ndarray:
        x = np.pad(wide(x), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=value)
        return reduce(windows(x, (2, 3), (3, 3), (2, 2), (1, 1)), w) / 9

    add(name, _PADDED, reference, op=op, window=window, padding="0xFF800000" if value else "0.0")


padded(
    "padded_conv", "conv_2d_nchw_fchw", "5x5x3x3xf32", 0, partial(np.einsum, "nchwrs,fcrs->nfhw")
)
padded("padded_max_pool", "pooling_nchw_max", "3x3xf32", -np.inf, lambda x, w: x.max((4, 5)))
padded("padded_average_pool", "pooling_nchw_sum", "3x3xf32", 0, lambda x, w: x.sum((4, 5)))

# Moving elements

for t in ("f16", "f32", "i1", "i64"):
    named(
        f"transpose_{t}",
        "transpose",
        f"11x19x{t} 19x11x{t}",
        lambda a, out: a.T,
        "permutation = [1, 0]",
    )
named(
    "transpose_3d",
    "transpose",
    "3x5x7xf32 5x7x3xf32",
    lambda a, out: a.transpose(1, 2, 0),
    "permutation = [1, 2, 0]",
)
named(
    "broadcast",
    "broadcast",
    "5xf32 3x5x7xf32",
    lambda a, out: 0 * out + a[:, None],
    "dimensions = [0, 2]",
)


@program(
    """func.func @main(%a: tensor<3x5x$t>, %v: $t, %low: index) -> tensor<6x9x$t> {
      %r = tensor.pad %a low[1, %low] high[2, 1] {
      ^bb0(%i: index, %j: index):
        tensor.yield %v : $t
      } : tensor<3x5x$t> to tensor<6x9x$t>
      return %r : tensor<6x9x$t>
    }""",
    {2: 3},
    ("f32", "i8"),
)
def pad_with_run_time_values(a, v, low):
    return np.pad(a, [(1, 2), (3, 1)], constant_values=v)


@program(
    """func.func @main(%a: tensor<5xf32>) -> tensor<8xf32> {
      %r = tensor.pad %a low[0] high[3] {
      ^bb0(%i: index):
        %mirrored = affine.apply affine_map<(i) -> (8 - i)>(%i)
        %v = tensor.extract %a[%mirrored] : tensor<5xf32>
        tensor.yield %v : f32
      } : tensor<5xf32> to tensor<8xf32>
      return %r : tensor<8xf32>
    }"""
)
def pad_by_reflection(a):
    return np.pad(a, (0, 3), "reflect")


@program(
    """func.func @main(%a: tensor<2x3x4xf32>) -> (tensor<3x8xf32>, tensor<2x3x2x2xf32>) {
      %shape = arith.constant dense<[3, 8]> : tensor<2xi64>
      %loose = tensor.cast %a : tensor<2x3x4xf32> to tensor<?x3x4xf32>
      %firm = tensor.cast %loose : tensor<?x3x4xf32> to tensor<2x3x4xf32>
      %c = tensor.collapse_shape %firm [[0, 1], [2]] : tensor<2x3x4xf32> into tensor<6x4xf32>
      %n = arith.negf %c : tensor<6x4xf32>
      %r = tensor.reshape %n(%shape) : (tensor<6x4xf32>, tensor<2xi64>) -> tensor<3x8xf32>
      %x = tensor.expand_shape %a [[0], [1], [2, 3]] output_shape [2, 3, 2, 2]
        : tensor<2x3x4xf32> into tensor<2x3x2x2xf32>
      return %r, %x : tensor<3x8xf32>, tensor<2x3x2x2xf32>
    }"""
)
def reshapes(a):
    return -a.reshape(3, 8), a.reshape(2, 3, 2, 2)


@program(
    """func.func @main(%a: tensor<5x7x9xf32>, %at: index) -> (tensor<2x3xf32>, tensor<5x7x9xf32>,
                                                           tensor<1x1x3xf32>) {
      %s = tensor.extract_slice %a[1, %at, 2] [2, 1, 3] [2, 1, 3]
        : tensor<5x7x9xf32> to tensor<2x3xf32>
      %r = tensor.insert_slice %s into %a[%at, 1, 0] [1, 2, 3] [1, 3, 2]
        : tensor<2x3xf32> into tensor<5x7x9xf32>
      %t = tensor.extract_slice %a[0, 0, 0] [1, 1, 3] [1, 1, %at]
        : tensor<5x7x9xf32> to tensor<1x1x3xf32>
      return %s, %r, %t : tensor<2x3xf32>, tensor<5x7x9xf32>, tensor<1x1x3xf32>
    }""",
    {1: 4},
)
def slices(a, at):
    part, whole = a[1:4:2, 4, 2::3], a.copy()
    whole[4, 1:5:3, 0:5:2] = part
    return part, whole, a[:1, :1, ::4]


@program(
    """func.func @main(%a: tensor<3x2xi32>, %b: tensor<3x0xi32>, %c: tensor<3x5xi32>)
        -> tensor<3x9xi32> {
      %r = tensor.concat dim(1) %a, %b, %c, %a
        : (tensor<3x2xi32>, tensor<3x0xi32>, tensor<3x5xi32>, tensor<3x2xi32>) -> tensor<3x9xi32>
      return %r : tensor<3x9xi32>
    }"""
)
def concat(a, b, c):
    return np.concatenate([a, b, c, a], 1)


@program(
    """func.func @main(%a: tensor<3x5xf32>, %v: f32)
        -> (tensor<3x5xf32>, tensor<2x2xf32>, tensor<3xf32>, tensor<2xindex>, tensor<3x5xindex>) {
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %x = tensor.extract %a[%c2, %c1] : tensor<3x5xf32>
      %i = tensor.insert %v into %a[%c1, %c2] : tensor<3x5xf32>
      %f = tensor.from_elements %x, %v, %v, %x : tensor<2x2xf32>
      %s = tensor.splat %x : tensor<3xf32>
      %width = tensor.dim %a, %c1 : tensor<3x5xf32>
      %d = tensor.from_elements %width, %c2 : tensor<2xindex>
      %g = tensor.generate {
      ^bb0(%row: index, %column: index):
        %p = arith.muli %row, %column : index
        tensor.yield %p : index
      } : tensor<3x5xindex>
      return %i, %f, %s, %d, %g
        : tensor<3x5xf32>, tensor<2x2xf32>, tensor<3xf32>, tensor<2xindex>, tensor<3x5xindex>
    }"""
)
def single_elements(a, v):
    x, changed = a[2, 1], a.copy()
    changed[1, 2] = v
    return changed, [[x, v], [v, x]], [x] * 3, [5, 2], np.outer(range(3), range(5))


@program(
    """func.func @main(%table: tensor<7x5xf32>, %rows: tensor<4xi32>) -> tensor<4x5xf32> {
      %c4 = arith.constant 4 : index
      %e = tensor.empty() : tensor<4x5xf32>
      %r = linalg.generic {
        indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
        iterator_types = ["parallel", "parallel"]
      } ins(%rows : tensor<4xi32>) outs(%e : tensor<4x5xf32>) {
      ^bb0(%row: i32, %o: f32):
        %i = arith.index_cast %row : i32 to index
        %j = linalg.index 1 : index
        %flipped = arith.subi %c4, %j : index
        %x = tensor.extract %table[%i, %flipped] : tensor<7x5xf32>
        linalg.yield %x : f32
      } -> tensor<4x5xf32>
      return %r : tensor<4x5xf32>
    }""",
    {1: [6, 0, 3, 3]},
)
def gather(table, rows):
    return table[rows, ::-1]


@program(
    """func.func @main(%a: tensor<3xf32>, %o: tensor<7xf32>) -> tensor<7xf32> {
      %c3 = arith.constant 3 : index
      %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        outs(%o : tensor<7xf32>) {
      ^bb0(%old: f32):
        %i = linalg.index 0 : index
        %inside = arith.cmpi slt, %i, %c3 : index
        %y = scf.if %inside -> f32 {
          %x = tensor.extract %a[%i] : tensor<3xf32>
          scf.yield %x : f32
        } else {
          scf.yield %old : f32
        }
        linalg.yield %y : f32
      } -> tensor<7xf32>
      return %r : tensor<7xf32>
    }"""
)
def branch_in_a_generic(a, o):
    return np.concatenate([a, o[3:]])


@program(
    """func.func @main(%a: tensor<5x6xf32>, %b: tensor<4x6xf32>, %v: f32)
        -> (tensor<2x3x3x2xf32>, tensor<5x6xf32>, tensor<2x6x2xf32>) {
      %e = tensor.empty() : tensor<2x3x3x2xf32>
      %p = linalg.pack %a padding_value(%v : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
        inner_tiles = [3, 2] into %e : tensor<5x6xf32> -> tensor<2x3x3x2xf32>
      %u = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2]
        into %a : tensor<2x3x3x2xf32> -> tensor<5x6xf32>
      %f = tensor.empty() : tensor<2x6x2xf32>
      %q = linalg.pack %b inner_dims_pos = [0] inner_tiles = [2] into %f
        : tensor<4x6xf32> -> tensor<2x6x2xf32>
      return %p, %u, %q : tensor<2x3x3x2xf32>, tensor<5x6xf32>, tensor<2x6x2xf32>
    }"""
)
def pack_and_unpack(a, b, v):
    tiles = np.pad(a, [(0, 1), (0, 0)], constant_values=v).reshape(3, 2, 2, 3)
    return tiles.transpose(2, 0, 3, 1), a, b.reshape(2, 2, 6).transpose(0, 2, 1)


# Loops and buffers


@program(
    """func.func @main(%a: memref<5x7x$t>, %b: memref<7x9x$t>, %c: memref<5x9x$t>) {
      affine.for %arg3 = 0 to 5 {
        affine.for %arg4 = 0 to 9 {
          affine.for %arg5 = 0 to 7 {
            %x = affine.load %a[%arg3, %arg5] : memref<5x7x$t>
            %y = affine.load %b[%arg5, %arg4] : memref<7x9x$t>
            %z = affine.load %c[%arg3, %arg4] : memref<5x9x$t>
            %p = arith.mul$k %x, %y : $t
            %s = arith.add$k %z, %p : $t
            affine.store %s, %c[%arg3, %arg4] : memref<5x9x$t>
          }
        }
      }
      return
    }""",
    types=("f32", "i32"),
)
def affine_matmul(a, b, c):
    c += a @ b


@program(
    """func.func @main(%a: memref<23xi32>, %n: index) {
      affine.for %t = max affine_map<()[n] -> (2, n - 20)>()[%n] to %n step 5 {
        affine.for %i = affine_map<(t) -> (t)>(%t)
                     to min affine_map<(t)[n] -> (t + 3, n)>(%t)[%n] {
          %v = arith.index_cast %t : index to i32
          affine.store %v, %a[%i] : memref<23xi32>
        }
      }
      return
    }""",
    {1: 19},
)
def steps_and_several_bounds(a, n):
    for t in range(2, 19, 5):
        a[t : min(t + 3, 19)] = t


@program(
    """func.func @main(%a: memref<7x7xf32>) -> f32 {
      %zero = arith.constant 0.0 : f32
      %total = affine.parallel (%i, %j) = (0, 1) to (7, 7) step (1, 2) reduce ("addf") -> f32 {
        %x = affine.load %a[%i, %j] : memref<7x7xf32>
        %y = affine.if affine_set<(i, j) : (i - j >= 0, i mod 2 == 0)>(%i, %j) -> f32 {
          affine.store %zero, %a[%i, %j] : memref<7x7xf32>
          affine.yield %x : f32
        } else {
          affine.yield %zero : f32
        }
        affine.yield %y : f32
      }
      return %total : f32
    }"""
)
def affine_parallel_and_if(a):
    i, j = np.indices(a.shape)
    chosen = (i >= j) & (i % 2 == 0) & (j % 2 == 1)
    total, a[chosen] = a[chosen].sum(), 0
    return total


@program(
    """func.func @main(%a: memref<9xindex>, %n: index) {
      affine.for %i = 0 to 9 {
        %v = affine.apply
          affine_map<(i)[n] -> ((i - 4) mod n + (i - 4) floordiv n * 10 + i ceildiv n * n * 100)>
          (%i)[%n]
        %w = affine.max affine_map<(v, i) -> (v, i - 5)>(%v, %i)
        affine.store %w, %a[%i] : memref<9xindex>
      }
      return
    }""",
    {1: 3},
)
def semi_affine_map(a, n):
    i = np.arange(9)
    a[:] = np.maximum((i - 4) % 3 + (i - 4) // 3 * 10 + -(-i // 3) * 300, i - 5)


@program(
    """func.func @main(%n: i32, %step: i32) -> (i32, i32) {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %start = arith.constant -2 : i32
      %r:2 = scf.for %i = %start to %n step %step iter_args(%a = %zero, %b = %one) -> (i32, i32)
          : i32 {
        %sum = arith.addi %a, %b : i32
        %next = arith.addi %sum, %i : i32
        scf.yield %next, %a : i32, i32
      }
      return %r#0, %r#1 : i32, i32
    }""",
    {0: 20, 1: 3},
)
def values_that_swap_in_a_loop(n, step):
    a, b = 0, 1
    for i in range(-2, 20, 3):
        a, b = a + b + i, a
    return a, b


@program(
    """func.func @main(%a: memref<5x7xf32>, %sums: memref<5xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %width = memref.dim %a, %c1 : memref<5x7xf32>
      scf.forall (%i) in (5) {
        %sum = scf.parallel (%j) = (%c0) to (%width) step (%c1) init (%zero) -> f32 {
          %x = memref.load %a[%i, %j] : memref<5x7xf32>
          %negative = arith.cmpf olt, %x, %zero : f32
          scf.if %negative {
            memref.store %zero, %a[%i, %j] : memref<5x7xf32>
          }
          scf.reduce(%x : f32) {
          ^bb0(%l: f32, %r: f32):
            %s = arith.addf %l, %r : f32
            scf.reduce.return %s : f32
          }
        }
        memref.store %sum, %sums[%i] : memref<5xf32>
      }
      return
    }"""
)
def scf_parallel_and_if(a, sums):
    sums[:], a[:] = a.sum(1), np.maximum(a, 0)


@program(
    """!tile = memref<?x3xf32, strided<[7, 2], offset: ?>>
    func.func private @double(%t: !tile) {
      linalg.add ins(%t, %t : !tile, !tile) outs(%t : !tile)
      return
    }
    func.func @main(%a: memref<11x7xf32>) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c10 = arith.constant 10 : index
      scf.for %i = %c0 to %c10 step %c4 {
        %rows = affine.min affine_map<(i) -> (4, 10 - i)>(%i)
        %t = memref.subview %a[%i, 1] [%rows, 3] [1, 2] : memref<11x7xf32> to !tile
        func.call @double(%t) : (!tile) -> ()
      }
      return
    }"""
)
def tiles_as_subviews(a):
    a[:10, 1::2] *= 2


@program(
    """memref.global "private" constant @ramp : memref<6xf32> = dense<[1., 2., 3., 4., 5., 6.]>
    func.func @main(%a: memref<4x2x3xf32>) -> memref<3x2xf32> {
      %ramp = memref.get_global @ramp : memref<6xf32>
      %plane = memref.subview %a[2, 0, 0] [1, 2, 3] [1, 1, 1]
        : memref<4x2x3xf32> to memref<2x3xf32, strided<[3, 1], offset: 12>>
      %flat = memref.collapse_shape %plane [[0, 1]]
        : memref<2x3xf32, strided<[3, 1], offset: 12>> into memref<6xf32, strided<[1], offset: 12>>
      %saved = memref.alloc() : memref<6xf32>
      memref.copy %flat, %saved : memref<6xf32, strided<[1], offset: 12>> to memref<6xf32>
      memref.copy %ramp, %flat : memref<6xf32> to memref<6xf32, strided<[1], offset: 12>>
      %rows = memref.expand_shape %saved [[0, 1]] output_shape [2, 3]
        : memref<6xf32> into memref<2x3xf32>
      %r = memref.alloc() : memref<3x2xf32>
      linalg.transpose ins(%rows : memref<2x3xf32>) outs(%r : memref<3x2xf32>) permutation = [1, 0]
      memref.dealloc %saved : memref<6xf32>
      return %r : memref<3x2xf32>
    }"""
)
def views_and_copies(a):
    saved, a[2] = a[2].T.copy(), [[1, 2, 3], [4, 5, 6]]
    return saved


@program(
    """func.func @main(%a: memref<5x7xf32>, %b: memref<7x9xf32>, %c: memref<5x9xf32>) {
      %undefined = llvm.mlir.undef : f32
      %one = arith.constant 1.0 : f32
      %cell = memref.alloca() : memref<f32>
      affine.store %undefined, %cell[] : memref<f32>
      affine.store %one, %cell[] : memref<f32>
      %start = affine.load %cell[] : memref<f32>
      linalg.fill ins(%start : f32) outs(%c : memref<5x9xf32>)
      linalg.matmul ins(%a, %b : memref<5x7xf32>, memref<7x9xf32>) outs(%c : memref<5x9xf32>)
      return
    }"""
)
def linalg_on_buffers(a, b, c):
    c[:] = 1 + a @ b
