"""Schedules by hand for a GPU: the book's, random ones, and those that once went wrong."""

import re

import numpy as np
import pytest
from cuda_runs import assert_like_reference, cuda_text
from fuzz import check_for_gpu

import irc
from examples.book.case import TOLERANCE, arguments_for
from examples.book.gpu import __main__ as book
from irc.api.cuda import lower
from irc.api.job import start_job
from irc.backends.cuda.simulator import Simulation
from irc.dialects.building import erase, ops_of
from irc.dialects.gpu import BarrierOp
from irc.errors import FaultWarning
from irc.targets.gpu import gpu_target

pytestmark = pytest.mark.usefixtures("host_compiler")

BOOK = {
    "vector_add": ([1003], False),
    "continuous_broadcast_add": ([141], False),
    "alternate_broadcast_add": ([141], False),
    "blocked_matmul": ([70], True),
    "tiled_convolution": ([3, 41], True),
    "virtual_thread_convolution": ([3, 41], False),
    "depthwise_convolution": ([2, 21], False),
    "max_pooling": ([3, 21], False),
    "average_pooling": ([3, 21], False),
    "batch_norm": ([3, 21], False),
}
"""Sizes that the tiles do not divide, and whether the schedule then has bank conflicts."""


@pytest.mark.parametrize("example", book.EXAMPLES, ids=lambda example: example.__name__)
def test_a_schedule_from_the_book(example, monkeypatch):
    sizes, has_conflicts = BOOK[example.__name__]
    case = example(*sizes)
    module, counts = book.as_scheduled(case), []
    monkeypatch.setattr("irc.api.cuda.cuda_passes", lambda *_: ())
    for _ in range(1 + has_conflicts):
        kernel = irc.compile(module, target="cuda-sim")
        assert case.error_of(kernel) <= TOLERANCE and kernel.report["races"] == 0
        assert len(kernel.report["launches"]) == 1
        counts.append(kernel.report["bank_conflicts"])
        assert counts[-1] == book.conflicts_in(module)
        irc.run_pipeline(module, "irc-avoid-bank-conflicts")
    assert book.conflicts_in(module) == counts[-1], "a second run of the pass found more to do"
    assert counts[0] > counts[1] if has_conflicts else counts == [0]


def test_the_books_command_prints_a_row_or_the_names(capsys):
    book.main(["batch_norm"])
    assert re.fullmatch(r"batch_norm +\S+ +0 +0 +0", capsys.readouterr().out.splitlines()[1])
    with pytest.raises(SystemExit, match="the examples are: vector_add, "):
        book.main(["softmax"])


@pytest.mark.parametrize("number", range(2))
def test_the_simulator_misses_neither_barrier_of_a_matmul(number):
    module = book.as_scheduled(book.matmul.blocked_matmul(64))
    erase(ops_of(module, BarrierOp)[number])
    kernel = irc.compile(module, target="cuda-sim")
    with pytest.warns(FaultWarning, match=r"(?s)races: .*shared '[ab]_shared'"):
        kernel(*arguments_for(kernel))


def test_the_simulator_catches_a_tail_without_its_guard():
    case = book.elementwise.vector_add(100)
    text, count = re.subn(
        r"if \((.*) < 100\)", r"if (\1 < 101)", cuda_text(case.module, case.schedule)
    )
    findings = Simulation(text).run("main_run", *np.zeros((3, 100), np.float32), None, None)
    assert count == findings.out_of_bounds == 1


@pytest.mark.parametrize("first", range(0, 30, 15))
def test_a_step_is_refused_or_keeps_the_result(first):
    applied = {name for seed in range(first, first + 15) for name in check_for_gpu(seed)}
    assert applied >= {"bind", "cache_read", "accumulate_at"}


def nest(loops, body):
    """`loops` is as in `i=4 k=8`. The body has a matrix `%x`, and `%y` to write."""
    heads = [f"irc_affine.for %{each.replace('=', ' = 0 to ')} {{" for each in loops.split()]
    text = f"""func.func @main(%x: X, %y: Y) {{
      irc_affine.stage "nest" {{ {" ".join(heads)}\n{body}\n{"}" * len(heads)} }}
      return
    }}"""
    return text.replace("X", "memref<8x70xi32>").replace("Y", "memref<8xi32>")


ROW_SUMS = nest(
    "i=8 k=70",
    """%0 = irc_affine.load %x[%i, %k] : X
    irc_affine.accumulate addi %0, %y[%i] unordered : Y""",
)
DOUBLED = nest(
    "i=8",
    """%0 = irc_affine.load %y[%i] : Y
    %1 = arith.addi %0, %0 : i32
    irc_affine.store %1, %y[%i] : Y""",
)
LESS_THE_FIRST = """func.func @main(%y: memref<8xi32>) {
  irc_affine.stage "nest" scheduled {
    %first = irc_affine.load %y[0] : memref<8xi32>
    irc_affine.for %i = 0 to 8 blockIdx.x {
      %0 = irc_affine.load %y[%i] : memref<8xi32>
      %1 = arith.subi %0, %first : i32
      irc_affine.store %1, %y[%i] : memref<8xi32>
    }
  }
  return
}"""
TRAPS = {
    "a tile of a load and a store": (DOUBLED, "accumulate_at i"),
    "a load before a grid that writes it": (LESS_THE_FIRST, ""),
    "virtual threads around a shared sum": (ROW_SUMS, "bind i virtual; bind k threadIdx.x"),
    "a shared sum with a peeled tail": (
        ROW_SUMS,
        "split k 8; bind i blockIdx.x; bind k_o threadIdx.x; split k_i 4 tail=peel",
    ),
    "a shared sum with a tail of vectors": (
        ROW_SUMS,
        "split k 4; bind i blockIdx.x; bind k_o threadIdx.x; vectorize k_i",
    ),
    "partial sums behind the test of a tail": (ROW_SUMS, "split i 3 tail=predicate; factor k"),
    "a shared copy in a vector": (ROW_SUMS, "cache_read x i space=shared; vectorize i"),
    "a shuffle in a loop that threads leave apart": (
        ROW_SUMS,
        "split i 3; split k 32; bind i_o threadIdx.y; bind k_i threadIdx.x",
    ),
}


def schedule_of(steps):
    return irc.Schedule.parse("\n".join(["version 1", "nest:", *steps.split("; ")]), "s.sched")


@pytest.mark.parametrize("name", TRAPS)
def test_a_schedule_that_is_easy_to_get_wrong(name):
    text, steps = TRAPS[name]
    assert_like_reference(text, schedule_of(steps), exact=True)


COPY = """func.func @main(%x: memref<70000x2048xf32>, %y: memref<70000x2048xf32>) {
  irc_affine.stage "nest" {
    irc_affine.for %i = 0 to 70000 {
      irc_affine.for %j = 0 to 2048 {
        %0 = irc_affine.load %x[%i, %j] : memref<70000x2048xf32>
        irc_affine.store %0, %y[%i, %j] : memref<70000x2048xf32>
      }
    }
  }
  return
}"""
MISTAKES = [
    (COPY, "bind j threadIdx.x", "asks for 2048 threads in a block, over the limit of 1024"),
    (COPY, "split j 128; bind j_i threadIdx.z", "128 threads along threadIdx.z, .* limit of 64"),
    (COPY, "bind i blockIdx.y", "70000 blocks along blockIdx.y, over the limit of 65535"),
    (
        COPY,
        "split i 8; bind i_o blockIdx.x; cache_read x i_o space=shared",
        "asks for 65536 bytes of shared memory, over the limit of 49152",
    ),
    (
        ROW_SUMS,
        "bind k blockIdx.x",
        r"would race\n.*\(i=0, k=0\) writes %y\[0\].*\(i=0, k=1\) then writes it",
    ),
    (ROW_SUMS, "bind i threadIdx.x; bind k blockIdx.x", "blocks must be outside those of threads"),
    (ROW_SUMS, "bind i threadidx.x", "did you mean 'threadIdx.x'"),
    (ROW_SUMS, "bind i threadIdx.x; cache_read x i space=shared", "a loop of threads"),
    (ROW_SUMS, "split k 7; bind k_o threadIdx.x; accumulate_at k_i", "'k_o' share the sum"),
    (ROW_SUMS, "cache_read x i by=i", "expected different loops inside it"),
    (ROW_SUMS, "cooperate", "its iterations would race"),
    (ROW_SUMS, "double_buffer", "it must stand directly in a loop"),
    (ROW_SUMS, "bind i blockIdx.x; cache_read x i space=shraed", "did you mean 'shared'"),
    (COPY, "split j 4; bind j_o blockIdx.x; cache_read x i space=shared", "cannot outlive a block"),
    (COPY, "bind i blockIdx.x; bind j blockIdx.y; cache_read x i", "'nest.cache' comes between"),
    (COPY, "split i 4; bind i_o blockIdx.x; bind j blockIdx.y", "loop 'i_i' comes between"),
    (
        ROW_SUMS,
        "bind i blockIdx.x; cache_read x i space=local; bind k threadIdx.x",
        "several threads use a local buffer",
    ),
]


@pytest.mark.parametrize(("text", "steps", "message"), MISTAKES, ids=[m[1] for m in MISTAKES])
def test_a_mistake_is_refused_at_its_step(text, steps, message):
    line = 3 + steps.count(";")
    with pytest.raises(irc.Error, match=rf"(?s)^s\.sched:{line}:1: error: [^\n]*{message}"):
        irc.compile(text, target="cuda-sim", schedule=schedule_of(steps))


def test_a_mistake_that_only_lowering_finds_is_blamed_on_no_later_step():
    steps = "split k 7; bind i blockIdx.x; bind k_o threadIdx.x; cache_read x i space=local"
    with pytest.raises(irc.Error, match=r"^s\.sched:6:1: error: several threads"):
        irc.compile(ROW_SUMS, target="cuda-sim", schedule=schedule_of(f"{steps}; unroll k_i"))


def test_a_buffer_that_is_too_large_is_blamed_on_the_step_that_made_it():
    steps = "split i 99; cache_read x i_o space=local; bind i_o blockIdx.x"
    with pytest.raises(irc.Error, match=r"^s\.sched:4:1: error: .*limit of 524288"):
        irc.compile(COPY, target="cuda-sim", schedule=schedule_of(steps))


def test_a_mistake_in_the_program_is_blamed_on_no_step():
    text = DOUBLED.replace("memref<8xi32>", "memref<?xi32>")
    with pytest.raises(irc.Error, match=r"^<string>:1:1: error: .* static shapes"):
        irc.compile(text, target="cuda-sim", schedule=schedule_of("split i 2"))


def transpose(rows, columns, type):
    x, y = f"memref<{rows}x{columns}x{type}>", f"memref<{columns}x{rows}x{type}>"
    return f"""func.func @main(%x: {x}, %y: {y}) {{
      irc_affine.stage "nest" {{
        irc_affine.for %i = 0 to {columns} {{ irc_affine.for %j = 0 to {rows} {{
          %0 = irc_affine.load %x[%j, %i] : {x}
          irc_affine.store %0, %y[%i, %j] : {y}
        }} }}
      }}
      return
    }}"""


TILED = (
    "tile i=32 j=32; bind i_o blockIdx.y; bind j_o blockIdx.x; bind i_i threadIdx.y; "
    "bind j_i threadIdx.x; cache_read x j_o space=shared"
)


@pytest.mark.parametrize("case", [(64, 96, "f32"), (70, 90, "f32"), (64, 64, "f16")])
def test_a_tile_that_is_fetched_in_vectors_and_read_in_columns_has_no_conflict(case):
    assert assert_like_reference(transpose(*case), schedule_of(TILED), exact=True).conflicts == 0


def remarks_of(steps):
    said = []
    job = start_job(transpose(64, 64, "f32"), "cuda", None, "fast", said.extend)
    lower(job, gpu_target(), schedule_of(steps))
    return "\n".join(each.message for each in said)


def test_a_barrier_is_explained_by_two_threads():
    pattern = r"of (thread \(x=\d+, y=\d+\)) writes .*\n(thread \(x=\d+, y=\d+\)) then reads it"
    writer, reader = re.search(pattern, remarks_of(TILED)).groups()
    assert writer != reader


def test_a_nest_that_is_left_to_one_thread_is_pointed_out():
    assert "loop 'i' runs in a single thread of the GPU" in remarks_of("parallelize i")
    assert "single thread" not in remarks_of(TILED)
