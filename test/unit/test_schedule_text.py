"""The .sched format and the Python API say the same things."""

from pathlib import Path

import numpy as np
import pytest
from programs import PROGRAMS

import irc
from irc.schedule.primitives import ON_LOOPS, ON_TENSORS
from irc.schedule.schedule import Stage

TEXT = """version 1

conv:
  inline
  inline pool
  fuse relu
  compute_root
  pack j 16
  block k 8
  move_last c
  fold_scales
  winograd 4
  narrow_factors
  defer_init
  hoist_operands k
  split_bytes
  split i 8
  split j parts=4 tail=peel
  tile i_i=2 j_i=4
  reorder j_o i_o
  merge j_o i_o
  fuse_loops i i stage=conv.finish
  distribute i
  compute_at pool h
  fuse_layers h 4 first=pad halo=recompute
  cache_read a k space=local order=1,0
  cache_write 0 k
  factor k
  split r 2 tail=predicate names=warp,lane
  bind warp threadIdx.y
  accumulate_at k space=local
  cooperate
  tensorize r
  double_buffer
  unroll r
  parallelize j_o_i_o
  kernelize r s
  prefetch 1 j_o k

conv.cache:
  vectorize c

"a \\"name\\": 1":
  split "7" 2
"""


def in_python():
    schedule = irc.Schedule()
    conv = schedule["conv"]
    conv.inline()
    conv.inline("pool")
    conv.fuse("relu")
    conv.compute_root()
    conv.pack("j", 16)
    conv.block("k", 8)
    conv.move_last("c")
    conv.fold_scales()
    conv.winograd(4)
    conv.narrow_factors()
    conv.defer_init()
    conv.hoist_operands("k")
    conv.split_bytes()
    i_o, _ = conv.split("i", np.int64(8))
    j_o, _ = conv.split("j", parts=4, tail="peel")
    assert conv.tile(i_i=2, j_i=4) == ("i_io", "j_io", "i_ii", "j_ii")
    conv.reorder(j_o, i_o)
    both = conv.merge(j_o, i_o)
    conv.fuse_loops("i", "i", stage="conv.finish")
    conv.distribute("i")
    conv.compute_at("pool", "h")
    conv.fuse_layers("h", 4, first="pad", halo="recompute")
    cache = conv.cache_read("a", "k", space="local", order=[1, 0])
    conv.cache_write(0, "k")
    conv.factor("k")
    warp, _ = conv.split("r", 2, tail="predicate", names=("warp", "lane"))
    conv.bind(warp, "threadIdx.y")
    conv.accumulate_at("k", space="local")
    conv.cooperate()
    conv.tensorize("r")
    conv.double_buffer()
    conv.unroll("r")
    conv.parallelize(both)
    conv.kernelize("r", "s")
    conv.prefetch(1, j_o, "k")
    cache.vectorize("c")
    schedule['a "name": 1'].split("7", 2)
    return schedule


def test_python_prints_as_text_that_reads_back():
    assert str(in_python()) == TEXT
    assert irc.Schedule.parse(TEXT) == in_python()


def test_every_step_has_a_method_and_a_meaning():
    methods = {name for name in vars(Stage) if not name.startswith("_")}
    assert methods == {*ON_TENSORS, *ON_LOOPS} == {step.primitive for step in in_python()}


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("  ", "\t").replace(",", " , ").rstrip().encode(),
        ("// größe\n" + TEXT.replace("\n", "  # 卷积\n")).encode(),
        TEXT.removeprefix("version 1\n").encode(),
    ],
)
def test_a_file_as_people_save_it(content, tmp_path):
    (tmp_path / "s.sched").write_bytes(content)
    assert irc.Schedule.load(tmp_path / "s.sched") == in_python()


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("version 3\n", ":1:1: error: this irc reads versions 1 and 2"),
        ("split i 2\nversion 1\n", ":2:1: error: the version must come first"),
        ("conv:\n  split i, 2\n", ":2:10: error: unexpected ','"),
        ("split i tail=\n", ":1:14: error: unexpected end of the line"),
        ("tile i=2 i=3\n", ":1:10: error: 'i' is given twice"),
        ('"a\\q": unroll i\n', ":1:1: error: cannot read this value"),
    ],
)
def test_a_malformed_file(text, error):
    with pytest.raises(irc.Error) as refusal:
        irc.Schedule.parse(text)
    assert error in str(refusal.value)


def test_a_step_from_python_is_blamed_at_its_line():
    schedule = irc.Schedule()
    schedule["matmul"].parallelize("k")
    with pytest.raises(irc.Error) as refusal:
        irc.compile(PROGRAMS["matmul_f32"].text, schedule=schedule)
    first, source = str(refusal.value).splitlines()[:2]
    assert Path(__file__).name in first and "cannot run loop 'k' in parallel" in first
    assert source.strip() == 'schedule["matmul"].parallelize("k")'


def test_a_refused_file_leaves_the_module_as_it_was(tmp_path):
    (tmp_path / "s.sched").write_text("matmul:\n split i 2\n split j 0\n")
    module = irc.parse(PROGRAMS["matmul_f32"].text)
    before = irc.to_text(module)
    with pytest.raises(irc.Error, match=r"s\.sched:3:2: error: cannot split loop 'j'"):
        irc.run_pipeline(module, f"irc-apply-schedule{{file='{tmp_path}/s.sched'}}")
    assert irc.to_text(module) == before


def test_a_stage_that_a_schedule_names_is_not_fused_away():
    program = PROGRAMS["padded_conv"]
    kernel = irc.compile(program.text, schedule=irc.Schedule.parse("pad: compute_root"))
    program.check(kernel)
    moves = [step for step in kernel.schedule if step.stage == "pad"]
    assert [step.primitive for step in moves].count("compute_root") == 1
    assert not {step.primitive for step in moves} & {"inline", "compute_at"}


def test_a_long_chain_of_shuffles_compiles():
    stages = "".join(
        f"""%v{n + 1} = irc_tensor.compute "s{n}" [%i: 30] -> tensor<30xf32> {{
          %0 = irc_tensor.read %v{n}[(%i mod 5) * 6 + %i floordiv 5] : tensor<30xf32>
          irc_tensor.yield %0 : f32
        }}\n"""
        for n in range(16)
    )
    header = "func.func @main(%v0: tensor<30xf32>) -> tensor<30xf32>"
    kernel = irc.compile(f"{header} {{\n{stages}return %v16 : tensor<30xf32>\n}}")
    expected = x = np.arange(30, dtype=np.float32)
    for _ in range(16):
        expected = expected.reshape(5, 6).T.ravel()
    np.testing.assert_array_equal(kernel(x), expected)
