"""Programs that are written as launches, each with a check for whatever runs it.

    LAUNCHES[name].check(kernel)

They test the CUDA emitter and its runtimes, apart from any scheduler.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from programs import DTYPES
from scalar_ops import all_ops, applying, awkward, pairs_of

import irc
from irc.api.job import start_job
from irc.backends.cuda.emitter import emit

BIG = np.iinfo(np.int64).max


class Case(NamedTuple):
    text: str
    check: Callable
    numerics: str = "fast"


LAUNCHES: dict[str, Case] = {}


def case(text, numerics="fast"):
    def register(check):
        LAUNCHES[check.__name__] = Case(text, check, numerics)
        return check

    return register


def job_of(text, numerics="fast"):
    return start_job(text, "cuda-sim", None, numerics)


def program_of(text, numerics="fast"):
    """The text as it stands, with no pass but the import."""
    return emit(job_of(text, numerics).function)


def kernel_text(parameters, body, blocks=1, threads=1, name="work"):
    return f"""func.func private @{name}({parameters}) attributes {{irc.kernel}} {{
      irc_gpu.launch blocks [%bx: {blocks}] threads [%tx: {threads}] {{
        {body}
      }}
      return
    }}"""


def launched(parameters, body, blocks=1, threads=1):
    """A function that hands its arguments to one kernel."""
    names, types = zip(*re.findall(r"(%[\w.$-]+): ([\w<>]+)", parameters), strict=True)
    return f"""func.func @main({parameters}) {{
      func.call @work({", ".join(names)}) : ({", ".join(types)}) -> ()
      return
    }}
    {kernel_text(parameters, body, blocks, threads)}"""


def every_op(type):
    parameters, body = applying(all_ops(type), type, "%tx")
    body = f"%three = arith.constant 3 : i32 {body}"
    return launched(parameters, body, threads=len(awkward(type)) ** 2)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def raises_at(text, part, message, call):
    with pytest.raises(irc.Error, match=re.escape(message)) as caught:
        call()
    assert caught.value.diagnostics[0].position.line == line_of(text, part)


# Accesses

_SHIFT = """
  %v{t} = irc_vector.load %x{t}[%tx * 16 + lane - 16] else {one} : memref<64x{t}>, vector<16x{t}>
  %tile{t} = irc_affine.alloc : memref<4x16x{t}, "shared">
  irc_vector.store %v{t}, %tile{t}[%tx, lane] : memref<4x16x{t}, "shared">, vector<16x{t}>
  irc_gpu.barrier
  %w{t} = irc_vector.load %tile{t}[3 - %tx, 15 - lane] : memref<4x16x{t}, "shared">, vector<16x{t}>
  irc_vector.store %w{t}, %tile{t}[3 - %tx, lane] : memref<4x16x{t}, "shared">, vector<16x{t}>
  irc_vector.store %w{t}, %y{t}[%tx * 16 + lane] : memref<64x{t}>, vector<16x{t}>
"""


@case(
    launched(
        ", ".join(f"%x{t}: memref<64x{t}>, %y{t}: memref<64x{t}>" for t in DTYPES),
        "".join(
            _SHIFT.format(t=t, one="1.0" if "f" in t else "true" if t == "i1" else 1)
            for t in DTYPES
        ),
        threads=4,
    )
)
def wide_accesses_of_every_type(kernel):
    sources = [(np.arange(64) % 5 - 2).astype(dtype) for dtype in DTYPES.values()]
    targets = [np.zeros_like(x) for x in sources]
    kernel(*(array for pair in zip(sources, targets, strict=True) for array in pair))
    for x, y in zip(sources, targets, strict=True):
        assert (y[::-1] == np.concatenate([np.ones(16, x.dtype), x[:48]])).all(), x.dtype


@case(
    launched(
        "%x: memref<3x5xf32>, %y: memref<5x3xf32>, %z: memref<8xf32>",
        """
        %tile = irc_vector.load %x[row, lane - 1] else -1.0 : memref<3x5xf32>, vector<3x5xf32>
        %turned = irc_vector.transpose %tile : vector<5x3xf32>
        %at = irc_vector.index row * 10 + lane : vector<5x3xindex>
        %whole = irc_vector.map arith.index_cast(%at) : vector<5x3xi32>
        %real = irc_vector.map arith.sitofp(%whole) : vector<5x3xf32>
        %sum = irc_vector.fma %turned, %real, %real : vector<5x3xf32>
        %low = irc_vector.test lane <= row : vector<5x3xi1>
        %kept = irc_vector.map arith.select(%low, %sum, %turned) : vector<5x3xf32>
        irc_vector.store %kept, %y[row, lane] : memref<5x3xf32>, vector<5x3xf32>

        %old = irc_vector.load %z[lane + 1] : memref<8xf32>, vector<3xf32>
        irc_vector.store %old, %z[lane + 2] : memref<8xf32>, vector<3xf32>
        %first = irc_affine.load %z[0] : memref<8xf32>
        %most = irc_vector.reduce maximumf %kept : vector<5x3xf32>
        irc_affine.store %most, %z[0] : memref<8xf32>
        irc_affine.accumulate addf %first, %z[7] : memref<8xf32>
        """,
    )
)
def vector_ops_and_the_order_of_accesses(kernel):
    x, y = np.arange(15, dtype=np.float32).reshape(3, 5), np.zeros((5, 3), np.float32)
    z = np.arange(1, 9, dtype=np.float32)
    kernel(x, y, z)
    turned, (row, lane) = (
        np.pad(x, [(0, 0), (1, 0)], constant_values=-1)[:, :5].T,
        np.indices((5, 3)),
    )
    assert (y == np.where(lane <= row, (turned + 1) * (row * 10 + lane), turned)).all()
    assert z.tolist() == [y.max(), 2, 2, 3, 4, 6, 7, 9]


_SHUFFLE = """
  %a{t} = irc_affine.load %x{t}[%tx] : memref<32x{t}>
  %b{t} = irc_gpu.shuffle %a{t} xor 5 : {t}
  irc_affine.store %b{t}, %x{t}[%tx] : memref<32x{t}>
"""


@case(
    launched(
        ", ".join(f"%x{t}: memref<32x{t}>" for t in DTYPES),
        "".join(_SHUFFLE.format(t=t) for t in DTYPES),
        threads=32,
    )
)
def shuffles_of_every_type(kernel):
    arrays = [(np.arange(32) % 7 - 3).astype(dtype) for dtype in DTYPES.values()]
    expected = [array[np.arange(32) ^ 5] for array in arrays]
    kernel(*arrays)
    assert all((got == want).all() for got, want in zip(arrays, expected, strict=True))


@case(
    launched(
        "%x: memref<10xi32>, %y: memref<3xi32>",
        """
        %part = irc_affine.alloc : memref<1x4xi32>
        %flat = irc_affine.view %part : memref<1x4xi32> to memref<4xi32>
        %sum = irc_affine.alloc : memref<i32>
        %zero = arith.constant 0 : i32
        irc_affine.store %zero, %sum[] : memref<i32>
        irc_affine.for %i = max(0, 1 - %tx) to min(4, 10 - %tx * 4) unrolled {
          %0 = irc_affine.load %x[%tx * 4 + %i] : memref<10xi32>
          irc_affine.store %0, %part[0, %i] : memref<1x4xi32>
          %1 = irc_affine.load %flat[%i] : memref<4xi32>
          irc_affine.accumulate addi %1, %sum[] : memref<i32>
        }
        %total = irc_affine.load %sum[] : memref<i32>
        irc_affine.store %total, %y[%tx] : memref<3xi32>
        """,
        threads=3,
    )
)
def an_unrolled_loop_with_tails(kernel):
    x, y = 2 ** np.arange(10, dtype=np.int32), np.zeros(3, np.int32)
    kernel(x, y)
    assert y.tolist() == [x[1:4].sum(), x[4:8].sum(), x[8:].sum()]


# Arithmetic

_SUMS = [
    "%tx * 1000000000 + 7",
    "(%tx * 3000000000) floordiv 7",
    "(%tx - 5) floordiv 3",
    "(%tx - 5) mod 3",
    "(%tx - 5) floordiv 4 + (%tx - 5) mod 8",
    "-%tx - 2147483645",
    "%n * 3 - %tx",
    "%tx floordiv 2 * 56 + %tx * 4",
    "%n floordiv 4 * 60 + %n",
    "(%n + %tx) floordiv 10",
    "(%tx - %n) mod 4294967296",
]


@case(
    launched(
        f"%n: index, %y: memref<{len(_SUMS)}x8xindex>",
        "".join(
            f"""%{n} = irc_affine.index {sum}
            irc_affine.store %{n}, %y[{n}, %tx] : memref<{len(_SUMS)}x8xindex>\n"""
            for n, sum in enumerate(_SUMS)
        ),
        threads=8,
    )
)
def indices_that_are_negative_or_need_64_bits(kernel):
    y, python = np.zeros((len(_SUMS), 8), np.int64), {"%": "", "floordiv": "//", "mod": "%"}
    for n in (-(2**40) - 1, BIG - 3):
        kernel(n, y)
        for row, sum in zip(y, _SUMS, strict=True):
            formula = re.sub("|".join(python), lambda word: python[word[0]], sum)
            assert (row == eval(formula, {"tx": np.arange(8), "n": np.full(8, n)})).all(), sum


_CONSTANTS = {
    "f32": ["0.1", "-0.0", "1.0e-45", "3.4028235e+38", "1.0e+20", "0xFF800000", "0x7FC00000"],
    "f64": ["0.1", "4.9e-324", "1.0e+300", "0x7FF0000000000000", "0x7FF8000000000000"],
    "f16": ["0.1", "6.0e-8", "0xFC00", "0x7E00"],
    "bf16": ["0.1", "0x7F80", "0x7FC0"],
    "i8": ["-128"],
    "i32": ["-2147483648", "2147483647"],
    "i64": ["-9223372036854775808", "9223372036854775807", "2147483648"],
}
_CONSTANT_PARAMETERS = ", ".join(f"%{t}: memref<{len(v)}x{t}>" for t, v in _CONSTANTS.items())
_CONSTANT_STORES = "".join(
    f"""%c{t}{n} = arith.constant {value} : {t}
    irc_affine.store %c{t}{n}, %{t}[{n}] : memref<{len(values)}x{t}>\n"""
    for t, values in _CONSTANTS.items()
    for n, value in enumerate(values)
)


@case(launched(_CONSTANT_PARAMETERS, _CONSTANT_STORES))
def constants(kernel):
    got, want = ([np.ones(len(v), DTYPES[t]) for t, v in _CONSTANTS.items()] for _ in range(2))
    kernel(*got)
    plain = f"func.func @main({_CONSTANT_PARAMETERS}) {{ {_CONSTANT_STORES} return }}"
    irc.compile(plain, target="reference")(*want)
    assert [array.tobytes() for array in got] == [array.tobytes() for array in want]


@case(
    launched(
        "%a: f32, %b: f32, %y: memref<f32>",
        """
        %square = arith.mulf %a, %a : f32
        %less = arith.subf %square, %b : f32
        irc_affine.store %less, %y[] : memref<f32>
        """,
    ),
    numerics="strict",
)
def strict_numerics(kernel):
    a, y = np.float32(1 + 2**-12), np.ones((), np.float32)
    kernel(a, a * a, y)
    assert y == 0


@case(
    launched(
        ", ".join(f"%a{t}: {t}, %y{t}: memref<{t}>" for t in DTYPES),
        "".join(f"irc_affine.store %a{t}, %y{t}[] : memref<{t}>\n" for t in DTYPES),
    )
)
def scalar_arguments_of_every_type(kernel):
    numbers = [pairs_of(t.replace("index", "i64"))[1][-1 if "i" in t else 5] for t in DTYPES]
    cells = [np.zeros((), number.dtype) for number in numbers]
    kernel(*(each for pair in zip(numbers, cells, strict=True) for each in pair))
    assert [cell[()] for cell in cells] == numbers


# Names

_WORDS = """int class linux errno NAN EOF M_PI expf exp threadIdx float4 make_float4 status stream
    maximumf_f32 infinity_f32 coordinate __syncthreads a.b a-b a$b v0 I size_t main_run"""
_NAMES = _WORDS.split()


@case(
    launched(
        "%launch: memref<4xf32>",
        """irc_affine.stage "end */ \\0A#error \\\\" { irc_affine.for %for = 0 to 1 {
        %start = irc_vector.load %launch[lane] : memref<4xf32>, vector<4xf32>
        %low = arith.constant 0xFF800000 : f32
        %one = irc_vector.reduce minimumf %start : vector<4xf32>
        """
        + "".join(
            f"%{name} = arith.addf %{last}, %{last} : f32\n"
            for last, name in zip(["one", *_NAMES], _NAMES, strict=False)
        )
        + f"""%sure = arith.cmpf ogt, %{_NAMES[-1]}, %low : f32
        cf.assert %sure, "??/\\0A*/ \\"\\\\"
        %0 = math.exp %low : f32
        %1 = arith.maximumf %0, %{_NAMES[-1]} : f32
        %2 = irc_vector.splat %1 : vector<4xf32>
        irc_vector.store %2, %launch[lane] : memref<4xf32>, vector<4xf32>
        }} }}""",
    )
    .replace("@work", '@"while(1); // \\C3\\A9\\0A"')
    .replace("@main", '@"0*/\\0A int"')
)
def hostile_names(kernel):
    x = np.array([3, 1, 2, 4], np.float32)
    kernel(x)
    assert (x == 2.0 ** len(_NAMES)).all()


# Failures

_GATHER = """
  %at = irc_affine.load %where[%tx] : memref<4xindex>
  %wanted = irc_affine.test %at + %n <= 100
  cf.assert %wanted, "too far"
  %0 = irc_vector.load %x[%at * 2 + lane] : memref<8xf32>, vector<2xf32>
  $barrier
  irc_vector.store %0, %y[%n + %tx, lane] : memref<5x2xf32>, vector<2xf32>
"""


def _gathering(barrier):
    parameters = "%x: memref<8xf32>, %where: memref<4xindex>, %n: index, %y: memref<5x2xf32>"
    text = launched(parameters, _GATHER.replace("$barrier", barrier), threads=4)

    def check(kernel):
        x, y = np.arange(8, dtype=np.float32), np.zeros((5, 2), np.float32)

        def call(last, n):
            return lambda: kernel(x, np.array([3, 2, 1, last]), n, y)

        raises_at(text, "%0 = ", "outside memref<8xf32>", call(4, 0))
        raises_at(text, "%0 = ", "outside memref<8xf32>", call(-(2**40), 0))
        raises_at(text, "irc_vector.store", "outside memref<5x2xf32>", call(0, 2))
        raises_at(text, "irc_vector.store", "outside memref<5x2xf32>", call(0, -BIG))
        raises_at(text, "cf.assert", "too far", call(BIG, 1))
        assert not y.any()
        call(0, 1)()
        assert y.tolist() == [[0, 0], [6, 7], [4, 5], [2, 3], [0, 1]]

    return Case(text, check)


LAUNCHES["failures_in_threads_that_return"] = _gathering("")
LAUNCHES["failures_before_a_barrier"] = _gathering("irc_gpu.barrier")

_TRUSTING = launched(
    "%n: index, %y: memref<4xi32>",
    """
    %fits = irc_affine.test 0 <= %n, %n <= 2
    cf.assert %fits, "does not fit"
    irc_gpu.barrier
    %one = arith.constant 1 : i32
    irc_affine.store %one, %y[%n + %tx] : memref<4xi32>
    """,
    threads=2,
)


@case(_TRUSTING)
def an_access_that_only_an_assertion_makes_safe(kernel):
    y = np.zeros(4, np.int32)
    raises_at(_TRUSTING, "cf.assert", "does not fit", lambda: kernel(4, y))
    kernel(2, y)
    assert y.tolist() == [0, 0, 1, 1]


# Host code

_HOST = """
func.func @main(%x: tensor<3x4xf32>, %steps: index, %pick: i32) -> (tensor<12xf32>, f32, i1) {
  %ramp = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %tens = arith.constant dense<10.0> : tensor<4xf32>
  %rows = irc_affine.from_tensor %x : tensor<3x4xf32>
  %first = irc_affine.from_tensor %ramp : tensor<4xf32>
  %second = irc_affine.from_tensor %tens : tensor<4xf32>
  %between = irc_affine.alloc : memref<3x4xf32>
  %result = irc_affine.alloc : memref<12xf32>
  %shaped = irc_affine.view %result : memref<12xf32> to memref<3x4xf32>
  irc_affine.for %i = 0 to 3 {
    func.call @add(%rows, %first, %between, %i) : $add
    %early = irc_affine.test %i <= %steps - 1
    irc_affine.if %early {
      func.call @add(%between, %second, %shaped, %i) : $add
    } else {
      func.call @add(%between, %first, %shaped, %i) : $add
    }
  }
  irc_affine.for %i = 3 to %steps {
    func.call @poke(%between, %i) : (memref<3x4xf32>, index) -> ()
  }
  %few = irc_affine.test %steps <= 4
  cf.assert %few, "too many steps"
  %zero = arith.constant 0 : i32
  %sane = arith.cmpi sge, %pick, %zero : i32
  cf.assert %sane, "a negative pick"
  %at = arith.index_cast %pick : i32 to index
  %inside = irc_affine.load %result[%at] : memref<12xf32>
  %beside = irc_affine.load %result[%at - 1] else 0.5 : memref<12xf32>
  %product = arith.mulf %inside, %beside : f32
  %0 = irc_affine.to_tensor %result : memref<12xf32>
  return %0, %product, %sane : tensor<12xf32>, f32, i1
}
""".replace("$add", "(memref<3x4xf32>, memref<4xf32>, memref<3x4xf32>, index) -> ()")
_HOST += kernel_text(
    "%x: memref<3x4xf32>, %w: memref<4xf32>, %y: memref<3x4xf32>, %row: index",
    """%a = irc_affine.load %x[%row, %tx] : memref<3x4xf32>
    %b = irc_affine.load %w[%tx] : memref<4xf32>
    %c = arith.addf %a, %b : f32
    irc_affine.store %c, %y[%row, %tx] : memref<3x4xf32>""",
    threads=4,
    name="add",
)
_HOST += kernel_text(
    "%y: memref<3x4xf32>, %column: index",
    """%zero = arith.constant 0.0 : f32
    irc_affine.store %zero, %y[0, %column] : memref<3x4xf32>""",
    name="poke",
)


@case(_HOST)
def host_loops_weights_and_scalar_results(kernel):
    x, ramp = np.arange(12, dtype=np.float32).reshape(3, 4), np.arange(1, 5)
    for steps, pick in ((2, 5), (4, 0)):
        expected = (x + ramp + np.where(np.arange(3)[:, None] < steps, 10, ramp)).ravel()
        result, product, sane = kernel(x, steps, pick)
        assert (result == expected).all()
        assert product == expected[pick] * (expected[pick - 1] if pick else 0.5)
        assert (product.dtype, sane) == (np.float32, True)
    raises_at(_HOST, "cf.assert %sane", "a negative pick", lambda: kernel(x, 0, -1))
    raises_at(_HOST, "%inside =", "outside memref<12xf32>", lambda: kernel(x, 0, 12))
    # The kernel's failure comes before the host's.
    raises_at(_HOST, "store %zero", "outside memref<3x4xf32>", lambda: kernel(x, 5, 0))
