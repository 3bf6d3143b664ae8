"""Schedules a function for Trainium: first its tensors, and once it is lowered, its loops."""

from __future__ import annotations

from functools import partial

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from irc.analysis.loops import perfect_nest
from irc.dialects.accel import InstructionOp
from irc.dialects.affine import AccumulateOp, StageOp
from irc.dialects.building import error_at, ops_of
from irc.dialects.elements import is_float
from irc.dialects.functions import is_unordered
from irc.dialects.indexed import AccessOp
from irc.dialects.names import parts_of
from irc.dialects.tensor import ComputeOp
from irc.schedule.driver import schedule_stages
from irc.schedule.lookup import buffers_of, stages_in
from irc.schedule.nests import nest_of_reduction, nest_of_stage
from irc.schedule.nki.contractions import product_of, schedule_contraction
from irc.schedule.nki.tiles import rows_fit, schedule_map, schedule_reduction, schedule_rows
from irc.schedule.recorder import Recorder, StageRecorder, recording
from irc.schedule.rows import RowGroup
from irc.schedule.stages import name_of, updates_in_place, users_of
from irc.targets.trainium import Trainium
from irc.transforms.epilogues import starts_empty
from irc.transforms.nki_clearing import clear_before_copies


def schedule_sums(recorder: Recorder) -> None:
    """PSUM takes nothing but products, so a bias must wait for the epilogue."""
    for name, compute in stages_in(recorder.function, ComputeOp):
        nest, reduction = nest_of_reduction(compute), compute.reduction
        if nest is None or reduction is None or not all(map(_is_product, reduction.yielded)):
            continue
        if product_of(nest) is None:
            continue
        if not all(map(is_float, reduction.result_types)):
            raise error_at(compute, "the tensor engine has no integer matmul: use f32, f16 or bf16")
        if is_unordered(reduction) and not starts_empty(reduction):
            recorder.attempt("defer_init", name)


def schedule_loops(recorder: Recorder, core: Trainium) -> None:
    def rows(steps: StageRecorder, group: RowGroup) -> bool:
        if fits := not ops_of(group.host, AccumulateOp) and rows_fit(group, core):
            schedule_rows(steps, group, core)
        return fits

    def is_open(stage: StageOp) -> bool:
        return stage.parent_op() is recorder.function

    alone = partial(_schedule, core=core)
    schedule_stages(recorder, rows=rows, is_open=is_open, alone=alone)
    if clear_before_copies(recorder.function):
        with recording():  # Apart, since a schedule cannot name stages that come after it.
            schedule_stages(recorder, rows=rows, is_open=is_open, alone=alone)


def _schedule(steps: StageRecorder, core: Trainium) -> None:
    stage, nest = steps.stage, nest_of_stage(steps.stage)
    is_box = all(not loop.operands for loop in perfect_nest(stage))
    if nest is None or not is_box or not updates_in_place(stage) or ops_of(stage, InstructionOp):
        return
    if not nest.reducing and not ops_of(stage, AccumulateOp):
        schedule_map(steps, nest, core)
    elif (found := product_of(nest)) and _is_whole_sum_of_products(stage):
        schedule_contraction(steps, nest, found, core)
    else:
        schedule_reduction(steps, nest, core)


def _is_whole_sum_of_products(stage: StageOp) -> bool:
    """PSUM starts from zero, so it cannot go on with a sum that other stages add to."""
    update, *_ = ops_of(stage, AccumulateOp)
    writers = {s for s in users_of(update.buffer) if s and update.buffer in buffers_of(s, True)}
    is_whole = {*map(name_of, writers)} <= {*parts_of(name_of(stage))}
    return is_whole and update.combiner.data == "addf" and _is_product(update.value)


def _is_product(term: SSAValue) -> bool:
    """Of two elements, which may have been widened."""
    if not isinstance(product := term.owner, arith.MulfOp | arith.MuliOp):
        return False
    makers = [factor.owner for factor in product.operands]
    widening = arith.ExtFOp | arith.ExtSIOp | arith.ExtUIOp
    sources = (op.operands[0].owner if isinstance(op, widening) else op for op in makers)
    return all(isinstance(op, AccessOp) for op in sources)
