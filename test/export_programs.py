"""Programs in irc's own dialects that reach the corners of the export, with their meaning."""

from functools import reduce
from string import Template

import numpy as np
from programs import Program

LOOPS: dict[str, Program] = {}
VECTORS: dict[str, Program] = {}


def program(text, given=None, **fields):
    def register(reference):
        name = "_".join([reference.__name__, *list(fields.values())[:1]])
        table = VECTORS if "irc_vector" in text else LOOPS
        table[name] = Program(Template(text).substitute(fields), reference, given or {})
        return reference

    return register


def guarded(array, *subscripts, otherwise):
    """The elements at `subscripts`, and `otherwise` where those lie outside."""
    clipped = [np.clip(s, 0, n - 1) for s, n in zip(subscripts, array.shape, strict=True)]
    inside = reduce(np.logical_and, map(np.equal, clipped, subscripts))
    return np.where(inside, array[tuple(clipped)], otherwise)


@program(
    """func.func @main(%a: memref<5xi32>, %b: memref<14xi32>, %q: memref<14xindex>) {
      irc_affine.for %i = -7 to 7 parallel {
        %x = irc_affine.load %a[%i mod 3 - %i floordiv 2] else 9 : memref<5xi32>
        irc_affine.store %x, %b[%i + 7] : memref<14xi32>
        %y = irc_affine.index (1 - %i * 3) floordiv 4 * 10 + (%i * 2 - 1) mod 5
        irc_affine.store %y, %q[%i + 7] : memref<14xindex>
      }
      return
    }"""
)
def negative_divisions(a, b, q):
    i = np.arange(-7, 7)
    b[:], q[:] = guarded(a, i % 3 - i // 2, otherwise=9), (1 - i * 3) // 4 * 10 + (i * 2 - 1) % 5


@program(
    """func.func @main(%ends: memref<4xindex>, %a: memref<6xi32>, %b: memref<4x8xi32>) {
      irc_affine.for %i = 0 to 4 {
        %end = irc_affine.load %ends[%i] : memref<4xindex>
        irc_affine.for %j = max(0, %end - 6) to min(8, %end) parallel {
          %x = irc_affine.load %a[%j - 1] else 7 : memref<6xi32>
          %middle = irc_affine.test %j >= 2, %j + %i <= 6
          irc_affine.if %middle {
            irc_affine.store %x, %b[%i, %j] : memref<4x8xi32>
          } else {
            irc_affine.for %k = %j to %j + 2 unrolled {
              irc_affine.accumulate addi %x, %b[%i, %j] : memref<4x8xi32>
            }
          }
        }
      }
      return
    }""",
    {0: [3, -2, 9, 7]},
)
def bounds_from_data(ends, a, b):
    for i, end in enumerate(ends):
        for j in range(max(0, end - 6), min(8, end)):
            x = a[j - 1] if 1 <= j <= 6 else np.int32(7)
            b[i, j] = x if j >= 2 and j + i <= 6 else b[i, j] + x + x


@program(
    """func.func @main(%a: memref<2x6xi64>, %sum: memref<1x1xi64>) -> memref<3x2x2xi64> {
      %total = irc_affine.view %sum : memref<1x1xi64> to memref<i64>
      %again = irc_affine.view %total : memref<i64> to memref<1x1x1xi64>
      %turned = irc_affine.view %a : memref<2x6xi64> to memref<4x3xi64>
      %result = irc_affine.alloc : memref<12xi64>
      %none = irc_affine.alloc : memref<0x3xi64>
      %neither = irc_affine.view %none : memref<0x3xi64> to memref<2x0xi64>
      irc_affine.for %i = 0 to 12 {
        %cell = irc_affine.alloc : memref<512xi64, "cache">
        %x = irc_affine.load %turned[%i mod 4, %i floordiv 4] : memref<4x3xi64>
        irc_affine.store %x, %cell[%i] : memref<512xi64, "cache">
        %y = irc_affine.load %cell[%i] : memref<512xi64, "cache">
        irc_affine.store %y, %result[%i] : memref<12xi64>
        %one = irc_affine.load %neither[0, %i] else 1 : memref<2x0xi64>
        irc_affine.accumulate addi %one, %again[0, 0, 0] : memref<1x1x1xi64>
      }
      %cube = irc_affine.view %result : memref<12xi64> to memref<3x2x2xi64>
      return %cube : memref<3x2x2xi64>
    }"""
)
def views(a, sum):
    sum += 12
    return a.reshape(4, 3).T.reshape(3, 2, 2)


ROW, LANE = np.indices((3, 5))
LANE_ACCESSES = """func.func @main(%n: index, %a: memref<6x9x$t>, %b: memref<8x3x5x$t>,
                                   %c: memref<4x9x9x$t>) {
  %0 = irc_vector.load %a[row, lane + 4] : memref<6x9x$t>, vector<3x5x$t>
  %1 = irc_vector.load %a[row + 4, lane + %n] else $other : memref<6x9x$t>, vector<3x5x$t>
  %2 = irc_vector.load %a[row * 2, 3] : memref<6x9x$t>, vector<3x5x$t>
  %3 = irc_vector.load %a[row - 1, 3] else $other : memref<6x9x$t>, vector<3x5x$t>
  %4 = irc_vector.load %a[lane, 8 - lane * 2] : memref<6x9x$t>, vector<3x5x$t>
  %5 = irc_vector.load %a[lane + row, lane * 3 + %n] else $other : memref<6x9x$t>, vector<3x5x$t>
  %6 = irc_vector.load %a[(lane + %n) floordiv 2 + 1, (row + %n - lane) mod 7]
    : memref<6x9x$t>, vector<3x5x$t>
  %7 = irc_vector.transpose %0 : vector<5x3x$t>
  $stores
  irc_vector.store %7, %b[7, lane, row] : memref<8x3x5x$t>, vector<5x3x$t>
  irc_vector.store %0, %c[0, lane, row * 2] : memref<4x9x9x$t>, vector<3x5x$t>
  irc_vector.store %0, %c[1, row, lane floordiv 2] : memref<4x9x9x$t>, vector<3x5x$t>
  irc_vector.store %0, %c[2, 0, row + lane] : memref<4x9x9x$t>, vector<3x5x$t>
  irc_vector.store %0, %c[3, row, 0] : memref<4x9x9x$t>, vector<3x5x$t>
  return
}"""


def lane_accesses(n, a, b, c):
    b[0] = b[7] = a[ROW, LANE + 4]
    b[1] = guarded(a, ROW + 4, LANE + n, otherwise=1)
    b[2] = a[ROW * 2, 3]
    b[3] = guarded(a, ROW - 1, 3, otherwise=1)
    b[4] = a[LANE, 8 - LANE * 2]
    b[5] = guarded(a, LANE + ROW, LANE * 3 + n, otherwise=1)
    b[6] = a[(LANE + n) // 2 + 1, (ROW + n - LANE) % 7]
    for (row, lane), x in np.ndenumerate(b[0]):
        c[0, lane, row * 2] = c[1, row, lane // 2] = c[2, 0, row + lane] = c[3, row, 0] = x


for t, other in {"f32": "1.0", "i8": "1", "i1": "true"}.items():
    stores = "\n".join(
        f"irc_vector.store %{n}, %b[{n}, row, lane] : memref<8x3x5x{t}>, vector<3x5x{t}>"
        for n in range(7)
    )
    program(LANE_ACCESSES, {0: -2}, t=t, other=other, stores=stores)(lane_accesses)


@program(
    """func.func @main(%n: index, %x: f64, %a: memref<3x5xf64>, %q: memref<3x5xindex>) {
      %index = irc_vector.index (%n + lane) floordiv 2 * 3 + (%n - row) mod 4 + lane mod 2 + %n
        : vector<3x5xindex>
      irc_vector.store %index, %q[row, lane] : memref<3x5xindex>, vector<3x5xindex>
      %mask = irc_vector.test lane + %n >= -2, row + lane <= 4, %n <= 0 : vector<3x5xi1>
      %old = irc_vector.load %a[row, lane] : memref<3x5xf64>, vector<3x5xf64>
      %factor = irc_vector.splat %x : vector<3x5xf64>
      %wide = irc_vector.map arith.index_cast(%index) : vector<3x5xi64>
      %term = irc_vector.map arith.sitofp(%wide) : vector<3x5xf64>
      %fused = irc_vector.fma %old, %factor, %term : vector<3x5xf64>
      %sine = irc_vector.map math.sin(%old) : vector<3x5xf64>
      %size = irc_vector.map math.absi(%wide) : vector<3x5xi64>
      %power = irc_vector.map math.fpowi(%sine, %size) : vector<3x5xf64>
      %less = irc_vector.map arith.cmpf olt(%old, %factor) : vector<3x5xi1>
      %either = irc_vector.map arith.xori(%mask, %less) : vector<3x5xi1>
      %new = irc_vector.map arith.select(%either, %fused, %power) : vector<3x5xf64>
      irc_vector.store %new, %a[row, lane] : memref<3x5xf64>, vector<3x5xf64>
      return
    }""",
    {0: -3},
)
def lane_arithmetic(n, x, a, q):
    q[:] = (n + LANE) // 2 * 3 + (n - ROW) % 4 + LANE % 2 + n
    mask = (LANE + n >= -2) & (ROW + LANE <= 4)
    a[:] = np.where(mask ^ (a < x), a * x + q, np.sin(a) ** abs(q))


def unsigned(extreme):
    return lambda a: extreme(a.view("u4")).view("i4")


FLOAT_REDUCTIONS = {
    "addf": np.sum, "mulf": np.prod, "maximumf": np.max, "minimumf": np.min,
    "maxnumf": np.nanmax, "minnumf": np.nanmin,
}  # fmt: skip
INTEGER_REDUCTIONS = {
    "addi": np.add.reduce, "muli": np.multiply.reduce, "maxsi": np.max, "minsi": np.min,
    "andi": np.bitwise_and.reduce, "ori": np.bitwise_or.reduce, "xori": np.bitwise_xor.reduce,
    "maxui": unsigned(np.max), "minui": unsigned(np.min),
}  # fmt: skip


def add_reductions(t, functions, given):
    """Reduces the first row of a matrix with each combiner, and then the whole of it."""
    buffer = f"memref<2x{len(functions)}x{t}>"
    lines = [
        f"func.func @main(%a: memref<2x3x{t}>, %b: {buffer}) {{",
        f"%v0 = irc_vector.load %a[0, lane] : memref<2x3x{t}>, vector<3x{t}>",
        f"%v1 = irc_vector.load %a[row, lane] : memref<2x3x{t}>, vector<2x3x{t}>",
    ]
    for n, name in enumerate(functions):
        for part, shape in enumerate(["3", "2x3"]):
            lines.append(f"%{name}{part} = irc_vector.reduce {name} %v{part} : vector<{shape}x{t}>")
            lines.append(f"irc_affine.store %{name}{part}, %b[{part}, {n}] : {buffer}")

    @program("\n".join([*lines, "return", "}"]), given, t=t)
    def reductions(a, b):
        b[:] = np.array([[f(part) for f in functions.values()] for part in (a[0], a.ravel())])


add_reductions("f32", FLOAT_REDUCTIONS, {0: [[1.5, -2, 4], [8, np.nan, -3]]})
add_reductions("i32", INTEGER_REDUCTIONS, {})
