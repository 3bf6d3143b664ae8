"""A thread's loads and stores, of up to 16 bytes each."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from irc.analysis.launches import is_private
from irc.analysis.transfers import transfer_width
from irc.backends.c.expressions import TRUE, Binding, Expression, call, cast, choice, listed, simple
from irc.backends.c.memory import Memory, Run
from irc.backends.c.values import Lanes
from irc.dialects.gpu import launch_around
from irc.dialects.indexed import AccessOp

_STEMS = {
    "float": "float", "double": "double", "int": "int", "long long": "longlong",
    "short": "short", "signed char": "char", "unsigned char": "uchar",
}  # fmt: skip
_MEMBERS = "xyzw"
_PACK = """\
// Elements that move together, where CUDA has no type such as float4.
template <typename T, int N> struct __align__(sizeof(T) * N) Pack { T at[N]; };
"""


class ThreadMemory(Memory):
    """A local array goes element by element, so that it can stay in registers."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self._wholes: dict[tuple[Expression, ...], Expression] = {}
        """The variable that holds each run that was loaded."""

    def width(self, op: AccessOp) -> int:
        launch = launch_around(op)
        return 1 if launch is None or is_private(op.source, launch) else transfer_width(op)

    def read(self, op: AccessOp, run: Run, otherwise: Expression) -> Lanes:
        if run.length == 1:
            return super().read(op, run, otherwise)
        type, name = self._type(run), self.writer.name(op.accessed.name_hint)
        whole = Expression(f"*(const {type} *)&{run.first}", type, Binding.UNARY)
        if run.inside is not TRUE:
            whole = choice(run.inside, whole, self._made(run, [otherwise] * run.length))
        self.writer.line(f"const {type} {name} = {whole};")
        members = _MEMBERS if _is_built_in(run) else [f"at[{n}]" for n in range(run.length)]
        lanes = tuple(simple(f"{name}.{each}", run.first.type) for each in members[: run.length])
        self._wholes[lanes] = simple(name, type)
        return lanes

    def write(self, op: AccessOp, run: Run, lanes: Lanes) -> None:
        if run.length == 1:
            super().write(op, run, lanes)
            return
        type = self._type(run)
        if (whole := self._wholes.get(tuple(lanes))) is None:
            (whole,) = self.values.named([self._made(run, lanes)], type, op.accessed.name_hint)
        self.writer.line(f"*({type} *)&{run.first} = {whole};")

    def _type(self, run: Run) -> str:
        assert run.first.type is not None
        if _is_built_in(run):
            return f"{_STEMS[run.first.type]}{run.length}"
        self.arithmetic.helpers["Pack"] = _PACK
        return f"Pack<{run.first.type}, {run.length}>"

    def _made(self, run: Run, lanes: Lanes) -> Expression:
        assert run.first.type is not None
        type = self._type(run)
        made = call(f"make_{type}", type, *lanes)
        if _is_built_in(run):
            return made
        items = listed(cast(run.first.type, lane) for lane in lanes)
        return replace(made, text=f"{type}{{{{{items}}}}}")


def _is_built_in(run: Run) -> bool:
    return run.first.type in _STEMS and run.length <= len(_MEMBERS)


NAMES = [
    f"{prefix}{stem}{length}"
    for prefix in ("", "make_")
    for stem in _STEMS.values()
    for length in (2, 4)
]
"""Those of CUDA's that these accesses use."""
