"""Layers that run depth first give the same results, from a fraction of the memory."""

import re

import numpy as np
import pytest
from fuzz import check_fused
from onnx_models import assert_agrees, floats, model

import irc
from irc.analysis.layers import chain_before
from irc.api.modules import module_of
from irc.dialects.affine import StageOp
from irc.dialects.functions import entry_of
from irc.schedule.apply import apply_step
from irc.schedule.lookup import find_loop, find_stage
from irc.schedule.schedule import Step

SAME = "<pads = [1, 1, 1, 1]>"
POOL = "<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>"
GRAPHS = {
    "chain": f"a = Conv{SAME}(x, w) b = Relu(a) c = Conv{SAME}(b, w) y = Conv{SAME}(c, w)",
    "residual": f"a = Conv{SAME}(x, w) b = Conv{SAME}(a, w) c = Conv{SAME}(b, w) y = Add(a, c)",
    "pool": f"a = Conv{SAME}(x, w) b = MaxPool{POOL}(a) y = Conv(b, w)",
    "branches": f"""a = Conv{SAME}(x, w) b = MaxPool{POOL}(a)
        c = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(a, w) y = Concat<axis = 1>(b, c)""",
    "dilated": "a = Conv(x, w) b = Tanh(a) y = Conv<dilations = [3, 1]>(b, w)",
}


def network(name, shape=(1, 4, 23, 9)):
    weights = floats(shape[1], shape[1], 3, 3) / (3 * shape[1] ** 0.5)
    named = re.sub(r"(\w) = (?=[A-Z])", r"[\1] \1 = ", GRAPHS[name])
    return model(f"(float{list(shape)} x) => (y) {{ {named} }}", w=weights), floats(*shape)


def after(proto, pipeline):
    module = module_of(proto)
    irc.run_pipeline(module, pipeline)
    return module


def workspace(module):
    return irc.compile(module, threads=2).report["workspace_bytes"]


@pytest.mark.parametrize("options", ["rows=1", "rows=3 halo=recompute"])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_pass_keeps_the_result(name, options):
    proto, x = network(name)
    module = after(proto, f"irc-fuse,irc-fuse-layers{{{options}}},irc-roll-buffers")
    stages = [op for op in entry_of(module).body.block.ops if isinstance(op, StageOp)]
    assert [stage.stage.data.rpartition(".")[2] for stage in stages] == ["layers"]
    assert_agrees(proto, x, kernel=irc.compile(irc.to_text(module)))


def test_a_row_depends_on_two_more_in_each_layer_before_it():
    function = entry_of(after(network("chain")[0], "irc-fuse,irc-lower-to-loops"))
    last = find_stage(function, "y", StageOp)
    chain = chain_before(last, find_loop(last, "h"))
    fields = chain.receptive_fields(1)
    rows = {layer.main.stage.data: fields[layer.loops[layer.main]] for layer in chain.layers}
    assert [rows[name] for name in "acy"] == [(1, -2, 3), (1, -1, 2), (1, 0, 1)]


@pytest.mark.parametrize(("name", "batch"), [("chain", 1), ("residual", 2)])
@pytest.mark.slow
def test_the_cpu_pipeline_fuses_what_would_leave_the_cache(name, batch):
    proto, x = network(name, (batch, 8, 2000, 64))
    module = after(proto, "irc-cpu{cpu=avx2 threads=2}")
    assert "band" in irc.to_text(module)
    kernel = irc.compile(module, threads=2)
    assert kernel.report["workspace_bytes"] < x.nbytes / 4
    np.testing.assert_allclose(kernel(x), irc.compile(proto, "reference")(x), atol=1e-4)


def test_the_cpu_pipeline_leaves_layers_that_fit_in_the_cache():
    assert "band" not in irc.to_text(after(network("dilated")[0], "irc-cpu{cpu=avx2 threads=2}"))


def test_the_schedule_replays_and_compute_root_keeps_a_layer_whole():
    proto, x = network("dilated", (1, 4, 8000, 128))
    kernel = irc.compile(proto, threads=2)
    assert any("fuse_layers" in step for step in kernel.report["schedule"])
    again = irc.compile(proto, threads=2, schedule=irc.Schedule.parse(str(kernel.schedule)))
    assert again.report["workspace_bytes"] == kernel.report["workspace_bytes"] < x.nbytes / 4
    np.testing.assert_array_equal(again(x), kernel(x))
    schedule = irc.Schedule()
    schedule["y"].compute_root()
    whole = irc.compile(proto, threads=2, schedule=schedule)
    assert whole.report["workspace_bytes"] > x.nbytes / 2


def test_a_producer_of_kept_rows_cannot_move_into_a_tile_and_lose_them():
    proto, x = network("chain")
    schedule = irc.Schedule()
    schedule["y"].fuse_layers("h", 2)
    schedule["y_pad"].compute_at("y", "h")
    with pytest.raises(irc.Error, match="might never be computed"):
        irc.compile(proto, schedule=schedule)(x)


def test_a_stage_that_a_step_names_keeps_its_axes_among_layers_with_channels_last():
    proto, x = network("chain", (1, 16, 9, 9))
    schedule = irc.Schedule()
    schedule["c_pad"].merge("j", "k")
    kernel = irc.compile(proto, schedule=schedule)
    assert any("move_last" in step for step in kernel.report["schedule"])
    assert_agrees(proto, x, kernel=kernel)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("c.finish:\n fuse_layers h 0", "expected a positive size, got 0"),
        ("c.finish:\n fuse_layers h 2 halo=drop", "expected keep or recompute"),
        ("c:\n fuse_layers c 2", "loop 'c' must sweep one dimension"),
        ("b:\n fuse_layers h 2 first=c", "its rows do not lead to 'b'"),
        ("b:\n fuse_layers h 2 first=a", "its result is also needed elsewhere"),
        ("c.finish:\n fuse_layers h 2\n fuse_layers h 1", "keeps their rows already"),
        (
            "c.finish:\n fuse_layers h 2\nc.finish.layers:\n parallelize band",
            "cannot run loop 'band' in",
        ),
    ],
)
def test_a_mistake_is_refused_at_its_step(steps, message):
    schedule = irc.Schedule.parse(f"version 1\n{steps}", "s.sched")
    line = 2 + steps.count("\n")
    with pytest.raises(irc.Error, match=rf"^s\.sched:{line}:2: error: .*{re.escape(message)}"):
        irc.compile(network("residual")[0], schedule=schedule)


ACROSS_A_BARRIER = """
func.func @main(%b: memref<4x64xf32>, %c: memref<4x64xf32>) {
  irc_gpu.launch blocks [%bx: 1] threads [%tx: 64] {
    %t = irc_affine.alloc : memref<4x64xf32, "shared">
    irc_affine.stage "put" {
      irc_affine.for %y = 0 to 4 {
        %v = irc_affine.load %b[%y, %tx] : memref<4x64xf32>
        irc_affine.store %v, %t[%y, %tx] : memref<4x64xf32, "shared">
      }
    }
    irc_gpu.barrier
    irc_affine.stage "get" {
      irc_affine.for %y = 0 to 4 {
        %v = irc_affine.load %t[%y, 63 - %tx] : memref<4x64xf32, "shared">
        irc_affine.store %v, %c[%y, %tx] : memref<4x64xf32>
      }
    }
  }
  return
}
"""


def test_layers_do_not_move_across_a_barrier():
    function = entry_of(irc.parse(ACROSS_A_BARRIER))
    with pytest.raises(irc.Error, match="what other threads write before this barrier"):
        apply_step(function, Step("fuse_layers", "get", ("y", 2)))


def test_random_chains_keep_their_results():
    assert sum(check_fused(seed).count("fuse_layers") for seed in range(46, 63)) > 10
