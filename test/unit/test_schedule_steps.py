"""Each step keeps a program's result, or is refused with a reason and changes nothing."""

import numpy as np
import pytest

import irc
from irc.dialects.functions import entry_of
from irc.schedule.apply import apply_step

MATMUL = """
func.func @main(%a: tensor<13x19xf32>, %b: tensor<19x21xf32>) -> tensor<13x21xf32> {
  %zero = arith.constant 0.0 : f32
  %x = irc_tensor.compute "square" [%i: 13, %k: 19] -> tensor<13x19xf32> {
    %0 = irc_tensor.read %a[%i, %k] : tensor<13x19xf32>
    %1 = arith.mulf %0, %0 : f32
    irc_tensor.yield %1 : f32
  }
  %c = irc_tensor.compute "matmul" [%i: 13, %j: 21] -> tensor<13x21xf32> {
    %sum = irc_tensor.reduce [%k: 19] addf(%zero) -> f32 {
      %0 = irc_tensor.read %x[%i, %k] : tensor<13x19xf32>
      %1 = irc_tensor.read %b[%k, %j] : tensor<19x21xf32>
      %2 = arith.mulf %0, %1 : f32
      irc_tensor.yield %2 : f32
    }
    %r = arith.maximumf %sum, %zero : f32
    irc_tensor.yield %r : f32
  }
  return %c : tensor<13x21xf32>
}"""

SKEWED = """
func.func @main(%a: memref<7x9xf32>) {
  affine.for %i = 1 to 7 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<7x9xf32>
      affine.store %x, %a[%i, %j] : memref<7x9xf32>
    }
  }
  return
}"""

ALIASED = """
func.func @main(%a: memref<4x4xf32>) {
  %flat = irc_affine.view %a : memref<4x4xf32> to memref<16xf32>
  irc_affine.for %i = 0 to 3 {
    %x = irc_affine.load %flat[%i * 4] : memref<16xf32>
    irc_affine.store %x, %a[%i + 1, 0] : memref<4x4xf32>
  }
  return
}"""

SCATTER = """
func.func @main(%to: memref<8xindex>, %a: memref<8xf32>, %b: memref<8xf32>) {
  irc_affine.for %i = 0 to 8 {
    %at = irc_affine.load %to[%i] : memref<8xindex>
    %x = irc_affine.load %a[%i] : memref<8xf32>
    irc_affine.store %x, %b[%at] : memref<8xf32>
  }
  return
}"""


OVERWRITES = """
func.func @main(%a: memref<6xf32>, %t: memref<6xf32>) {
  affine.for %i = 0 to 6 {
    %x = affine.load %a[0] : memref<6xf32>
    affine.store %x, %t[%i] : memref<6xf32>
  }
  affine.for %i = 0 to 6 {
    %x = affine.load %t[%i] : memref<6xf32>
    affine.store %x, %a[%i] : memref<6xf32>
  }
  return
}"""

SWAPS = """
func.func @main(%a: memref<6xf32>, %b: memref<6xf32>) {
  affine.for %i = 1 to 6 {
    %x = affine.load %b[%i - 1] : memref<6xf32>
    affine.store %x, %a[%i] : memref<6xf32>
    %y = affine.load %a[%i] : memref<6xf32>
    affine.store %y, %b[%i] : memref<6xf32>
  }
  return
}"""


STRIDED = """
func.func @main(%x: f32, %a: memref<8xf32>) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      affine.store %x, %a[%j * 2 + %i] : memref<8xf32>
    }
  }
  return
}"""


SCAN = """
func.func @main(%a: memref<8xf32>, %b: memref<8xf32>) {
  %zero = arith.constant 0.0 : f32
  %sums = memref.alloc() : memref<8xf32>
  affine.for %once = 0 to 1 {
    %last = affine.for %i = 0 to 8 iter_args(%sum = %zero) -> f32 {
      %x = affine.load %a[%i] : memref<8xf32>
      %next = arith.addf %sum, %x : f32
      affine.store %next, %sums[%i] : memref<8xf32>
      affine.yield %next : f32
    }
  }
  affine.for %i = 0 to 8 {
    %x = affine.load %sums[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}"""

CHOSEN = """
func.func @main(%which: i1, %a: memref<8xf32>, %b: memref<8xf32>) {
  %either = arith.select %which, %a, %b : memref<8xf32>
  irc_affine.for %i = 0 to 7 {
    %x = irc_affine.load %either[%i] : memref<8xf32>
    irc_affine.store %x, %a[%i + 1] : memref<8xf32>
  }
  return
}"""


def steps(text):
    return irc.Schedule.parse(text.replace(";", "\n")).steps


def lowered(text, schedule=""):
    module = irc.parse(text)
    irc.run_pipeline(module, "irc-import,irc-lower-to-loops")
    for step in steps(schedule):
        apply_step(entry_of(module), step)
    return module


@pytest.mark.parametrize(
    "schedule",
    [
        "matmul: split i 4; matmul: split i_i 3; matmul: split k 100",
        "matmul: merge i j; matmul: split i_j 16; matmul: reorder k i_j_i; matmul: vectorize i_j_i",
        "matmul: reorder k j i; matmul: parallelize j",
        "matmul: split i 4; square: compute_at matmul i_o; matmul: parallelize i_o",
        "matmul: split k 5; square: compute_at matmul k_o",
        "matmul.init: compute_at matmul j; matmul.finish: compute_at matmul j",
        "matmul: split j 8; reorder j_o i; matmul.finish: compute_at matmul j_o",
        "matmul: split j 8; matmul: reorder j_o i; matmul: cache_read 1 j_o",
        "matmul: split k 4; matmul: reorder k_o j; matmul: cache_write 0 k_o",
        "matmul: split k 8; matmul: factor k_i k_o; matmul: vectorize k_i",
        "matmul: split k 8; matmul: vectorize k_i",
        "matmul: split i 4; matmul: split j 16; matmul: reorder i_o j_o k i_i j_i;"
        "matmul.init: compute_at matmul j_o; matmul: cache_write 0 j_o;"
        "matmul: vectorize j_i; unroll i_i; parallelize i_o; parallelize j_o",
        "matmul: split j 4; matmul: reorder j_i k; matmul: vectorize j_i",
        "matmul.finish: vectorize j; matmul.finish: vectorize i",
        "matmul: split j 8 tail=peel; vectorize j_i; split i parts=3; split k 19 tail=exact",
        "matmul: split j 8; split j_i 4 tail=peel",
        "matmul: tile i=4 j=8 k=5; kernelize i_i k_i",
        "matmul: split i 4; reorder i_i i_o",
        "matmul: split k 4; unroll k_i; vectorize j",
        "matmul: split k 5; factor k_o; parallelize k_o",
        "square: inline",
        "matmul: compute_at matmul.finish j; matmul.finish: vectorize j",
        "matmul: compute_at matmul.finish i; matmul.finish: parallelize i",
        "matmul.init: fuse_loops i i stage=matmul; fuse_loops j j_1; distribute j",
        "matmul: split j 8; reorder j_o i; cache_read b j_o order=1,0 space=local",
        "matmul: cache_write 0 i order=1,0; cache_read arg1 j",
        "matmul.finish: split i 4; matmul: compute_at matmul.finish i_o",
    ],
)
@pytest.mark.parametrize("target", ["cpu", "reference"])
def test_a_legal_schedule_keeps_the_result(schedule, target):
    a, b = (np.random.default_rng(0).integers(-4, 5, s).astype("f") for s in [(13, 19), (19, 21)])
    module = lowered(MATMUL, schedule)
    assert irc.to_text(module) != irc.to_text(lowered(MATMUL))
    result = irc.compile(irc.to_text(module), target=target)(a, b)
    np.testing.assert_array_equal(result, np.maximum(a * a @ b, 0))


@pytest.mark.parametrize(
    ("text", "schedule", "reason"),
    [
        (SKEWED, "nest: reorder j i", "cannot reorder the loops as (j, i)"),
        (SKEWED, "nest: parallelize i", "iteration (i=1, j=1) writes %a[1, 1]"),
        (SKEWED, "nest: parallelize i", "iteration (i=2, j=0) then reads it"),
        (SKEWED, "nest: vectorize j; nest: vectorize i", "cannot vectorize loop 'i'"),
        (SKEWED, "nest: cache_read 0 i", "the loop also writes it"),
        (ALIASED, "nest: parallelize i", "cannot run loop 'i' in parallel"),
        (SCATTER, "nest: parallelize i", "cannot run loop 'i' in parallel"),
        (SCATTER, "nest: vectorize i", "computed separately in each lane"),
        (MATMUL, "matmul: parallelize k", "cannot run loop 'k' in parallel"),
        (MATMUL, "matmul.init: compute_at matmul k", "computed twice"),
        (MATMUL, "matmul.finish: compute_at matmul k", "computed twice"),
        (MATMUL, "matmul.finish: compute_at matmul.init j", "an op between the two stages"),
        (MATMUL, "matmul: compute_at square k", "computed twice"),
        (MATMUL, "matmul: parallelize i; square: compute_at matmul j", "'i' is parallel already"),
        (MATMUL, "matmul: split i 4 tail=exact", "4 does not divide its length, here 13"),
        (MATMUL, "matmul: split i 4 tail=never", "expected one of guard, peel, exact"),
        (MATMUL, "matmul: split i parts=-2", "expected a positive number"),
        (MATMUL, "matmul: tile i=4 j=-1", "expected a positive factor, got -1"),
        (SKEWED, "tile i=2 j=2", "cannot reorder the loops as (i_o, j_o, i_i, j_i)"),
        (SKEWED, "kernelize j i", "cannot vectorize loop 'i'"),
        (OVERWRITES, "nest: fuse_loops i i stage=nest_1", "cannot fuse loops 'i' and 'i'"),
        (OVERWRITES, "nest: inline", "not one that the function allocates"),
        (SWAPS, "distribute i", "cannot distribute loop 'i'"),
        (
            MATMUL,
            "matmul: cache_read c i",
            "it reads: 0 (square), 1 (b or arg1)",
        ),
        (MATMUL, "matmul: cache_read b i order=0,0", "must be a permutation of [0, 1]"),
        (MATMUL, "matmul: vectorize j; matmul: factor k", "'j' is vector already"),
        (STRIDED, "parallelize i; cache_write a i", "cannot run loop 'i' in parallel"),
        (SCAN, "nest_1: split i 3; nest: compute_at nest_1 i_o", "'i' carries a value"),
        (CHOSEN, "parallelize i", "cannot tell which other buffers this one overlaps"),
        (MATMUL, "matmul: compute_at matmul j", "in a loop of its own"),
        (MATMUL, "parallelize i", "name this step's stage"),
        (MATMUL, "matmul: merge i k", "not directly nested"),
        (MATMUL, "matmul: reorder i i", "named twice"),
        (MATMUL, "matmul: factor j i", "the element changes"),
        (MATMUL, "matmul: split i 0", "expected a positive factor, got 0"),
        (MATMUL, "matmul: split x 2", "there is no loop 'x'; the loops are: i, j, k"),
        (MATMUL, "matmal: split i 2", "there is no stage 'matmal'"),
        (MATMUL, "matmul: splat i 2", "did you mean 'split'?"),
        (MATMUL, "matmul: split i", "expected either a factor or a number of parts"),
        (MATMUL, "matmul: split i j", "expected an integer for factor, got 'j'"),
        (MATMUL, "matmul: unroll", "missing a required argument: 'loop'"),
        (MATMUL, "matmul: unroll i; matmul: unroll j; matmul: unroll k", "over 16384"),
    ],
)
def test_an_illegal_step_is_refused_and_changes_nothing(text, schedule, reason):
    *legal, illegal = schedule.split(";")
    module = lowered(text, ";".join(legal))
    before = irc.to_text(module)
    with pytest.raises(irc.Error) as refusal:
        apply_step(entry_of(module), *steps(illegal))
    assert reason in str(refusal.value)
    assert str(refusal.value).startswith("<schedule>:1:")
    assert irc.to_text(module) == before


def test_a_strict_sum_keeps_its_order():
    strict = MATMUL.replace(
        "-> tensor<13x21xf32> {", '-> tensor<13x21xf32> attributes {irc.numerics = "strict"} {', 1
    )
    for schedule in (
        "matmul: split k 8; matmul: vectorize k_i",
        "matmul: split k 19; matmul: factor k_i k_o",
    ):
        lowered(MATMUL, schedule)
        with pytest.raises(irc.Error):
            lowered(strict, schedule)


def test_compile_applies_a_schedule_and_schedules_the_other_stages():
    given = steps(
        "matmul: pack j 8; matmul: split j 8; matmul: reorder k j_i; matmul: vectorize j_i"
    )
    kernel = irc.compile(MATMUL, schedule=irc.Schedule(given))
    a, b = np.ones((13, 19), "f"), np.arange(19 * 21, dtype="f").reshape(19, 21)
    np.testing.assert_array_equal(kernel(a, b), a @ b)
    applied = kernel.schedule.steps
    own = [step for step in applied if step.stage == "matmul"]
    assert own == given
    assert {step.stage for step in applied} >= {"square", "matmul.finish"}


@pytest.mark.parametrize("bounds", [(0, 5), (3, 12), (0, 12)])
@pytest.mark.parametrize("factor", [1, 4])
def test_a_cache_is_loaded_where_a_fill_does_not_reach(bounds, factor):
    text = f"""func.func @main(%a: memref<12xf32>) {{
      %one = arith.constant 1.0 : f32
      affine.for %i = {bounds[0]} to {bounds[1]} {{
        affine.store %one, %a[%i] : memref<12xf32>
      }}
      affine.for %j = 0 to 12 {{
        %x = affine.load %a[%j] : memref<12xf32>
        %y = arith.addf %x, %x : f32
        affine.store %y, %a[%j] : memref<12xf32>
      }}
      return
    }}"""
    placed = f"nest_1: split j {factor}; nest: compute_at nest_1 j_o; nest_1: cache_write a j_o"
    module = lowered(text, placed)
    assert ("nest_1.load" in irc.to_text(module)) == (bounds != (0, 12))
    a, expected = np.full(12, 7, "f"), np.full(12, 14, "f")
    expected[slice(*bounds)] = 2
    irc.compile(module)(a)
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("target", ["cpu", "reference"])
@pytest.mark.parametrize("step", ["square: compute_at blur i_o", "cache_read 0 i_o"])
def test_a_padded_read_keeps_its_border_in_a_small_buffer(step, target):
    text = """func.func @main(%a: tensor<21xf32>) -> tensor<21xf32> {
      %s = irc_tensor.compute "square" [%i: 21] -> tensor<21xf32> {
        %0 = irc_tensor.read %a[%i] : tensor<21xf32>
        %1 = arith.mulf %0, %0 : f32
        irc_tensor.yield %1 : f32
      }
      %b = irc_tensor.compute "blur" [%i: 21] -> tensor<21xf32> {
        %0 = irc_tensor.read %s[%i - 1] else 5.0 : tensor<21xf32>
        %1 = irc_tensor.read %s[%i + 1] else 7.0 : tensor<21xf32>
        %2 = arith.addf %0, %1 : f32
        irc_tensor.yield %2 : f32
      }
      return %b : tensor<21xf32>
    }"""
    module = lowered(text, f"blur: split i 8; {step}; blur: parallelize i_o; vectorize i_i")
    assert "alloc : memref<10xf32>" in irc.to_text(module)
    a = np.arange(21, dtype="f")
    padded = np.pad(a * a, 1, constant_values=(5, 7))
    np.testing.assert_array_equal(irc.compile(module, target=target)(a), padded[:-2] + padded[2:])


@pytest.mark.parametrize("n", [0, 3, 8])
def test_a_two_dimensional_vector_with_a_tail_of_any_length(n):
    text = """func.func @main(%a: memref<5x9xf32>, %b: memref<4x8xf32>, %n: index) {
      %zero = arith.constant 0.0 : f32
      affine.for %i = 0 to 4 {
        affine.for %j = 0 to min affine_map<()[n] -> (n, 8)>()[%n] {
          affine.store %zero, %a[%i + 1, %j] : memref<5x9xf32>
          %x = affine.load %a[%i, %j + 1] : memref<5x9xf32>
          affine.store %x, %b[%i, %j] : memref<4x8xf32>
        }
      }
      return
    }"""
    a, b, expected = np.ones((5, 9), "f"), np.full((4, 8), 9, "f"), np.full((4, 8), 9, "f")
    irc.compile(lowered(text, "vectorize j; vectorize i"))(a, b, n)
    expected[:, :n] = 1
    expected[1:, : max(n - 1, 0)] = 0
    np.testing.assert_array_equal(b, expected)
