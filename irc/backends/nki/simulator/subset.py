"""What a kernel's text shows before it runs: its API, and any Python that the compiler refuses."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from irc.errors import Error, Position

_Fault = tuple[ast.AST, str]
_SCOPES = (ast.For, ast.If, ast.While)


def is_legacy(tree: ast.Module, file: str) -> bool:
    """Whether the file is for `neuronxcc.nki`."""
    packages: dict[str, ast.stmt] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            packages |= {alias.name.split(".")[0]: node for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            packages[(node.module or "").split(".")[0]] = node
    if "nki" in packages and "neuronxcc" in packages:
        raise Error("cannot mix `nki` with `neuronxcc.nki`", _position(packages["neuronxcc"], file))
    return "neuronxcc" in packages


def check_subset(tree: ast.Module, file: str, legacy: bool) -> None:
    faults = _legacy_faults if legacy else _current_faults
    errors = [
        Error(message, _position(node, file))
        for function in _compiled_functions(tree)
        for node, message in faults(function)
    ]
    if errors:
        raise Error.of_all(errors)


def _compiled_functions(tree: ast.Module) -> list[ast.FunctionDef]:
    """The kernels, and the functions that they name. The rest of the file is plain Python."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    found = [
        function
        for function in functions.values()
        if any("jit" in ast.unparse(decorator) for decorator in function.decorator_list)
    ]
    for function in found:
        for node in ast.walk(function):
            named = functions.get(node.id) if isinstance(node, ast.Name) else None
            if named is not None and named not in found:
                found.append(named)
    return found


def _current_faults(function: ast.FunctionDef) -> Iterator[_Fault]:
    for node in ast.walk(function):
        match node:
            case ast.arguments(vararg=None, kwonlyargs=[first, *_]):
                yield first, "the NKI compiler takes no `*` before keyword-only parameters"
            case ast.Compare(ops=ops) if any(isinstance(op, ast.Is | ast.IsNot) for op in ops):
                yield node, "the NKI compiler has no `is`; compare with `==` or `!=`"
            case ast.Dict(keys=keys):
                for key in keys:
                    if isinstance(key, ast.Constant) and not isinstance(key.value, str):
                        yield key, "the NKI compiler takes only strings as keys"
            case ast.Constant(value=int(value)) if value >= 2**32:
                yield node, f"{value} does not fit the NKI compiler's 32-bit integers"


def _legacy_faults(function: ast.FunctionDef) -> Iterator[_Fault]:
    """A tensor that a loop or a branch defines cannot be used after it."""

    def walk(body: list[ast.stmt], known: set[str], ended: set[str]) -> Iterator[_Fault]:
        for statement in body:
            if isinstance(statement, _SCOPES) and "static_range" not in _header(statement):
                for block in (statement.body, statement.orelse):
                    inside = set(known)
                    yield from walk(block, inside, ended)
                    ended |= inside - known
            elif isinstance(statement, _SCOPES):
                yield from walk(statement.body, known, ended)
            else:
                names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
                for name in names:
                    if isinstance(name.ctx, ast.Load) and name.id in ended - known:
                        yield name, f"`{name.id}` is used outside the block that defines it"
                defined = {name.id for name in names if isinstance(name.ctx, ast.Store)}
                ended -= defined
                if _makes_tensor(statement):
                    known |= defined

    return walk(function.body, {argument.arg for argument in function.args.args}, set())


def _header(statement: ast.For | ast.If | ast.While) -> str:
    return ast.unparse(statement.iter) if isinstance(statement, ast.For) else ""


def _makes_tensor(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(value=ast.Call(func=ast.Attribute(value=ast.Name("nl" | "nisa")) as call)):
            return call.attr not in ("ds", "program_id", "num_programs")
    return False


def _position(node: ast.AST, file: str) -> Position:
    return Position(file, getattr(node, "lineno", 1), getattr(node, "col_offset", 0) + 1)
