"""What must hold for any text: it is read, or refused with an irc.Error that can be shown."""

import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import irc
from irc.api.modules import parse_verified
from irc.passes.cpu import cpu_passes
from irc.passes.lowering import ImportPass
from irc.passes.manager import run_passes, verify_after
from irc.passes.options import build_passes, usage_of
from irc.passes.registry import PASSES
from irc.passes.schedules import LoopStepsPass
from irc.syntax.pipeline import parse_pipeline
from irc.syntax.source import decode
from irc.targets.cpu import cpu_target

ROOT = Path(__file__).parents[1]

PROGRAM = """
func.func @main(%a: tensor<20x14xf32>, %b: tensor<14x18xf32>) -> tensor<20x18xf32> {
  %zeros = arith.constant dense<0.0> : tensor<20x18xf32>
  %c = linalg.matmul ins(%a, %b : tensor<20x14xf32>, tensor<14x18xf32>)
                     outs(%zeros : tensor<20x18xf32>) -> tensor<20x18xf32>
  return %c : tensor<20x18xf32>
}
"""
GRID = """version 2
param rows=1..4 tail=guard,peel on=0,1
order inner=i_i,k,j
require $rows * 2 <= 6 and not ($tail == peel or -$on > min($rows, 2) % 3)
require before($inner, k, j) or $inner[0] != k
matmul:
  split i $rows tail=$tail
  reorder $inner when=$on
"""


@contextmanager
def refusable():
    try:
        yield
    except irc.Error as error:
        assert "error: " in str(error)


@cache
def _seen(parser):
    return set()


def is_new(parser, meaning):
    """Many texts mean the same, and what follows their reading costs far more than it does."""
    count = len(seen := _seen(parser))
    seen.add(hash(meaning))
    return len(seen) > count


def check_ir(data):
    """What is read prints, in both forms, as text that reads back the same. Then it is imported."""
    module = None
    with refusable():
        module = parse_verified(decode(data, "in.mlir"), "in.mlir")
    if module is None or not is_new("ir", text := irc.to_text(module)):
        return
    for printed in (text, irc.to_text(module, generic=True)):
        assert irc.to_text(parse_verified(printed, "printed.mlir")) == text
    with refusable():
        run_passes(module, [ImportPass()], [verify_after])


def check_pipeline(data):
    """The passes that are built also run."""
    text = data.decode(errors="surrogateescape")  # As Python reads a command line.
    with refusable():
        parse_pipeline(text)
        if "/" in text:  # Options name files, and none outside this folder is ours to read.
            return
        if is_new("pipeline", repr(passes := build_passes(text, PASSES)[:6])):
            run_passes(_program().clone(), passes, [verify_after])


def check_schedule(data):
    """What is read prints as the same steps. The last point of its grid is applied."""
    schedule = None
    with refusable():
        schedule = irc.Schedule.parse(decode(data, "in.sched"))
    if schedule is None or not is_new("schedule", str(schedule)):
        return
    assert str(irc.Schedule.parse(str(schedule))) == str(schedule)
    with refusable():
        grid = schedule.grid
        bound = schedule.bind(**grid.values_at(grid.point(grid.count - 1)))
        passes = cpu_passes(cpu_target(), 2, bound)
        last = next(n for n, each in enumerate(passes) if isinstance(each, LoopStepsPass))
        run_passes(module := _program().clone(), passes[: last + 1])
        verify_after(passes[last], module, 0)


@cache
def _program():
    return irc.parse(PROGRAM)


def ir_samples():
    """Each function of the lit tests and the examples, with the aliases that precede it."""
    for path in sorted([*ROOT.glob("test/lit/**/*.mlir"), *ROOT.glob("examples/**/*.mlir")]):
        for part in path.read_text().split("// -----"):
            text = re.sub(r"^\s*//.*\n", "", part, flags=re.M)
            aliases = re.findall(r"^[#!].*\n", text, re.M)
            for piece in [text, *re.findall(r"^func\.func.*?^}\n", text, re.M | re.S)]:
                used = [line for line in aliases if line.split()[0] in piece and line not in piece]
                yield "".join([*used, piece])


def pipeline_samples():
    yield "builtin.module(func.func(irc-import, irc-tile{sizes={4,4}}), any(irc-cpu{cpu='avx2'}))"
    for kind in PASSES.values():
        call = re.sub(r"[][]|,\.\.\.", "", usage_of(kind))
        for name, value in {"INT": "4", "BOOL": "true", "NAME": "i", "FLOAT": "0.5"}.items():
            call = call.replace(name, value)
        for before in ("irc-import", "irc-import,irc-lower-to-loops"):
            yield from (f"{before},{call}", f"{before},{kind.name}")


def schedule_samples():
    yield GRID
    for path in sorted([*ROOT.glob("test/lit/**/*.sched"), *ROOT.glob("examples/**/*.sched")]):
        yield path.read_text()


CHECKS = {"ir": check_ir, "pipeline": check_pipeline, "schedule": check_schedule}
SAMPLES = {"ir": ir_samples, "pipeline": pipeline_samples, "schedule": schedule_samples}
