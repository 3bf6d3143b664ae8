"""Keeping a reduction's running values in a tile, from their first value to their epilogue."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.cf import AssertOp
from xdsl.ir import Operation, SSAValue

from irc.analysis.bindings import reductions_across
from irc.analysis.bounds import is_affine, is_safe
from irc.analysis.buffers import accesses_in, root_of, written_roots
from irc.analysis.dependences import require_known_effects
from irc.analysis.loops import (
    is_defined_in,
    is_inside,
    loops_around,
    perfect_nest,
    smallest,
    tidy,
)
from irc.analysis.polyhedra import Instance, all_of, before, covers, equal, solve
from irc.analysis.sizes import sizes_of, symbols_around
from irc.dialects.affine import (
    AllocOp,
    ForOp,
    IfOp,
    LoadLike,
    LoadOp,
    LoopKind,
    StageOp,
    StoreOp,
    TestOp,
)
from irc.dialects.building import Builder, erase, error_at, ops_of
from irc.dialects.elements import element_of, is_dynamic, shape_of
from irc.dialects.indexed import AccessOp
from irc.index import Index, linearize
from irc.remarks import declining
from irc.transforms.editing import (
    child_holding,
    copy_ops,
    erase_unused,
    fresh_stage,
)
from irc.transforms.gather import gather
from irc.transforms.reindexing import extent_of, tolerate_overrun


def accumulate_at(
    loop: ForOp, name: str, init: StageOp | None, finish: StageOp | None, space: str | None
) -> None:
    """Has each iteration of `loop` update a tile, which is indexed by the loops inside it.

    `name.load` fills the tile and `name.store` empties it, in copies of those loops. If every
    element is finished in one iteration, `init` and `finish` take their places and their loops, and
    the buffer between them is gone. A guard on the tile's edge then moves to the last stage.
    """
    _Tile(loop, space).run(name, init, finish)


class _Tile:
    def __init__(self, loop: ForOp, space: str | None) -> None:
        self.loop, self.space = loop, space
        self.refusal = f"cannot accumulate at loop '{loop.label}'"
        require_known_effects(loop)
        roots = {root for root in written_roots(loop) if not is_defined_in(root, loop)}
        self.accesses = [a for a in accesses_in(loop) if root_of(a.source) in roots]
        self.totals = list(dict.fromkeys(access.source for access in self.accesses))
        self._check_accesses(len(roots))
        self.first = first = self.accesses[0]
        self.point = first.indices
        self.by = [inner for inner in loops_around(first, loop) if inner.variable in first.operands]
        self.branch = _guard_of(first, loop)
        self.guards = [c for c in _conditions(self.branch) if self._is_outer(c)]
        self._check_loops()
        self._check_not_shared()

    def run(self, name: str, init: StageOp | None, finish: StageOp | None) -> None:
        init, finish = self._absorbable(init, finish)
        child, shape = child_holding(self.loop, self.first), [*map(extent_of, self.by)]
        builder, last = Builder.before(child), child_holding(self.loop, self.accesses[-1])
        tiles = {
            total: builder.value(AllocOp(element_of(total.type), shape, self.space), "sums")
            for total in self.totals
        }
        is_rounded = init is not None and self._can_round(init)
        edge = () if is_rounded else self.guards
        loading = self._fill(builder, f"{name}.load", tiles, edge, init)
        storing = self._drain(Builder.after(last), f"{name}.store", tiles, finish)
        for access in self.accesses:
            access.retarget(tiles[access.source], [member.variable for member in self.by])
        if is_rounded:
            self._drop_guards(loading)
        for old, new in ((init, loading), (finish, storing)):
            if old is not None:
                new.stage, new.location = old.stage, old.location
                erase(old)
        for total in self.totals:
            erase_unused(total)

    # What it takes

    def _check_accesses(self, roots: int) -> None:
        loop, accesses = self.loop, self.accesses
        if any(outer.kind is LoopKind.VECTOR for a in accesses for outer in loops_around(a)):
            raise error_at(loop, f"{self.refusal}: it holds a vector, or is in one")
        places = {(a.indices, a.parent, sizes_of(a.source)) for a in accesses}
        if len(places) != 1 or len(self.totals) != roots:
            reason = "what it writes must be reached in one block, by one subscript"
            raise error_at(loop, f"{self.refusal}: {reason}")
        for access in accesses:
            is_plain = not access.lanes and access.fallback is None
            if not is_plain or not is_affine(access) or not is_safe(access):
                raise error_at(access, f"{self.refusal}: this access may be out of bounds")

    def _is_outer(self, index: Index) -> bool:
        """Whether `index` stays the same while one element is reduced."""
        known = {self.loop.variable, *(member.variable for member in self.by)}
        return all(v in known or not is_defined_in(v, self.loop) for v in index.variables)

    def _check_loops(self) -> None:
        """Each place in the tile stands for an element of its own, which the loop does update."""
        loop, bounds = self.loop, [bound for member in self.by for bound in member.indices]
        symbols = symbols_around(self.first)
        if not all(map(self._is_outer, (*self.point, *bounds, *map(Index.of, symbols)))):
            raise error_at(loop, f"{self.refusal}: the element changes with the reduction's steps")
        for member in self.by:
            extent_of(member)
        run = Instance(self.first)
        outer = [Index.of(v) for v in (*(o.variable for o in loops_around(loop)), *symbols)]
        place = [*outer, *run.iteration([loop, *self.by])]
        copied = [Instance(loop).domain, *map(run.runs, (loop, *self.by)), *self.guards]
        if not covers((place, run.domain), (place, all_of(copied))):
            raise error_at(loop, f"{self.refusal}: the reduction may have no steps")
        if self._repeats(self.by, child_holding(loop, self.first)):
            raise error_at(loop, f"{self.refusal}: two iterations inside it share an element")

    def _check_not_shared(self) -> None:
        """Threads can merge their parts of a sum, but not tiles that each stores whole."""
        for outer in (*loops_around(self.loop), self.loop):
            if outer.kind.is_thread and self.first in reductions_across(outer):
                reason = f"the threads of '{outer.label}' share the sum"
                raise error_at(self.loop, f"{self.refusal}: {reason}")

    def _repeats(self, loops: Sequence[ForOp], scope: Operation) -> bool:
        a, b = (Instance(self.first, scope, tag) for tag in ("first", "second"))
        same = equal([*map(a, self._element)], [*map(b, self._element)])
        order = before(a.iteration(loops), b.iteration(loops))
        return bool(loops) and solve(a.domain, b.domain, same, order) is not None

    @property
    def _element(self) -> Sequence[Index]:
        """A position has fewer divisions than the subscripts of merged loops do."""
        type = self.first.source.type
        return self.point if is_dynamic(type) else [tidy(linearize(self.point, shape_of(type)))]

    def _whole_host(self, neighbour: StageOp | None) -> StageOp | None:
        """The stage beside `neighbour` that holds the loop, if each element has one tile."""
        block = neighbour.parent if neighbour else None
        host = block.find_ancestor_op_in_block(self.loop) if block else None
        if not isinstance(host, StageOp) or host is neighbour or symbols_around(self.first):
            return None
        roots = {root_of(total) for total in self.totals}
        if [a for a in accesses_in(host) if root_of(a.source) in roots] != self.accesses:
            return None
        if self._repeats([*loops_around(self.loop, host), self.loop, *self.by], host):
            return None
        outer, position = Instance(host), Index.of("position")
        repeats, (element,) = outer.iteration(loops_around(host)), self._element
        size = linearize([n - 1 for n in sizes_of(self.totals[0])], shape_of(self.totals[0].type))
        whole = [*repeats, position], all_of([outer.domain, position, size - position])
        return host if covers(([*repeats, element], Instance(self.first).domain), whole) else None

    def _absorbable(
        self, init: StageOp | None, finish: StageOp | None
    ) -> tuple[StageOp | None, StageOp | None]:
        """Those of the two that can move into the loop. They are then next to its stage."""
        if (host := self._whole_host(init or finish)) is None:
            return None, None

        def checked(stage: StageOp | None, is_first: bool) -> StageOp | None:
            if stage and stage.parent is host.parent and stage.is_before_in_block(host) == is_first:
                with declining():
                    self._check_absorption(stage, host, is_first)
                    return stage
            return None

        init, finish = checked(init, True), checked(finish, False)
        with declining():
            gather([stage for stage in (init, host, finish) if stage])
            return init, finish
        return None, None

    def _check_absorption(self, stage: StageOp, host: StageOp, is_first: bool) -> None:
        """The stage works element by element, and shares nothing with the host but the totals."""
        refusal = f"cannot move '{stage.stage.data}' into loop '{self.loop.label}'"
        require_known_effects(stage)
        nest, accesses = perfect_nest(stage), accesses_in(stage)
        point = tuple(Index.of(loop.variable) for loop in nest)
        sweeps = [loop.indices for loop in nest] == [(Index(), n) for n in sizes_of(self.totals[0])]
        own = [a for a in accesses if a.WRITES or root_of(a.source) in written_roots(host)]
        is_flat = not any(op.regions for op in _body_of(stage))
        if not sweeps or not is_flat or any(a.indices != point or a.lanes for a in own):
            raise error_at(stage, f"{refusal}: it does not work on one element at a time")
        written = [a.source for a in own if isinstance(a, StoreOp)]
        read = {root_of(a.source) for a in accesses if not isinstance(a, StoreOp)}
        if is_first:
            fits = {*written} == {*self.totals} and read.isdisjoint(written_roots(host))
            fits &= len(written) == len(own)
        else:
            touched = read | {root_of(a.source) for a in accesses_in(host)}
            fits = touched.isdisjoint(map(root_of, written)) and all(
                isinstance(a, StoreOp) or (isinstance(a, LoadOp) and a.source in self.totals)
                for a in own
            )
        if not fits:
            raise error_at(stage, f"{refusal}: the two share more than the running values")
        for total in () if is_first else self.totals:
            users = (use.operation for use in total.uses)
            later = [u for u in users if not is_inside(u, host) and not _precedes(u, host)]
            is_own = isinstance(total.owner, AllocOp) and total.owner.parent is host.parent
            if not is_own or not all(is_inside(user, stage) for user in later):
                raise error_at(stage, f"{refusal}: something else uses the running values")
        if is_first and (ops_of(stage, AssertOp) or not all(map(is_safe, accesses))):
            raise error_at(stage, f"{refusal}: it may fail")

    def _can_round(self, init: StageOp) -> bool:
        """Whether the places past the tile's edge can be computed too, and then be dropped."""
        if self.branch is None or not self.guards:
            return False
        inside = accesses_in(self.branch)
        is_harmless = all(a in self.accesses if a.WRITES else is_safe(a) for a in inside)
        others = (a for a in (*inside, *accesses_in(init)) if not a.WRITES)
        reads = {root_of(a.source) for a in others if a not in self.accesses}
        # What lies past the edge may be the work of another iteration that runs meanwhile.
        marked = (outer for outer in loops_around(self.first) if outer.kind.is_independent)
        changing = (r for o in marked for r in written_roots(o) if not is_defined_in(r, o))
        return is_harmless and reads.isdisjoint(changing) and not ops_of(self.branch, AssertOp)

    # The rewrite

    def _nest(
        self, builder: Builder, name: str, guards: Sequence[Index]
    ) -> tuple[StageOp, Builder, list[Index], list[Index]]:
        """A stage with copies of the tile's loops. Gives it, its inside, the place and the element.

        A guard becomes a bound where it can, so that the innermost loop may be a vector.
        """
        stage = builder.insert(StageOp(fresh_stage(name, self.loop)))
        builder, pending = builder.inside(stage), list(guards)
        moved: dict[SSAValue, Index] = {}
        for depth, member in enumerate(self.by):
            inner = {other.variable for other in self.by[depth + 1 :]}
            ready = [guard for guard in pending if inner.isdisjoint(guard.variables)]
            bounds = [guard for guard in ready if guard.stride(member.variable) == -1]
            pending = [guard for guard in pending if guard not in bounds]
            ends = [*member.upper, *(guard + Index.of(member.variable) + 1 for guard in bounds)]
            lower, upper = ([b.substitute(moved) for b in side] for side in (member.lower, ends))
            kind = member.kind if member.kind.is_independent else LoopKind.SERIAL
            copy = builder.insert(ForOp(member.label, lower, smallest(upper), kind))
            builder, moved[member.variable] = builder.inside(copy), Index.of(copy.variable)
        if pending:
            inside = builder.value(TestOp(guard.substitute(moved) for guard in pending), "inside")
            builder = builder.inside(builder.insert(IfOp(inside)))
        return stage, builder, [*moved.values()], [i.substitute(moved) for i in self.point]

    def _fill(
        self,
        builder: Builder,
        name: str,
        tiles: Mapping[SSAValue, SSAValue],
        guards: Sequence[Index],
        init: StageOp | None,
    ) -> StageOp:
        stage, builder, place, element = self._nest(builder, name, guards)
        if init is None:
            for total, tile in tiles.items():
                builder.insert(StoreOp(builder.value(LoadOp(total, element)), tile, place))
            return stage
        _copy_body(init, builder, element)
        for store in ops_of(stage, StoreOp):
            store.retarget(tiles[store.buffer], place)
        return stage

    def _drain(
        self,
        builder: Builder,
        name: str,
        tiles: Mapping[SSAValue, SSAValue],
        finish: StageOp | None,
    ) -> StageOp:
        stage, builder, place, element = self._nest(builder, name, self.guards)
        if finish is None:
            for total, tile in tiles.items():
                builder.insert(StoreOp(builder.value(LoadOp(tile, place)), total, element))
            return stage
        _copy_body(finish, builder, element)
        for load in ops_of(stage, LoadOp):
            if load.buffer in tiles:
                load.retarget(tiles[load.buffer], place)
        return stage

    def _drop_guards(self, loading: StageOp) -> None:
        branch = self.branch
        assert branch is not None
        loads = [access for op in (loading, branch) for access in ops_of(op, LoadLike)]
        test = branch.condition
        if kept := [condition for condition in _conditions(branch) if condition not in self.guards]:
            branch.operands = [Builder.before(branch).value(TestOp(kept), "inside")]
        else:
            Builder.before(branch).move(branch.then.block.ops)
            erase(branch)
        erase_unused(test)
        for load in loads:
            tolerate_overrun(load)


def _guard_of(access: AccessOp, loop: ForOp) -> IfOp | None:
    """The branch that holds `access` itself, as a split with `tail=predicate` leaves one."""
    branch = access.parent_op()
    is_plain = isinstance(branch, IfOp) and branch.otherwise.block.is_empty
    return branch if isinstance(branch, IfOp) and is_plain and is_inside(branch, loop) else None


def _conditions(branch: IfOp | None) -> Sequence[Index]:
    test = branch.condition.owner if branch else None
    return test.indices if isinstance(test, TestOp) else ()


def _precedes(op: Operation, host: StageOp) -> bool:
    """Whether `op` is an access that runs before `host`."""
    statement = host.parent.find_ancestor_op_in_block(op) if host.parent else None
    return isinstance(op, AccessOp) and bool(statement and statement.is_before_in_block(host))


def _body_of(stage: StageOp) -> list[Operation]:
    return list([stage, *perfect_nest(stage)][-1].regions[0].block.ops)


def _copy_body(stage: StageOp, builder: Builder, element: Sequence[Index]) -> None:
    point = {loop.variable: at for loop, at in zip(perfect_nest(stage), element, strict=True)}
    copy_ops(_body_of(stage), [], builder, point)
