"""Each step keeps a program's result, or is refused with a reason and changes nothing."""

import numpy as np
import pytest

import irc
from irc.dialects.functions import entry_of
from irc.schedule.primitives import apply_step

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


def steps(text):
    words = (line.split() for line in text.split(";") if line.strip())
    return [irc.Step(*(int(w) if w.lstrip("-").isdigit() else w for w in line)) for line in words]


def lowered(text, schedule=""):
    module = irc.parse(text)
    irc.run_pipeline(module, "irc-import,irc-lower-to-loops")
    for step in steps(schedule):
        apply_step(entry_of(module), step)
    return module


@pytest.mark.parametrize(
    "schedule",
    [
        "split matmul i 4; split matmul i_i 3; split matmul k 100",
        "merge matmul i j; split matmul i_j 16; reorder matmul k i_j_i; vectorize matmul i_j_i",
        "reorder matmul k j i; parallelize matmul j",
        "split matmul i 4; compute_at square matmul i_o; parallelize matmul i_o",
        "split matmul k 5; compute_at square matmul k_o",
        "compute_at matmul.init matmul j; compute_at matmul.finish matmul j",
        "split matmul j 8; reorder matmul j_o i; compute_at matmul.finish matmul j_o",
        "split matmul j 8; reorder matmul j_o i; cache_read matmul 1 j_o",
        "split matmul k 4; reorder matmul k_o j; cache_write matmul 0 k_o",
        "split matmul k 8; factor matmul k_i k_o; vectorize matmul k_i",
        "split matmul k 8; vectorize matmul k_i",
        "split matmul i 4; split matmul j 16; reorder matmul i_o j_o k i_i j_i;"
        "compute_at matmul.init matmul j_o; cache_write matmul 0 j_o;"
        "vectorize matmul j_i; unroll matmul i_i; parallelize matmul i_o; parallelize matmul j_o",
        "split matmul j 4; reorder matmul j_i k; vectorize matmul j_i",
        "vectorize matmul.finish j; vectorize matmul.finish i",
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
        (SKEWED, "reorder nest j i", "cannot reorder the loops as (j, i)"),
        (SKEWED, "parallelize nest i", "iteration (i=1, j=1) writes %a[1, 1]"),
        (SKEWED, "parallelize nest i", "iteration (i=2, j=0) then reads it"),
        (SKEWED, "vectorize nest j; vectorize nest i", "cannot vectorize loop 'i'"),
        (SKEWED, "cache_read nest 0 i", "the loop also writes it"),
        (ALIASED, "parallelize nest i", "cannot run loop 'i' in parallel"),
        (SCATTER, "parallelize nest i", "cannot run loop 'i' in parallel"),
        (SCATTER, "vectorize nest i", "computed separately in each lane"),
        (MATMUL, "parallelize matmul k", "cannot run loop 'k' in parallel"),
        (MATMUL, "compute_at matmul.init matmul k", "computed twice"),
        (MATMUL, "compute_at matmul.finish matmul k", "computed twice"),
        (MATMUL, "compute_at matmul.finish matmul.init j", "an op between the two stages"),
        (MATMUL, "compute_at matmul matmul.finish i", "must store once to each element"),
        (MATMUL, "parallelize matmul i; compute_at square matmul j", "'i' is parallel already"),
        (MATMUL, "split matmul i 4; reorder matmul i_i i_o", "the bounds of 'i_i' use 'i_o'"),
        (MATMUL, "merge matmul i k", "not directly nested"),
        (MATMUL, "reorder matmul i i", "named twice"),
        (MATMUL, "factor matmul j i", "the element changes"),
        (MATMUL, "split matmul i 0", "expected a positive factor, got 0"),
        (MATMUL, "split matmul x 2", "there is no loop 'x'; the loops are: i, j, k"),
        (MATMUL, "split matmal i 2", "there is no stage 'matmal'"),
        (MATMUL, "splat matmul i 2", "did you mean 'split'?"),
        (MATMUL, "split matmul i", "takes a stage and then (loop: str, factor: int)"),
        (MATMUL, "unroll matmul i; unroll matmul j; unroll matmul k", "over 16384"),
    ],
)
def test_an_illegal_step_is_refused_and_changes_nothing(text, schedule, reason):
    *legal, illegal = schedule.split(";")
    module = lowered(text, ";".join(legal))
    before = irc.to_text(module)
    with pytest.raises(irc.Error) as refusal:
        apply_step(entry_of(module), *steps(illegal))
    assert reason in str(refusal.value)
    assert f"in the step: {illegal.strip()}" in str(refusal.value)
    assert irc.to_text(module) == before


def test_a_strict_sum_keeps_its_order():
    strict = MATMUL.replace(
        "-> tensor<13x21xf32> {", '-> tensor<13x21xf32> attributes {irc.numerics = "strict"} {', 1
    )
    for schedule in (
        "split matmul k 8; vectorize matmul k_i",
        "split matmul k 19; factor matmul k_i k_o",
    ):
        lowered(MATMUL, schedule)
        with pytest.raises(irc.Error):
            lowered(strict, schedule)


def test_compile_applies_a_schedule_and_schedules_the_other_stages():
    given = steps("pack matmul j 8; split matmul j 8; reorder matmul k j_i; vectorize matmul j_i")
    kernel = irc.compile(MATMUL, schedule=irc.Schedule(given))
    a, b = np.ones((13, 19), "f"), np.arange(19 * 21, dtype="f").reshape(19, 21)
    np.testing.assert_array_equal(kernel(a, b), a @ b)
    applied = kernel.report["schedule"]
    assert applied[:4] == list(map(str, given))
    assert {step.split()[1] for step in applied[4:]} >= {"square", "matmul.finish"}
    assert "matmul" not in {step.split()[1] for step in applied[4:]}
