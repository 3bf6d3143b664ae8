"""Moving stages into kernels, which equal groups of stages share, and back."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    LocationAttr,
    MemRefType,
    StringAttr,
    UnitAttr,
)
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.buffers import is_buffer, is_weight, root_of
from irc.analysis.dependences import require_known_effects
from irc.analysis.effects import may_fail
from irc.analysis.loops import captured_by, in_order, loops_of, stage_of
from irc.dialects.affine import AccumulateOp, AllocOp, StageOp, TestOp, ViewOp
from irc.dialects.building import Builder, erase, ops_in, ops_of, position_of
from irc.dialects.elements import ELEMENT_TYPES, INDEX, is_dynamic, shape_of
from irc.dialects.functions import is_strict, set_numerics
from irc.dialects.gpu import LaunchOp
from irc.dialects.kernels import (
    KERNEL_KEY,
    WEIGHT_KEY,
    kernel_calls,
    name_copy,
    stage_in_copy,
)
from irc.dialects.names import fresh_name
from irc.errors import Error
from irc.remarks import declined, remark
from irc.transforms.gather import gather

Group = Sequence[StageOp]


def outline_kernels(function: FuncOp, groups: Sequence[Group], leaders: Container[StageOp]) -> None:
    """Replaces each group of top-level stages by a call. A group that cannot be gathered is cut.

    A group stays where it is if it works with run-time sizes, since a kernel would not know what
    the function has asserted about them. A kernel that has one of the `leaders` takes its name.
    """
    block = function.body.block
    for op in list(block.ops)[:-1]:
        require_known_effects(op)
    outliner = _Outliner(function)
    for group in groups:
        if all(map(_is_self_contained, group)):
            for part in _gathered(in_order(group)):
                main = max([s for s in part if s in leaders] or part, key=_importance)
                outliner.outline(part, main.stage.data, main.location, takes_buffers=True)


def outline_launches(function: FuncOp) -> None:
    """Makes a kernel of each launch. Buffers in global memory stay the host's."""
    outliner = _Outliner(function)
    for launch in ops_of(function, LaunchOp):
        require_known_effects(launch)
        stage = stage_of(launch) or next(iter(ops_of(launch, StageOp)), None)
        name = stage.stage.data if stage else f"{function.sym_name.data}_kernel"
        outliner.outline([launch], name, launch.location, takes_buffers=False)


def has_twins(groups: Sequence[Group]) -> bool:
    """Whether two groups have equal stages."""
    return len({fingerprint(group) for group in groups}) < len(groups)


def inline_kernels(function: FuncOp) -> None:
    """Puts the stages of each call back, under their own names."""
    calls = kernel_calls(function)
    for call, kernel in calls.items():
        values: dict[SSAValue, SSAValue] = dict(zip(kernel.args, call.operands, strict=True))
        for op in list(kernel.body.block.ops)[:-1]:
            copy = Builder.before(call).insert(op.clone(values))
            for nested in ops_in(copy):
                if isinstance(nested, StageOp):
                    nested.stage = StringAttr(stage_in_copy(call, nested.stage.data))
                    nested.location = call.location
        if is_strict(kernel):
            set_numerics(function, "strict")
        erase(call)
    if calls and (module := function.parent_op()):
        for kernel in {*calls.values()} - {*kernel_calls(module).values()}:
            erase(kernel)


def _gathered(group: Group) -> Iterator[Group]:
    """Gathers the longest run of stages that it can, and then the rest in the same way."""
    while group:
        for count in range(len(group), 0, -1):
            try:
                gather(group[:count])
                break
            except Error as refusal:
                declined(refusal)
        yield group[:count]
        group = group[count:]


def _is_self_contained(stage: StageOp) -> bool:
    results = (value for op in ops_in(stage) for value in op.results)
    is_plain = all(_is_static_buffer(value) for value in results if is_buffer(value))
    return is_plain and all(map(_can_be_passed, captured_by(stage)))


def _is_static_buffer(value: SSAValue) -> bool:
    return isinstance(value.type, MemRefType) and not is_dynamic(value.type)


def _can_be_passed(value: SSAValue) -> bool:
    if is_buffer(value):
        return _is_static_buffer(value) and not is_dynamic(root_of(value).type)
    says_more = value.type == INDEX or isinstance(value.owner, TestOp)
    return value.type in ELEMENT_TYPES and (_is_literal(value) or not says_more)


def _is_literal(value: SSAValue) -> bool:
    return isinstance(value.owner, arith.ConstantOp) and not is_buffer(value)


def _importance(stage: StageOp) -> tuple[bool, int]:
    """A reduction says the most about a kernel, though a pack may have as many loops."""
    return any(isinstance(op, AccumulateOp) for op in stage.walk()), len(loops_of(stage))


class _Outliner:
    def __init__(self, function: FuncOp) -> None:
        assert function.parent is not None
        self.function, self.symbols = function, Builder.after(function)
        names = (op.get_attr_or_prop("sym_name") for op in function.parent.ops)
        self.taken = {"main", *(name.data for name in names if isinstance(name, StringAttr))}
        self.known: dict[Hashable, FuncOp] = {}

    def outline(
        self, stages: Sequence[Operation], label: str, location: LocationAttr, takes_buffers: bool
    ) -> None:
        """With `takes_buffers`, the kernel allocates those that only it uses."""
        used = list(dict.fromkeys(value for stage in stages for value in captured_by(stage)))
        arguments = _arguments_for(used, stages if takes_buffers else ())
        name = fresh_name(label, self.taken)
        builder = Builder.after(stages[-1], location)
        kernel = self._kernel(name, location, stages, used, arguments)
        own_names = _stage_names(kernel)
        # A failure is reported at the op that fails, so such an op cannot stand for another.
        key = kernel if may_fail(kernel) else (kernel.arg_attrs, fingerprint([kernel]))
        shared = self.known.setdefault(key, kernel)
        call = CallOp(shared.sym_name.data, arguments, [])
        name_copy(call, label, dict(zip(_stage_names(shared), own_names, strict=True)))
        builder.insert(call)
        if shared is kernel:
            self.taken.add(name)
            self.symbols.insert(kernel)
        else:
            message = f"'{label}' shares the code of kernel @{shared.sym_name.data}"
            remark(message, position_of(call))
            kernel.drop_all_references()
        for value in used:
            _erase_if_unused(value)

    def _kernel(
        self,
        name: str,
        location: LocationAttr,
        stages: Sequence[Operation],
        used: Sequence[SSAValue],
        arguments: Sequence[SSAValue],
    ) -> FuncOp:
        """Moves `stages` into a new function, where all else that they use is made again."""
        kernel = FuncOp(name, ([value.type for value in arguments], []), visibility="private")
        kernel.location, kernel.attributes[KERNEL_KEY] = location, UnitAttr()
        set_numerics(kernel, "strict" if is_strict(self.function) else "fast")
        if any(map(is_weight, arguments)):
            marks = ({WEIGHT_KEY: UnitAttr()} if is_weight(value) else {} for value in arguments)
            kernel.arg_attrs = ArrayAttr(map(DictionaryAttr, marks))
        builder = Builder(kernel.body.block, location)
        inside: dict[SSAValue, SSAValue] = dict(zip(arguments, kernel.args, strict=True))
        memory = {root_of(outer): inner for outer, inner in inside.items()}
        for outer, inner in inside.items():
            inner.name_hint = outer.name_hint
        for value in (value for value in used if value not in inside):
            root = root_of(value)
            if root not in memory:
                assert isinstance(root.owner, Operation)
                memory[root] = inside[root] = builder.value(root.owner.clone(), root.name_hint)
            if value not in inside:
                view = ViewOp(memory[root], shape_of(value.type))
                inside[value] = builder.value(view, value.name_hint)
        builder.move(stages)
        for op in (op for stage in stages for op in ops_in(stage)):
            if any(value in inside for value in op.operands):
                op.operands = [inside.get(value, value) for value in op.operands]
        builder.insert(ReturnOp())
        return kernel


def _arguments_for(used: Sequence[SSAValue], stages: Sequence[Operation]) -> list[SSAValue]:
    """The scalars, and one view of each buffer that others use too."""
    members = {op for stage in stages for op in ops_in(stage)}

    def stays_inside(buffer: SSAValue) -> bool:
        users = (use.operation for use in buffer.uses if use.operation not in members)
        return all(
            isinstance(user, ViewOp) and not user.dynamic_sizes and stays_inside(user.result)
            for user in users
        )

    views: dict[SSAValue, SSAValue] = {}
    for value in used:
        root = root_of(value)
        is_private = isinstance(root.owner, AllocOp) and not root.owner.operands
        if not _is_literal(value) and not (is_private and stays_inside(root)):
            views.setdefault(root, value)
    return list(views.values())


def _erase_if_unused(value: SSAValue) -> None:
    op = value.owner
    if not isinstance(op, AllocOp | ViewOp | arith.ConstantOp) or may_fail(op):
        return
    if op.parent and value.first_use is None:
        operands = list(op.operands)
        erase(op)
        for operand in filter(is_buffer, operands):
            _erase_if_unused(operand)


def _stage_names(scope: Operation) -> list[str]:
    return [op.stage.data for op in ops_in(scope) if isinstance(op, StageOp)]


def fingerprint(ops: Sequence[Operation]) -> Hashable:
    """All that `ops` are, but for their locations and the names of values, stages and symbols."""
    numbers: dict[SSAValue, int] = {}

    def of_value(value: SSAValue) -> Hashable:
        return numbers.setdefault(value, len(numbers)), value.type

    def of_op(op: Operation) -> Hashable:
        name = "stage" if isinstance(op, StageOp) else "sym_name"
        entries = sorted((*op.properties.items(), *op.attributes.items()), key=lambda e: e[0])
        blocks = (block for region in op.regions for block in region.blocks)
        return (
            op.name,
            tuple(entry for entry in entries if entry[0] != name),
            tuple(map(of_value, (*op.operands, *op.results))),
            tuple((*map(of_value, block.args), *map(of_op, block.ops)) for block in blocks),
        )

    return tuple(map(of_op, ops))
