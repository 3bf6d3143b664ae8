"""Sharing a stage's iterations between the threads of a block, as a fetch of a tile needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import ceil, inf, prod
from typing import NamedTuple

from xdsl.ir import SSAValue

from irc.analysis.bindings import kernel_around, spare_threads
from irc.analysis.buffers import accesses_in, root_of
from irc.analysis.dependences import carried_by, conflicts_in
from irc.analysis.launches import is_shared
from irc.analysis.loops import interval_of, is_defined_in, loops_around, perfect_nest, tidy
from irc.analysis.transfers import most_lanes, position_of_access, run_width
from irc.dialects.affine import ForOp, LoopKind, StageOp
from irc.dialects.building import Builder, erase, error_at
from irc.dialects.elements import bytes_of, is_dynamic
from irc.dialects.gpu import WARP
from irc.dialects.indexed import AccessOp
from irc.errors import Error
from irc.index import Index, delinearize
from irc.targets.gpu import BANK_BYTES, BANKS, WIDEST_ACCESS
from irc.transforms.editing import only_if, substitute, unsure
from irc.transforms.loops import require_serial, set_kind

_MOST_UNROLLED_ROUNDS = 32
_PATCH_COLUMNS = BANKS * BANK_BYTES // WIDEST_ACCESS


class _Digit(NamedTuple):
    """`size` values of a loop, `step` apart."""

    loop: ForOp
    size: int
    step: int


def cooperate(stage: StageOp) -> None:
    """Deals the iterations of a nest out to the threads that the loops around it leave free.

    Neighbours in a warp take neighbouring elements of global memory, as many at once as its
    alignment allows. The new loops are `turn`, one for each axis of threads, and `lane`.
    """
    nest = _independent_nest(stage)
    ranges = {loop: _range_of(loop) for loop in nest}
    main = _main_access(stage)
    order = sorted(nest, key=lambda loop: -_distance(main, loop, ranges[loop]))
    edges = [edge for loop in nest for edge in _edges(loop)]
    threads = {kind: n for kind, n in reversed(spare_threads(stage).items()) if n > 1}
    width = _width(main, order[-1], ranges[order[-1]], edges) if main else 1
    width = min(width, most_lanes(a for a in accesses_in(stage) if _is_inner_run(a, order[-1])))
    total, each = prod(map(len, ranges.values())), prod(threads.values()) * width
    rounds = ceil(total / each)

    builder, position = Builder.before(nest[0]), Index()
    counting = LoopKind.UNROLLED if rounds <= _MOST_UNROLLED_ROUNDS else LoopKind.SERIAL
    levels = [("turn", rounds, LoopKind.SERIAL)]
    levels += [(f"thread_{kind[-1]}", count, kind) for kind, count in threads.items()]
    loops = []
    for name, count, kind in levels:
        loops.append(builder.insert(ForOp(name, [0], [count], kind)))
        builder = builder.inside(loops[-1])
        position = position * count + (Index.of(loops[-1].variable) if count > 1 else 0)

    first: dict[SSAValue, Index] = {loop.variable: Index.of(ranges[loop].start) for loop in nest}
    digits = _digits(stage, {loop: ranges[loop] for loop in order}, width)
    digits = [digit for digit in digits if digit.size > 1]
    values = delinearize(position * width, [digit.size for digit in digits])
    for digit, value in zip(digits, values, strict=True):
        first[digit.loop.variable] = tidy(first[digit.loop.variable] + value * digit.step)
    tests = [total // width - 1 - position, *(edge.substitute(first) for edge in edges)]
    lanes = only_if(tests, builder).insert(ForOp("lane", [0], [width]))
    builder.inside(lanes).move(nest[-1].body.block.ops)
    first[order[-1].variable] += Index.of(lanes.variable)
    for variable, index in first.items():
        substitute(variable, index, Builder.at_start(lanes.body.block, lanes.location))
    erase(nest[0])
    _mark(lanes, *([LoopKind.VECTOR] if width > 1 else []), LoopKind.UNROLLED)
    _mark(loops[0], counting)


def _independent_nest(stage: StageOp) -> list[ForOp]:
    refusal, nest = f"cannot share '{stage.stage.data}' between threads", perfect_nest(stage)
    if not nest:
        raise error_at(stage, f"{refusal}: it is no nest of loops")
    require_serial(nest, refusal)
    if any(outer.kind is LoopKind.VECTOR for outer in loops_around(stage)):
        raise error_at(stage, f"{refusal}: it is inside a vector")
    if any(isinstance(op, ForOp) and op.kind.is_independent for op in nest[-1].body.walk()):
        raise error_at(stage, f"{refusal}: it holds a bound loop already")
    if any(inf in map(abs, interval_of(loop.variable)) for loop in nest):
        raise error_at(stage, f"{refusal}: the length of a loop has no limit")
    if dependence := carried_by(nest, conflicts_in(nest[0])):
        raise error_at(stage, f"{refusal}: its iterations would race", *dependence.notes())
    return nest


def _range_of(loop: ForOp) -> range:
    low, high = interval_of(loop.variable)
    return range(int(low), max(int(high), int(low)) + 1)


def _edges(loop: ForOp) -> list[Index]:
    """What must not be negative for `loop` to take a value in its range."""
    variable = Index.of(loop.variable)
    edges = (*(variable - bound for bound in loop.lower), *(b - variable - 1 for b in loop.upper))
    return unsure(edges)


def _main_access(stage: StageOp) -> AccessOp | None:
    """The access to the largest buffer in global memory, or else to the largest of all."""
    kernel = kernel_around(stage)

    def rank(access: AccessOp) -> tuple[bool, int, bool]:
        is_global = not is_defined_in(root_of(access.source), kernel)
        return is_global, bytes_of(access.source.type), access.WRITES

    static = (access for access in accesses_in(stage) if not is_dynamic(access.source.type))
    return max(static, key=rank, default=None)


def _is_inner_run(access: AccessOp, loop: ForOp) -> bool:
    """Whether `loop` moves `access` through one of the kernel's own buffers."""
    is_inner = is_defined_in(root_of(access.source), kernel_around(loop))
    return is_inner and loop.variable in access.operands


def _distance(access: AccessOp | None, loop: ForOp, steps: range) -> float:
    """How far an iteration of `loop` moves `access`, on average. The nearest goes innermost."""
    if access is None:
        return 0
    position = position_of_access(access)
    ends = [position.evaluate(defaultdict(int, {loop.variable: n})) for n in (steps[0], steps[-1])]
    return abs(ends[1] - ends[0]) / (len(steps) - 1) if ends[0] != ends[1] else inf


def _digits(stage: StageOp, order: Mapping[ForOp, range], width: int) -> list[_Digit]:
    """The order in which the iterations are dealt out, slowest first.

    Where a copy transposes, a warp takes a patch of it. A whole line would fall in a few banks
    under any layout that keeps the runs of the other axis together.
    """
    *outer, last = digits = [_Digit(loop, len(steps), 1) for loop, steps in order.items()]
    wide, high = _PATCH_COLUMNS * width, WARP // _PATCH_COLUMNS
    for access in (a for a in accesses_in(stage) if is_shared(a.source)):
        across = min(digits, key=lambda digit: _distance(access, digit.loop, order[digit.loop]))
        if across != last and last.size % wide == across.size % high == 0:
            others = [digit for digit in outer if digit != across]
            cuts = ((across, high), (last, wide))
            patches = [_Digit(digit.loop, digit.size // n, n) for digit, n in cuts]
            return [*others, *patches, *(_Digit(digit.loop, n, 1) for digit, n in cuts)]
    return digits


def _width(access: AccessOp, loop: ForOp, steps: range, edges: Sequence[Index]) -> int:
    """The longest runs of `loop` that are one aligned access, and that no edge cuts."""
    width = min(len(steps) & -len(steps), run_width(access, loop.variable))
    start = Index.of("run") * width + steps.start
    while width > 1:
        # Expressions that have one quotient by `width` have one sign.
        runs = (
            (e.substitute({loop.variable: start + n}) // width for n in range(width)) for e in edges
        )
        if all(len({*run}) == 1 for run in runs):
            break
        width //= 2
    return width


def _mark(loop: ForOp, *kinds: LoopKind) -> None:
    """Gives `loop` the first of `kinds` that it can have."""
    for kind in kinds:
        try:
            set_kind(loop, kind)
        except Error:
            continue
        return
