"""What the comment at the head of a file says about its function."""

from __future__ import annotations

from collections.abc import Iterator

from irc.backends.c.names import quoted
from irc.backends.signature import Parameter, Signature


def parameter_lines(signature: Signature) -> Iterator[str]:
    for argument in signature.arguments:
        use = "changed in place" if argument.written else "read"
        yield _line(argument, "by value" if argument.kind == "scalar" else use)
    yield from (_line(result, "written") for result in signature.results)


def _line(parameter: Parameter, use: str) -> str:
    shape = "".join(f"[{size}]" for size in parameter.shape)
    return f"  {parameter.title(quoted)}: {parameter.dtype.name}{shape}, {use}."
