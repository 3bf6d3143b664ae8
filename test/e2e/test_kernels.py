"""Equal kernels are compiled once, and nothing that a user sees depends on it."""

import re

import numpy as np
import pytest
from layered_programs import after, check_dense, dense_case, dense_layers
from upstream_runner import upstream_kernel
from xdsl.dialects.func import CallOp

import irc
from irc.backends.cpu.emitter import emit
from irc.dialects.affine import StageOp
from irc.dialects.functions import entry_of, functions_in, is_strict, set_numerics
from irc.dialects.kernels import is_kernel
from irc.schedule.nests import nest_of_stage
from irc.targets.cpu import cpu_target

OUTLINE = "irc-import,irc-fuse,irc-lower-to-loops,irc-outline-kernels"
LAYERS = dense_layers(3)


def kernels_in(module):
    return [function for function in functions_in(module) if is_kernel(function)]


def with_weight(first):
    """Three small layers, of which the first has a constant weight."""
    text = dense_layers(3, 4, 6).replace(", %w0: tensor<6x6xf32>", "")
    constant = f"%w0 = arith.constant dense<{first.tolist()}> : tensor<6x6xf32>"
    return text.replace("%c0 =", f"{constant}\n%c0 =")


def test_equal_layers_are_emitted_once_and_not_inlined():
    module = after(dense_layers(4), "irc-cpu")
    calls = [op for op in module.walk() if isinstance(op, CallOp)]
    assert len(calls) >= 4 > len(kernels_in(module))
    assert len({call.location for call in calls}) >= 4
    llvm = emit(entry_of(module), cpu_target()).llvm
    assert len(re.findall(r"define .*\.kernel.* noinline", llvm)) == len(kernels_in(module))
    check_dense(irc.compile(module), 4)


@pytest.mark.parametrize("target", ["reference", "cpu"])
def test_outlined_text_runs_and_counts_the_same_work(target):
    text = dense_layers(3, 4, 6)
    kernel = irc.compile(irc.to_text(after(text, OUTLINE)), target=target)
    check_dense(kernel, 3, 4, 6)
    assert kernel.report["flops"] == irc.compile(text, target="reference").report["flops"]


def test_exported_kernels_compile_again():
    text = irc.to_text(after(LATE_OPERAND, f"{OUTLINE},irc-export"))
    assert "call @sum" in text and "irc_affine" not in text
    a, b, y = np.ones((64, 64), np.float32), np.ones(64, np.float32), np.empty(64, np.float32)
    irc.compile(text)(a, b, y)
    assert y.tolist() == [64] * 32 + [65] * 32


def test_exported_kernels_with_weights_run_under_upstream(mlir_opt):
    arguments, expected = dense_case(3, 4, 6)
    text = irc.to_text(after(with_weight(arguments.pop(1)), "irc-cpu,irc-export"))
    assert "call @" in text
    with upstream_kernel(mlir_opt, text) as kernel:
        np.testing.assert_allclose(kernel(*arguments)[0], expected, rtol=1e-4, atol=1e-5)


def test_a_kernel_of_upstream_ops_is_inlined_and_may_alias():
    text = """func.func private @shift(%a: memref<64xf32>, %b: memref<64xf32>)
        attributes {irc.kernel} {
      affine.for %i = 0 to 63 {
        %v = affine.load %a[%i] : memref<64xf32>
        affine.store %v, %b[%i + 1] : memref<64xf32>
      }
      return
    }
    func.func @main(%x: memref<64xf32>) {
      func.call @shift(%x, %x) : (memref<64xf32>, memref<64xf32>) -> ()
      return
    }"""
    x = np.arange(1, 65, dtype=np.float32)
    irc.compile(text)(x)
    assert (x == 1).all()


def test_strict_numerics_carry_over():
    module = irc.parse(LAYERS)
    set_numerics(module, "strict")
    irc.run_pipeline(module, "irc-cpu")
    assert kernels_in(module) and all(map(is_strict, kernels_in(module)))
    assert "irc_vector.fma" not in irc.to_text(module)


def test_the_schedule_lists_every_copy_and_replays():
    kernel = irc.compile(LAYERS)
    reordered = {step.stage for step in kernel.schedule if step.primitive == "kernelize"}
    assert {"matmul", "matmul_1", "matmul_2"} <= reordered
    again = irc.compile(LAYERS, schedule=irc.Schedule.parse(str(kernel.schedule)))
    assert sorted(again.report["schedule"]) == sorted(kernel.report["schedule"])
    check_dense(again, 3)


@pytest.mark.parametrize("source", [LAYERS, irc.to_text(after(LAYERS, OUTLINE))], ids=["", "again"])
def test_a_step_changes_only_the_copy_that_it_names(source):
    kernel = irc.compile(source, schedule=irc.Schedule.parse("matmul_1:\n  split k 7\n"))
    splits = [step.stage for step in kernel.schedule if step.arguments == ("k", 7)]
    assert splits == ["matmul_1"]
    check_dense(kernel, 3)


def test_a_weight_is_known_inside_its_kernel_and_tells_kernels_apart():
    text = with_weight(np.arange(36.0).reshape(6, 6))
    stages = (op for op in after(text, OUTLINE).walk() if isinstance(op, StageOp))
    nests = [nest for nest in map(nest_of_stage, stages) if nest.reducing]
    assert [[read.constant for read in nest.reads] for nest in nests] == [
        [False, True],
        [False, False],
    ]


def nest(name, body, size=8):
    return f'irc_affine.stage "{name}" {{ irc_affine.for %i = 0 to {size} {{\n{body}\n}} }}\n'


def gather(name, indices):
    return nest(
        name,
        f"""%n = irc_affine.load {indices}[%i] : memref<8xindex>
        %v = irc_affine.load %x[%n] : memref<8xf32>
        irc_affine.store %v, %y[%i] : memref<8xf32>""",
    )


@pytest.mark.parametrize("bad", [0, 1])
def test_a_failure_is_reported_in_the_copy_that_fails(bad):
    text = f"""func.func @main(%a: memref<8xindex>, %b: memref<8xindex>, %x: memref<8xf32>,
    %y: memref<8xf32>) {{\n{gather("first", "%a")}{gather("second", "%b")} return }}"""
    indices = [np.arange(8), np.arange(8)]
    indices[bad][5] = 8
    with pytest.raises(irc.Error, match="outside") as failure:
        irc.compile(text)(*indices, np.zeros(8, np.float32), np.zeros(8, np.float32))
    lines = [n for n, line in enumerate(text.splitlines(), 1) if "%x[%n]" in line]
    assert failure.value.diagnostics[0].position.line == lines[bad]


def test_constants_that_differ_in_the_sign_of_zero_are_not_shared():
    def fill(name, value):
        return nest(name, f"irc_affine.store {value}, %{name}[%i] : memref<8xf32>")

    text = f"""func.func @main(%a: memref<8xf32>, %b: memref<8xf32>) {{
      %plus = arith.constant 0.0 : f32
      %minus = arith.constant -0.0 : f32
      {fill("a", "%plus")}{fill("b", "%minus")} return }}"""
    a, b = np.ones((2, 8), np.float32)
    irc.compile(text)(a, b)
    assert not np.signbit(a).any() and np.signbit(b).all()


def test_two_views_of_one_buffer_keep_their_dependence():
    shift = """%v = irc_affine.load %flat[%i] : memref<8xf32>
    irc_affine.store %v, %rows[(%i + 1) floordiv 4, (%i + 1) mod 4] : memref<2x4xf32>"""
    double = """%v = irc_affine.load %flat[%i] : memref<8xf32>
    %w = arith.addf %v, %s : f32
    irc_affine.store %w, %flat[%i] : memref<8xf32>"""
    text = f"""func.func @main(%rows: memref<2x4xf32>, %s: f32) {{
      %flat = irc_affine.view %rows : memref<2x4xf32> to memref<8xf32>
      {nest("shift", shift, 7)}{nest("add", double)} return }}"""
    assert len(kernels_in(after(text, OUTLINE))) == 2
    rows = np.arange(3, 11, dtype=np.float32).reshape(2, 4)
    irc.compile(text)(rows, 2.0)
    assert (rows == 5).all()


SUM = """irc_affine.for %k = 0 to 64 {
  %v = irc_affine.load %a[%k, %i] : memref<64x64xf32>
  irc_affine.accumulate addf %v, %sums[%i] : memref<64xf32>
}"""
ADD = """%s = irc_affine.load %sums[%i] : memref<64xf32>
%t = irc_affine.load %b[%i] : memref<64xf32>
%u = arith.addf %s, %t : f32
irc_affine.store %u, %y[%i] : memref<64xf32>"""
LATE_OPERAND = f"""func.func @main(%a: memref<64x64xf32>, %b: memref<64xf32>, %y: memref<64xf32>) {{
  %sums = irc_affine.alloc : memref<64xf32>
  %zero = arith.constant 0.0 : f32
  {nest("clear", "irc_affine.store %zero, %sums[%i] : memref<64xf32>", 64)}
  {nest("sum", SUM, 64)}
  {nest("late", "irc_affine.store %zero, %b[%i floordiv 2] : memref<64xf32>", 64)}
  {nest("add", ADD, 64)}
  return
}}"""


def test_a_group_is_gathered_past_a_stage_that_feeds_it_and_its_steps_replay():
    module = after(LATE_OPERAND, OUTLINE)
    assert [op.callee.string_value() for op in module.walk() if isinstance(op, CallOp)] == [
        "late",
        "sum",
    ]
    steps = irc.Schedule.parse("sum:\n  split i 16\nadd:\n  compute_at sum i_o\n")
    for schedule in (None, steps, irc.compile(LATE_OPERAND).schedule):
        a, b, y = np.ones((64, 64), np.float32), np.ones(64, np.float32), np.empty(64, np.float32)
        irc.compile(LATE_OPERAND, schedule=schedule)(a, b, y)
        assert y.tolist() == [64] * 32 + [65] * 32


def test_a_group_is_cut_where_another_stage_must_run_within_it():
    text = LATE_OPERAND.replace(
        "irc_affine.store %zero, %b[%i floordiv 2] : memref<64xf32>",
        """irc_affine.store %zero, %b[%i floordiv 2] : memref<64xf32>
        irc_affine.store %zero, %a[0, %i] : memref<64x64xf32>""",
    )
    assert len(kernels_in(after(text, OUTLINE))) == 3
    a, b, y = np.ones((64, 64), np.float32), np.ones(64, np.float32), np.empty(64, np.float32)
    irc.compile(text)(a, b, y)
    assert y.tolist() == [64] * 32 + [65] * 32 and not a[0].any()


def test_run_time_sizes_stay_with_their_assertions():
    kernel = irc.compile(dense_layers(2, "?"))
    for rows in (1, 13):
        arguments, expected = dense_case(2, rows)
        np.testing.assert_allclose(kernel(*arguments), expected, rtol=1e-4, atol=1e-5)
