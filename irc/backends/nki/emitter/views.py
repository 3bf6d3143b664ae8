"""A view as slices if it can be, or else with a reshape, or else as an access pattern."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

from irc.analysis.buffers import root_of, space_of
from irc.analysis.loops import is_at_most, tidy
from irc.backends.nki.emitter.scalars import Scalars, expanded
from irc.backends.nki.emitter.writer import tuple_of
from irc.dialects.building import error_at
from irc.dialects.elements import shape_of
from irc.dialects.nki import Axis, ViewOp
from irc.index import Index, linearize, strides_of

ONE = Index.of(1)


def declared_shape(shape: Sequence[int], on_chip: bool) -> tuple[int, ...]:
    """A tile has at least two axes, and any other tensor one."""
    return (*shape, *[1] * (1 + on_chip - len(shape)))


@dataclass(frozen=True)
class Tensor:
    """A variable of the kernel."""

    name: str
    shape: tuple[int, ...]

    def reshaped(self, shape: tuple[int, ...]) -> str:
        return self.name if shape == self.shape else f"{self.name}.reshape({tuple_of(shape)})"


@dataclass(frozen=True)
class View:
    """Some elements of a tensor that is taken to have `shape`."""

    tensor: Tensor
    on_chip: bool
    shape: tuple[int, ...]
    start: tuple[Index, ...]
    axes: tuple[Axis, ...]
    most: tuple[int, ...]
    """What each axis's length can be."""

    @staticmethod
    def of(op: ViewOp, tensor: Tensor) -> View:
        """It has no axis of one element, but for the first, which is that of the partitions."""
        on_chip = space_of(root_of(op.buffer)) is not None
        shape = declared_shape(shape_of(op.buffer.type), on_chip)
        start = (*map(expanded, op.start), *[Index()] * (len(shape) - len(op.start)))
        axes, most = list[Axis](), list[int]()
        for axis, size in zip(op.axes, shape_of(op.result.type), strict=True):
            length = expanded(axis.length)
            if (size := length.constant if length.is_constant else size) != 1:
                axes.append(axis._replace(length=length))
                most.append(size)
            elif not axes:
                axes.append(Axis(0, int(on_chip), ONE))
                most.append(1)
        if on_chip and (axes[0][:2] != (0, 1) or any(a.step and not a.dim for a in axes[1:])):
            raise error_at(op, "a tile's first axis, and no other, must step across the partitions")
        return View(tensor, on_chip, shape, start, tuple(axes), tuple(most))

    @property
    def lengths(self) -> list[Index]:
        """The shape that NKI gives it."""
        return [axis.length for axis in self.axes] + [ONE] * (1 + self.on_chip - len(self.axes))

    def sliced(self, scalars: Scalars) -> str | None:
        """With subscripts and `reshape` alone, which both generations of the API have."""
        unit = next((n for n, axis in enumerate(self.axes) if axis[1:] == (0, ONE)), None)
        if unit is not None:
            return self._placed(unit).sliced(scalars)
        dims = [axis.dim for axis in self.axes]
        if any(axis.step < 1 for axis in self.axes) or dims != sorted(dims):
            return None
        shared = next((n for n in range(1, len(dims)) if dims[n - 1] == dims[n]), None)
        if shared is None:
            return self._subscripted(scalars)
        split, merged = self._split(shared - 1), self._merged(shared - 1)
        if split and (text := split.sliced(scalars)):
            return text
        if merged and (text := merged.sliced(scalars)):
            return f"{text}.reshape({tuple_of(map(scalars.index, self.lengths))})"
        return None

    def pattern(self, scalars: Scalars) -> str:
        strides = strides_of(self.shape)
        steps = [axis.step and axis.step * strides[axis.dim] for axis in self.axes]
        steps += [1] * (len(self.lengths) - len(steps))
        pairs = (f"[{a}, {scalars.index(b)}]" for a, b in zip(steps, self.lengths, strict=True))
        offset = scalars.index(linearize(self.start, self.shape))
        return f"{self.tensor.name}.ap(pattern=[{', '.join(pairs)}], offset={offset})"

    def indexed(self, scalars: Scalars) -> str:
        """With `nl.arange`, which is the legacy API's way to an access pattern."""
        subscripts = [[scalars.index(start)] * (start != Index()) for start in self.start]
        for number, axis in enumerate(self.axes):
            place = ", ".join(":" if n == number else "None" for n in range(len(self.lengths)))
            steps = f"nl.arange({scalars.index(axis.length)})[{place}]"
            subscripts[axis.dim].append(steps if axis.step == 1 else f"{steps} * {axis.step}")
        listed = ", ".join(" + ".join(terms) or "0" for terms in subscripts)
        return f"{self.tensor.reshaped(self.shape)}[{listed}]"

    def without_repeats(self) -> View:
        axes = (axis if axis.step else axis._replace(length=ONE) for axis in self.axes)
        return replace(self, axes=tuple(axes))

    def _placed(self, unit: int) -> View:
        """The same elements, with a dimension for axis `unit`, which has one element."""
        before, after = self.axes[:unit], self.axes[unit + 1 :]
        dim, shape, start = before[-1].dim + 1 if before else 0, self.shape, self.start
        if dim == len(shape) or any(axis.step and axis.dim == dim for axis in after):
            shape, start = (*shape[:dim], 1, *shape[dim:]), (*start[:dim], Index(), *start[dim:])
            before, after = (
                tuple(axis._replace(dim=axis.dim + (axis.dim >= dim)) for axis in axes)
                for axes in (before, after)
            )
        return replace(self, shape=shape, start=start, axes=(*before, Axis(dim, 1, ONE), *after))

    def _split(self, outer: int) -> View | None:
        """The same elements, with the dimension of axis `outer` cut into rows of its step."""
        dim, row, length = self.axes[outer]
        inner = [n for n in range(outer + 1, len(self.axes)) if self.axes[n].dim == dim]
        first, column = tidy(self.start[dim] // row), tidy(self.start[dim] % row)
        last = column + sum(self.axes[n].step * (self.most[n] - 1) for n in inner)
        if self.shape[dim] % row or not is_at_most(last, Index.of(row - 1)):
            return None
        later = (axis._replace(dim=axis.dim + 1) for axis in self.axes[outer + 1 :])
        return replace(
            self,
            shape=(*self.shape[:dim], self.shape[dim] // row, row, *self.shape[dim + 1 :]),
            start=(*self.start[:dim], first, column, *self.start[dim + 1 :]),
            axes=(*self.axes[:outer], Axis(dim, 1, length), *later),
        )

    def _merged(self, outer: int) -> View | None:
        """The same elements, if axis `outer` goes on from where the next one ends."""
        slow, fast, after = self.axes[outer], self.axes[outer + 1], outer + 2
        if fast.length * fast.step != Index.of(slow.step):
            return None
        both = fast._replace(length=slow.length * fast.length.constant)
        return replace(
            self,
            axes=(*self.axes[:outer], both, *self.axes[after:]),
            most=(*self.most[:outer], prod(self.most[outer:after]), *self.most[after:]),
        )

    def _subscripted(self, scalars: Scalars) -> str:
        text, subscripts = self.tensor.reshaped(self.shape), list(self._subscripts(scalars))
        return text if set(subscripts) == {":"} else f"{text}[{', '.join(subscripts)}]"

    def _subscripts(self, scalars: Scalars) -> Iterator[str]:
        along = {axis.dim: axis for axis in self.axes}
        if len(self.axes) < len(self.lengths):  # A tile keeps a free axis.
            along[len(self.shape) - 1] = Axis(len(self.shape) - 1, 1, ONE)
        for dim, (size, start) in enumerate(zip(self.shape, self.start, strict=True)):
            first = scalars.index(start)
            if dim not in along:
                yield first
                continue
            _, step, length = along[dim]
            if step > 1:
                yield f"{first}:{scalars.index(start + (length - 1) * step + 1)}:{step}"
            elif not start.is_constant:
                yield f"nl.ds({first}, {scalars.index(length)})"
            elif (start, length) == (Index(), Index.of(size)):
                yield ":"
            else:
                yield f"{first}:{scalars.index(start + length)}"
