"""What irc records on a `func.func`, and how it finds the one to compile."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from irc.dialects.building import error_at
from irc.dialects.kernels import is_kernel
from irc.dialects.scalars import combiner_rounds
from irc.dialects.tensor import ReduceOp
from irc.errors import Error, suggestion

NUMERICS = ("fast", "strict")
_NUMERICS_KEY = "irc.numerics"


def functions_in(op: Operation) -> list[FuncOp]:
    """The functions that have a body."""
    if isinstance(op, FuncOp):
        return [op] if op.body.blocks else []
    nested = (each for region in op.regions for block in region.blocks for each in block.ops)
    return [found for each in nested for found in functions_in(each)]


def entry_of(module: ModuleOp, name: str | None = None) -> FuncOp:
    """The function called `name`; by default `main`, or else the only public one."""
    functions = {f.sym_name.data: f for f in functions_in(module) if not is_kernel(f)}
    if (wanted := "main" if name is None else name) in functions:
        return functions[wanted]
    if name is not None:
        raise error_at(module, f"there is no function '{name}'{suggestion(name, functions)}")
    public = [n for n, f in functions.items() if f.sym_visibility != StringAttr("private")]
    if not public:
        raise error_at(module, "there is no public function to compile")
    if len(public) > 1:
        raise error_at(module, f"name the entry function, one of: {', '.join(public)}")
    return functions[public[0]]


def check_numerics(numerics: str) -> None:
    if numerics not in NUMERICS:
        raise Error(f"numerics must be 'fast' or 'strict', got {numerics!r}")


def set_numerics(module: Operation, numerics: str) -> None:
    """Marks every function. One that its own text marks strict stays so."""
    check_numerics(numerics)
    if numerics == "strict":
        for function in functions_in(module):
            function.attributes[_NUMERICS_KEY] = StringAttr(numerics)


def is_strict(op: Operation | None) -> bool:
    """Whether `op` is, or is inside, a function whose every rounding must stay as written."""
    while op is not None and not isinstance(op, FuncOp):
        op = op.parent_op()
    return op is not None and op.attributes.get(_NUMERICS_KEY) == StringAttr("strict")


def is_unordered(reduction: ReduceOp) -> bool:
    """Whether a reduction may combine its terms in any order."""
    rounds = any(map(combiner_rounds, reduction.combiners))
    return bool(reduction.combiners) and not (rounds and is_strict(reduction))
