"""Turning `irc_accel` into NKI's instructions, whose operands are views."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce

from xdsl.dialects.builtin import f32, i1
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import root_of, space_of
from irc.analysis.instructions import Match, match_intrinsic, stands_for
from irc.analysis.loops import ancestors, loops_around, most_trips
from irc.analysis.polyhedra import Instance, solve
from irc.dialects import accel, nki
from irc.dialects.affine import AccumulateOp, AllocOp, ForOp, IfOp, LoadOp, TestOp
from irc.dialects.building import Builder, erase, error_at, ops_of
from irc.dialects.elements import constant_of, element_of, scalar_constant, shape_of
from irc.dialects.functions import is_strict
from irc.dialects.indexed import AccessOp
from irc.dialects.scalars import scalar_op
from irc.dialects.sizes import value_of
from irc.index import Index
from irc.targets.trainium import Trainium
from irc.targets.trainium_engines import ACTIVATIONS, OPERATORS, PSUM, SBUF, accelerator_of
from irc.transforms.editing import only_if, remove_dead_ops


def lower_to_nki(launch: accel.LaunchOp, core: Trainium) -> None:
    """The whole function is the kernel, so the launch dissolves into it."""
    machine = accelerator_of(core)
    for alloc in ops_of(launch, AllocOp):
        if (rank := len(shape_of(alloc.result.type))) > core.max_axes:
            raise error_at(alloc, f"this tile has {rank} axes, over the limit of {core.max_axes}")
    instructions, known = ops_of(launch, accel.InstructionOp), dict[Hashable, Index]()
    for op in instructions:
        if isinstance(op, accel.DmaOp):
            _Instruction(op, known).copy()
            continue
        assert isinstance(op, accel.IntrinsicOp)
        name = op.intrinsic.data if op.intrinsic else ""
        if (found := match_intrinsic(op.loops, op.write, machine, name)) is None:
            raise error_at(op, f"this is not {machine.name}'s intrinsic '{name}'")
        if name == "transpose" and not core.transposes_exactly and is_strict(op):
            raise error_at(op, f"{machine.name}'s transpose spreads a NaN, which is not strict")
        if name != "clear":
            _Instruction(op, known).compute(found)
        elif constant_of(found.constants[0]) != 0 or len(_writers(op.write.buffer)) != 2:
            raise error_at(op, "PSUM can only start a sum of products from zero; try `defer_init`")
    for lowered in (*instructions, *ops_of(launch, accel.TokenOp)):
        erase(lowered)
    remove_dead_ops(launch)
    Builder.before(launch).move(launch.body.block.ops)
    erase(launch)


def _writers(buffer: SSAValue) -> list[Operation]:
    users = (use.operation for use in buffer.uses)
    return [user for user in users if isinstance(user, AccessOp) and user.WRITES]


class _Instruction:
    """It builds in front of `op`, where none of its loops is empty."""

    def __init__(self, op: accel.InstructionOp, known: dict[Hashable, Index]) -> None:
        self.op, self.loops, self.known = op, op.loops, known
        gaps = [end - start - 1 for loop in op.loops for start in loop.lower for end in loop.upper]
        doubtful = [gap for gap in gaps if solve(Instance(op).domain, -1 - gap) is not None]
        self.builder = only_if(doubtful, Builder.before(op), "has_work")
        self.starts = {loop: self._extreme("maxsi", loop.lower, loop, "start") for loop in op.loops}
        self.lengths = {loop: self._length(loop) for loop in op.loops}

    def _extreme(self, name: str, bounds: Sequence[Index], loop: ForOp, role: str) -> Index:
        """It is computed once, in the innermost loop that it depends on."""
        if len(bounds) == 1:
            return bounds[0]
        if (key := (name, *bounds)) not in self.known:
            used = {variable for bound in bounds for variable in bound.variables}
            homes = [outer for outer in loops_around(self.op) if outer.variable in used]
            is_shared = len(homes) == len(used) > 0
            at = (
                Builder.at_start(homes[-1].body.block, loop.location) if is_shared else self.builder
            )
            values = [value_of(at, bound) for bound in bounds]
            found = reduce(lambda a, b: at.value(scalar_op(f"arith.{name}", [a, b])), values)
            found.name_hint = f"{loop.label}_{role}"
            if not is_shared:
                return Index.of(found)
            self.known[key] = Index.of(found)
        return self.known[key]

    def _length(self, loop: ForOp) -> Index:
        role = "count" if loop.lower == (Index(),) else "end"
        return self._extreme("minsi", loop.upper, loop, role) - self.starts[loop]

    def _view(self, access: AccessOp, loops: Sequence[ForOp]) -> SSAValue:
        """A loop that runs once is no axis, unless it is that of the partitions."""
        axes, kept = [], [loops[0], *(loop for loop in loops[1:] if most_trips(loop) > 1)]
        for loop in kept:
            steps = enumerate(index.stride(loop.variable) or 0 for index in access.indices)
            (dim, step), *others = [pair for pair in steps if pair[1]] or [(0, 0)]
            if others:
                raise error_at(access, f"a view cannot follow loop '{loop.label}' along two axes")
            axes.append(nki.Axis(dim, step, self.lengths[loop]))
        corner = {loop.variable: start for loop, start in self.starts.items()}
        start = [index.substitute(corner) for index in access.indices]
        most = [max(1, int(most_trips(loop))) for loop in kept]
        return self.builder.value(nki.ViewOp(access.source, start, axes, most))

    def _across(self, first: ForOp) -> list[ForOp]:
        return [first, *(loop for loop in self.loops if loop is not first)]

    def copy(self) -> None:
        load, write = next(op for op in self.op.statement if isinstance(op, LoadOp)), self.op.write
        near = write if space_of(root_of(write.source)) == SBUF else load
        across = next((o for o in self.loops for i in near.indices[:1] if stands_for(i, o)), None)
        if across is None or write.value is not load.result or load.fallback is not None:
            raise error_at(self.op, "DMA needs a plain copy, with a loop across SBUF's partitions")
        self.builder.insert(
            nki.DmaCopyOp(*(self._view(a, self._across(across)) for a in (write, load)))
        )

    def compute(self, found: Match) -> None:
        name, ports, build = found.intrinsic.name, found.accesses, self.builder.insert
        if name == "matmul":
            self._multiply(found)
            return
        if name == "transpose":
            loops = [found.loops["p"], found.loops["q"]]
            build(
                nki.TransposeOp(
                    self._view(ports["out"], loops), self._view(ports["a"], loops[::-1])
                )
            )
            return
        loops = self._across(found.loops["p"])
        if name == "accumulate":
            self._accumulate(ports["a"], loops)
            return
        if name in OPERATORS:
            self._combine(OPERATORS[name], loops)
            return
        out = self._view(ports["out"], loops)
        if name == "memset":
            build(nki.MemsetOp(out, *found.constants))
            return
        data = self._view(ports["a"], loops)
        if name == "copy":
            build(nki.TensorCopyOp(out, data))
        elif name == "negate":
            build(
                nki.TensorScalarOp(
                    "multiply", out, data, self.builder.value(scalar_constant(-1, f32))
                )
            )
        elif name == "reciprocal":
            build(nki.ReciprocalOp(out, data))
            if constant_of(found.constants[0]) != 1:
                build(nki.TensorScalarOp("multiply", out, out, found.constants[0]))
        else:
            build(nki.ActivationOp(ACTIVATIONS[name], out, data))

    def _multiply(self, found: Match) -> None:
        """The first matmul into each part of a tile overwrites it, which stands for the zeros."""
        out, m, k = self.op.write, found.loops["m"], found.loops["k"]
        columns = [loop for loop in self.loops if loop not in (m, k)]
        clearing = next((op for op in _writers(out.buffer) if op is not out), None)
        between = [o for o in ancestors(self.op) if clearing is None or not o.is_ancestor(clearing)]
        steps = [o for o in between if isinstance(o, ForOp) and o.variable not in out.operands]
        is_steady = all(loop.trip_count for loop in steps) and self.builder.block is self.op.parent
        if clearing is None or not is_steady or any(isinstance(o, IfOp) for o in between):
            raise error_at(
                self.op, "a sum in PSUM must start from zero, and have a term at each step"
            )
        done = Index.sum(
            Index.of(o.variable) - o.lower[0] for o in steps[::-1] if o.trip_count != 1
        )
        adds = TestOp([done - 1]) if done.terms else scalar_constant(False, i1)
        views = (
            self._view(out, [m, *columns]),
            self._view(found.accesses["a"], [k, m]),
            self._view(found.accesses["b"], [k, *columns]),
        )
        self.builder.insert(nki.MatmulOp(*views, self.builder.value(adds, "adds")))

    def _combine(self, operator: str, loops: Sequence[ForOp]) -> None:
        """An operand that is the same along a partition costs nothing to repeat."""
        maker = self.op.write.value.owner
        assert isinstance(maker, Operation)
        operands, out = [value.owner for value in maker.operands], self._view(self.op.write, loops)

        def is_tile(op: object) -> bool:
            free = (loop for loop in loops[1:] if most_trips(loop) > 1)
            return isinstance(op, LoadOp) and any(loop.variable in op.operands for loop in free)

        reverse = not isinstance(operands[0], LoadOp) or (
            is_tile(operands[1]) and not is_tile(operands[0])
        )
        data, other = operands[::-1] if reverse else operands
        assert isinstance(data, LoadOp) and isinstance(other, Operation)
        if not isinstance(other, LoadOp):
            scalar: SSAValue = other.results[0]
        elif is_tile(data) and not is_tile(other):
            scalar = self._in_f32(self._view(other, loops[:1]), loops[0])
        else:
            first, second = (self._view(load, loops) for load in (data, other))
            if all(space_of(root_of(load.source)) == PSUM for load in (data, other)):
                self.builder.insert(nki.TensorCopyOp(out, second))  # Only one may be in PSUM.
                second = out
            self.builder.insert(nki.TensorTensorOp(operator, out, first, second))
            return
        self.builder.insert(
            nki.TensorScalarOp(operator, out, self._view(data, loops), scalar, reverse)
        )

    def _accumulate(self, term: AccessOp, loops: Sequence[ForOp]) -> None:
        write = self.op.write
        assert isinstance(write, AccumulateOp)
        if (operator := OPERATORS.get(write.combiner.data)) is None:
            raise error_at(write, f"the vector engine cannot reduce with '{write.combiner.data}'")
        free = [loop for loop in loops[1:] if most_trips(loop) > 1]
        reducing = [loop for loop in free if loop.variable not in write.operands]
        value = self._view(term, loops)
        if reducing:
            if reducing != free or write.unordered is None:
                reason = "it must reduce all of a partition, in any order"
                raise error_at(write, f"cannot make this one instruction: {reason}")
            loops, value, data = loops[:1], self._column(loops[0], "partial"), value
            self.builder.insert(nki.TensorReduceOp(operator, value, data))
        out = self._view(write, loops)
        self.builder.insert(nki.TensorTensorOp(operator, out, out, value))

    def _in_f32(self, view: SSAValue, across: ForOp) -> SSAValue:
        if element_of(view.type) == f32:
            return view
        self.builder.insert(nki.TensorCopyOp(wide := self._column(across, "wide"), view))
        return wide

    def _column(self, across: ForOp, name: str) -> SSAValue:
        """A new f32 for each partition."""
        most = [int(most_trips(across))]
        tile = self.builder.value(AllocOp(f32, most, SBUF), name)
        return self.builder.value(
            nki.ViewOp(tile, [Index()], [nki.Axis(0, 1, self.lengths[across])], most)
        )
