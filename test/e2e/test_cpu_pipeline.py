"""What holds of the CPU pipeline as a whole, and of each pass in it."""

import re
from pathlib import Path

import numpy as np
import pytest
from programs import PROGRAMS, Program
from random_programs import Network
from xdsl.dialects.builtin import FileLineColLoc

import irc
from irc.backends.cpu.emitter import emit
from irc.dialects.affine import StageOp
from irc.dialects.functions import entry_of
from irc.passes.cpu import CpuPipeline, cpu_passes
from irc.passes.manager import run_passes
from irc.passes.registry import PASSES
from irc.schedule.recorder import recording
from irc.targets.cpu import cpu_target
from irc.transforms.outline import fingerprint, inline_kernels

EXAMPLE = Path(__file__).parents[2] / "examples" / "resnet_conv.mlir"
SAMPLES = {"example": EXAMPLE.read_text().replace("256", "32")}
SAMPLES |= {f"random-{seed}": Network(seed).text for seed in (1, 4, 9)}
EVERY_FOURTH = list(PROGRAMS)[::4]
FOLDABLE = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %w = arith.constant dense<[1.0, 4.0, 9.0]> : tensor<3xf32>
  %roots = math.sqrt %w : tensor<3xf32>
  %y = arith.mulf %x, %roots : tensor<3xf32>
  return %y : tensor<3xf32>
}"""
CHEAPENED = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %three = arith.constant dense<3.0> : tensor<3xf32>
  %third = arith.divf %x, %three : tensor<3xf32>
  %y = math.exp %third : tensor<3xf32>
  return %y : tensor<3xf32>
}"""
HALF_READ = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %both:2 = irc_tensor.compute "both" [%i: 3] -> tensor<3xf32>, tensor<3xf32> {
    %at = arith.maxsi %i, %i : index
    %0 = irc_tensor.read %x[%at] : tensor<3xf32>
    %1 = arith.negf %0 : f32
    irc_tensor.yield %0, %1 : f32, f32
  }
  return %both#1 : tensor<3xf32>
}"""
SCALED = """func.func @main(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<3x2xf32>
  %halves = arith.constant dense<0.5> : tensor<3x2xf32>
  %xw = linalg.matmul ins(%x, %w : tensor<3x2xf32>, tensor<2x2xf32>)
    outs(%zeros : tensor<3x2xf32>) -> tensor<3x2xf32>
  %y = arith.mulf %xw, %halves : tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}"""


def padded(size, before, after):
    kinds = f"tensor<2x{size}xf32>", f"tensor<2x{before + size + after}xf32>"
    text = f"""func.func @main(%x: {kinds[0]}) -> {kinds[1]} {{
      %y = irc_tensor.compute "pad" [%i: 2, %j: {before + size + after}] -> {kinds[1]} {{
        %0 = irc_tensor.read %x[%i, %j - {before}] else 7.0 : {kinds[0]}
        irc_tensor.yield %0 : f32
      }}
      return %y : {kinds[1]}
    }}"""
    return Program(text, lambda x: np.pad(x, ((0, 0), (before, after)), constant_values=7), {})


PASS_SAMPLES = [
    Program(SCALED, lambda x: x @ [[1, 2], [3, 4]] / 2, {}),
    Program(HALF_READ, lambda x: -x, {}),
    padded(300, 1, 2),
    Program(CHEAPENED, lambda x: np.exp(x / 3), {}),
    *map(PROGRAMS.get, ["padded_conv", "dense_layer", "matmul_f16", "pack_and_unpack"]),
    Program(FOLDABLE, lambda x: x * [1, 2, 3], {}),
]


def llvm_of(text):
    """Without the names of values, which follow the hints in the text."""
    module = irc.parse(text)
    run_passes(module, [CpuPipeline(threads=2)])  # Parsing has verified it.
    program = emit(entry_of(module), cpu_target())
    code = re.sub(r"%[\w.]+", "%", program.llvm)
    return code, [constant.tobytes() for constant in program.constants]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.slow
def test_the_text_after_any_pass_compiles_to_the_same_code(name):
    texts = {}
    run_passes(
        irc.parse(SAMPLES[name]),
        [CpuPipeline(threads=2)],
        [lambda member, module, _: texts.setdefault(irc.to_text(module), member.name)],
    )
    expected = llvm_of(SAMPLES[name])
    assert len(texts) >= 4
    for text, after in texts.items():
        assert llvm_of(text) == expected, after


@pytest.mark.parametrize("name", ["example", *EVERY_FOURTH])
def test_every_op_keeps_a_source_location(name):
    def check(member, module, _):
        for op in module.body.walk():
            assert isinstance(op.location, FileLineColLoc), f"{op.name} after {member.name}"

    text = SAMPLES.get(name) or PROGRAMS[name].text
    run_passes(irc.parse(text), [CpuPipeline()], [check])


def test_a_multiply_add_points_at_its_convolution():
    module = irc.parse(EXAMPLE.read_text())
    irc.run_pipeline(module, "irc-cpu")
    lines = {op.location.line.data for op in module.walk() if op.name == "irc_vector.fma"}
    assert [EXAMPLE.read_text().splitlines()[n - 1].split()[2] for n in lines] == [
        "linalg.conv_2d_nchw_fchw"
    ]


@pytest.mark.parametrize("seed", range(16))
def test_the_automatic_schedule_replays_as_text(seed):
    """Each nest is the same. Which of them share a kernel may differ."""
    text = SAMPLES["example"] if seed == 0 else Network(seed).text

    def lowered(schedule):
        module = irc.parse(text)
        with recording() as steps:
            run_passes(module, cpu_passes(cpu_target(), 2, schedule))
        inline_kernels(entry := entry_of(module))
        stages = (op for op in entry.body.ops if isinstance(op, StageOp))
        return {stage.stage.data: fingerprint([stage]) for stage in stages}, irc.Schedule(steps)

    code, automatic = lowered(None)
    again, replayed = lowered(irc.Schedule.parse(str(automatic)))
    assert again == code
    assert sorted(map(str, replayed)) == sorted(map(str, automatic))


CALLS = {"irc-tile": "{sizes=2,3}", "irc-interchange": "{order=1,0}"}
DEVICES = ("cuda", "accel", "vta", "nki")
TESTED_APART = {name for name, member in PASSES.items() if member.__module__.endswith(DEVICES)}
TESTED_APART |= {"irc-apply-schedule", "irc-export", "irc-virtual-threads"}
TESTED_APART |= {"irc-cpu-layers", "irc-roll-buffers", "irc-share-reciprocals"}
"""They act on none of the samples, or give what only a simulator runs."""


@pytest.mark.parametrize("name", sorted(set(PASSES) - TESTED_APART))
def test_each_pass_alone_keeps_results(name):
    """The interpreter runs the pass's output, so no later pass can mend or hide a fault."""
    members = [member.name for member in CpuPipeline().passes()]
    on_loops = PASSES[name].__module__.endswith("loops")
    earlier = members[: members.index(name)] if name in members else ["irc-import"]
    earlier += ["irc-lower-to-loops"] * on_loops
    changed = 0
    for program in PASS_SAMPLES:
        module = irc.parse(program.text)
        irc.run_pipeline(module, ",".join(earlier))
        before = irc.to_text(module)
        irc.run_pipeline(module, name + CALLS.get(name, ""))
        changed += irc.to_text(module) != before
        program.check(irc.compile(irc.to_text(module), target="reference"))
    assert changed


@pytest.mark.parametrize("size", [5, 191, 256, 257])
@pytest.mark.parametrize(("before", "after"), [(1, 0), (0, 130), (64, 64), (129, 3)])
def test_a_peeled_pad_is_right(size, before, after):
    program = padded(size, before, after)
    program.check(irc.compile(program.text))


@pytest.mark.parametrize("block", [3, 8, 64])
@pytest.mark.parametrize("name", [n for n in PROGRAMS if "conv" in n or "matmul" in n][::3])
def test_a_program_that_is_packed_by_hand_compiles(name, block):
    module = irc.parse(PROGRAMS[name].text)
    irc.run_pipeline(module, f"irc-import,irc-fuse,irc-pack{{block={block}}}")
    PROGRAMS[name].check(irc.compile(module))


GATHER = """func.func @main(%x: tensor<9xf32>, %at: tensor<40000xindex>) -> tensor<40000xf32> {
  %y = irc_tensor.compute "gather" [%i: 40000] -> tensor<40000xf32> {
    %0 = irc_tensor.read %at[%i] : tensor<40000xindex>
    %1 = irc_tensor.read %x[%0] : tensor<9xf32>
    irc_tensor.yield %1 : f32
  }
  return %y : tensor<40000xf32>
}"""


@pytest.mark.parametrize("bad", [-1, 9, 2**62])
def test_a_gather_out_of_bounds_is_a_located_error(bad):
    kernel, x, at = irc.compile(GATHER, threads=2), np.arange(9, dtype="f"), np.arange(40000) % 9
    np.testing.assert_array_equal(kernel(x, at), at)
    at[-5] = bad
    with pytest.raises(irc.Error, match=r":4:\d+: error: this access is outside"):
        kernel(x, at)


def test_a_size_past_the_buffer_is_a_located_error():
    kernel = irc.compile("""func.func @main(%n: index, %a: memref<12xf32>) {
      %one = arith.constant 1.0 : f32
      affine.for %i = 0 to %n {
        affine.store %one, %a[%i] : memref<12xf32>
      }
      return
    }""")
    memory = np.zeros(16, "f")
    kernel(11, memory[:12])
    assert memory.sum() == 11
    with pytest.raises(irc.Error, match=r":4:\d+: error: this access is outside"):
        kernel(13, memory[:12])
    assert not memory[12:].any()


def test_strict_numerics_sum_in_order_without_fused_multiply_adds():
    text = """func.func @main(%a: tensor<37x300xf32>, %b: tensor<300x70xf32>) -> tensor<37x70xf32> {
      %z = arith.constant dense<0.0> : tensor<37x70xf32>
      %c = linalg.matmul ins(%a, %b : tensor<37x300xf32>, tensor<300x70xf32>)
                         outs(%z : tensor<37x70xf32>) -> tensor<37x70xf32>
      return %c : tensor<37x70xf32>
    }"""
    random = np.random.default_rng(0)
    a, b = random.standard_normal((37, 300), "f"), random.standard_normal((300, 70), "f")
    in_order = sum(a[:, k, None] * b[k] for k in range(300))
    np.testing.assert_array_equal(irc.compile(text, numerics="strict")(a, b), in_order)


@pytest.mark.parametrize(
    "insert",
    [
        "tensor.insert %x into %a[%i] : tensor<4xf32>",
        "tensor.insert_slice %one into %a[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>",
    ],
)
def test_inserting_outside_a_tensor_is_a_located_error(insert):
    kernel = irc.compile(f"""func.func @main(%a: tensor<4xf32>, %i: index) -> tensor<4xf32> {{
      %x = arith.constant 1.0 : f32
      %one = arith.constant dense<1.0> : tensor<1xf32>
      %r = {insert}
      return %r : tensor<4xf32>
    }}""")
    assert kernel(np.zeros(4, "f"), 3).tolist() == [0, 0, 0, 1]
    with pytest.raises(irc.Error, match=r":4:\d+: error: .* must lie in 4"):
        kernel(np.zeros(4, "f"), 4)


def test_an_index_wraps_before_it_is_divided():
    kernel = irc.compile("""func.func @main(%a: index) -> index {
      %four = arith.constant 4 : index
      %product = arith.muli %a, %four : index
      %quotient = arith.floordivsi %product, %four : index
      %r = affine.apply affine_map<(d) -> (d + 1)>(%quotient)
      return %r : index
    }""")
    assert (kernel(5), kernel(2**62)) == (6, 1)


@pytest.mark.parametrize("pipeline", ["irc-vectorize{width=4}", "irc-cpu"])
def test_nan_and_infinity_pass_through_vector_maths(pipeline):
    module = irc.parse("""func.func @main(%x: tensor<11xf32>) -> tensor<11xf32> {
      %zeros = arith.constant dense<0.0> : tensor<11xf32>
      %e = math.exp %x : tensor<11xf32>
      %l = math.log %e : tensor<11xf32>
      %r = arith.maximumf %l, %zeros : tensor<11xf32>
      return %r : tensor<11xf32>
    }""")
    irc.run_pipeline(module, f"irc-import,irc-fuse,irc-lower-to-loops,{pipeline}")
    in_vectors = "arith.bitcast" if pipeline == "irc-cpu" else "math.exp"  # A polynomial by then.
    assert f"irc_vector.map {in_vectors}" in irc.to_text(module)
    x = np.array([np.nan, np.inf, -np.inf, 0, 200, -200, 0, 0, np.inf, -np.inf, np.nan], "f")
    expected = [np.nan, np.inf, 0, 0, np.inf, 0, 0, 0, np.inf, 0, np.nan]
    np.testing.assert_array_equal(irc.compile(module)(x), expected)


@pytest.mark.parametrize("shape", [(1_000_003,), (1001, 999), (3, 300_001)])
def test_threads_share_a_sum_with_one_result(shape):
    type = f"tensor<{'x'.join(map(str, shape))}xi32>"
    text = f"""func.func @main(%x: {type}, %start: tensor<i32>) -> tensor<i32> {{
      %sum = linalg.reduce {{ arith.addi }} ins(%x : {type}) outs(%start : tensor<i32>)
          dimensions = {list(range(len(shape)))}
      return %sum : tensor<i32>
    }}"""
    kernel, x = irc.compile(text, threads=2), np.random.default_rng(0).integers(-9, 9, shape, "i4")
    assert "parallelize" in str(kernel.schedule)
    assert kernel(x, np.array(5, "i4")) == x.sum() + 5
