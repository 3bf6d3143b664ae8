"""A thread's loads and stores, of up to 16 bytes each."""

from __future__ import annotations

from typing import Any

from irc.analysis.launches import is_private
from irc.analysis.transfers import transfer_width
from irc.backends.c.expressions import TRUE, Binding, Expression, call, choice, listed, simple
from irc.backends.c.memory import Memory, Run
from irc.backends.c.values import Lanes
from irc.backends.c.writer import Writer
from irc.dialects.elements import dtype_of, element_of
from irc.dialects.gpu import launch_around
from irc.dialects.indexed import AccessOp

_STEMS = {
    "float": "float", "double": "double", "int": "int", "long long": "longlong",
    "short": "short", "signed char": "char", "unsigned char": "uchar",
}  # fmt: skip
_MEMBERS = "xyzw"
_OWN_TYPE = """\
struct __align__({size}) {name} {{ {item} at[{length}]; }};

{maker}"""


class ThreadMemory(Memory):
    """A local array goes element by element, so that it can stay in registers."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self._wholes: dict[tuple[str, tuple[Expression, ...]], Expression] = {}
        """The variable that holds each loaded run, by its type too: an `extsi` keeps its lanes."""

    def width(self, op: AccessOp) -> int:
        launch = launch_around(op)
        return 1 if launch is None or is_private(op.source, launch) else transfer_width(op)

    def read(self, op: AccessOp, run: Run, otherwise: Expression) -> Lanes:
        if run.length == 1:
            return super().read(op, run, otherwise)
        type, name = self._type(op, run), self.writer.name(op.accessed.name_hint)
        whole = Expression(f"*(const {type} *)&{run.first}", type, Binding.UNARY)
        if run.inside is not TRUE:
            whole = choice(run.inside, whole, _made(type, [otherwise] * run.length))
        self.writer.line(f"const {type} {name} = {whole};")
        members = _MEMBERS if _is_built_in(run) else [f"at[{n}]" for n in range(run.length)]
        lanes = tuple(simple(f"{name}.{each}", run.first.type) for each in members[: run.length])
        self._wholes[type, lanes] = simple(name, type)
        return lanes

    def write(self, op: AccessOp, run: Run, lanes: Lanes) -> None:
        if run.length == 1:
            super().write(op, run, lanes)
            return
        type = self._type(op, run)
        whole = self._wholes.get((type, tuple(lanes))) or _made(type, lanes)
        self.writer.line(f"*({type} *)&{run.first} = {whole};")

    def _type(self, op: AccessOp, run: Run) -> str:
        """Where CUDA has none like `float4`, it defines one like `f16x8`."""
        item, element, length = run.first.type, element_of(op.source.type), run.length
        if item is not None and _is_built_in(run):
            return f"{_STEMS[item]}{length}"
        name, maker = f"{element}x{length}", Writer()
        if name not in self.arithmetic.helpers:
            lanes = [f"a{number}" for number in range(length)]
            maker.line(f"return {{{{{listed(lanes)}}}}};")
            head = f"__device__ __forceinline__ {name} make_{name}"
            self.arithmetic.helpers[name] = _OWN_TYPE.format(
                size=length * dtype_of(element).itemsize,
                name=name,
                item=item,
                length=length,
                maker=maker.function(head, (f"{item} {lane}" for lane in lanes)),
            )
        return name


def _made(type: str, lanes: Lanes) -> Expression:
    return call(f"make_{type}", type, *lanes)


def _is_built_in(run: Run) -> bool:
    return run.first.type in _STEMS and run.length <= len(_MEMBERS)


NAMES = [
    f"{prefix}{stem}{length}"
    for prefix in ("", "make_")
    for stem in _STEMS.values()
    for length in (2, 4)
]
"""Those of CUDA's that these accesses use."""
