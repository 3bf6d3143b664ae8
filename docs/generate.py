"""Writes the references for dialects and passes from the docstrings. `make docs` runs it."""

import re
from collections.abc import Iterator
from dataclasses import MISSING, fields
from inspect import Parameter, getdoc, isfunction, signature
from pathlib import Path
from sys import modules
from textwrap import dedent

from xdsl.passes import ModulePass

from irc.files import write_file
from irc.passes.options import usage_of
from irc.passes.pipeline import Pipeline
from irc.passes.registry import PASSES
from irc.schedule.schedule import Stage
from irc.syntax.registry import OWN_DIALECTS

_NOTICE = "<!-- `make docs` writes this page from the docstrings. Edit those. -->"


def pages() -> dict[Path, str]:
    folder = Path(__file__).parent
    parts = {"dialects.md": _dialects(), "passes.md": _passes()}
    return {folder / name: "\n\n".join([_NOTICE, *page]) + "\n" for name, page in parts.items()}


def _dialects() -> Iterator[str]:
    yield "# Dialects"
    yield (
        "Scalars, constants and functions are upstream's `arith`, `math` and `func`. "
        "[Operators](operators.md) lists the upstream ops that irc imports."
    )
    for dialect in OWN_DIALECTS:
        ops = list(dialect.operations)
        yield f"## {dialect.name}"
        yield _described(modules[ops[0].__module__])
        for op in ops:
            yield f"### {op.name}"
            yield _described(op)


def _passes() -> Iterator[str]:
    yield "# Passes and schedule steps"
    yield "## Passes"
    yield "[The commands](tools.md) say how to write a pipeline. An option in brackets is optional."
    for kind in PASSES.values():
        yield f"### {kind.name}"
        yield from _pass(kind)
    yield "## Schedule steps"
    yield (
        'Each is a method of the handle that `schedule["STAGE"]` gives, and a line under `STAGE:` '
        "in a `.sched` file."
    )
    for name, method in vars(Stage).items():
        if isfunction(method) and not name.startswith("_"):
            declared = signature(method)
            bare = [p.replace(annotation=Parameter.empty) for p in declared.parameters.values()]
            call = declared.replace(parameters=bare[1:], return_annotation=declared.empty)
            yield f"### {name}"
            yield f"    {name}{call}"
            yield _described(method)


def _pass(kind: type[ModulePass]) -> Iterator[str]:
    if (usage := usage_of(kind)) != kind.name:
        yield f"    {usage}"
    yield _described(kind)
    defaults = [
        f"`{field.name.replace('_', '-')}={_value(field.default)}`"
        for field in fields(kind)
        if field.init and field.default not in (MISSING, None, ())
    ]
    yield f"Its class is `{kind.__module__}.{kind.__name__}`." + (
        f" By default, {', '.join(defaults)}." if defaults else ""
    )
    if issubclass(kind, Pipeline):
        yield f"It runs {', '.join(f'`{member.name}`' for member in kind().passes())}."


def _value(default: object) -> str:
    if isinstance(default, tuple):
        return ",".join(map(_value, default))
    return str(default).lower() if isinstance(default, bool) else str(default)


def _described(thing: object) -> str:
    """A docstring as Markdown. A paragraph that starts like an op is an example."""
    if not thing.__doc__:
        raise SystemExit(f"{thing} needs a docstring")
    paragraphs = (getdoc(thing) or "").split("\n\n")
    return "\n\n".join(
        f"```mlir\n{dedent(text)}\n```" if re.match(r"\s*(%\w|irc_\w+\.)", text) else text
        for text in paragraphs
    )


if __name__ == "__main__":
    for path, text in pages().items():
        write_file(path, text)
