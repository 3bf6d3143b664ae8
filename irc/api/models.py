"""ONNX models as sources. One with symbolic dimensions is compiled for each shape that it meets."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

from irc.api.digests import is_loaded_instance
from irc.api.kernel import Kernel
from irc.errors import Error
from irc.extras import missing_extra

if TYPE_CHECKING:
    from irc.backends.signature import Parameter
    from irc.frontends.onnx.graph import BoundModel, Model, Port, Shape
    from irc.schedule.schedule import Schedule


def is_onnx(source: object) -> bool:
    if isinstance(source, os.PathLike):
        return Path(source).suffix.lower() == ".onnx"
    return is_loaded_instance(source, "onnx", "ModelProto")


def is_bound_model(source: object) -> bool:
    return is_loaded_instance(source, "irc.frontends.onnx.graph", "BoundModel")


def load_model(source: object, *, sketch: bool = False) -> Model:
    """Reads and checks a source that `is_onnx`. A file may be a `sketch`: see `read_model`."""
    try:
        import_module("onnx")
    except ImportError:
        raise missing_extra("onnx", "reading ONNX needs the onnx package") from None
    from irc.frontends.onnx import model_of, read_model

    if isinstance(source, os.PathLike):
        return read_model(Path(source), sketch=sketch)
    return model_of(source)


def deferred(
    model: Model,
    compile: Callable[..., Kernel],
    target: str,
    entry: str | None,
    schedule: Schedule | None,
    threads: int | None,
    numerics: str,
) -> Kernel:
    """A kernel that runs `compile` for each new shape. Its options are checked now."""
    from irc.dialects.functions import check_numerics

    def specialize(bound: BoundModel) -> Kernel:
        return compile(bound, target, entry, schedule, threads, numerics)

    if entry not in (None, "main"):
        raise Error(f"there is no function {entry!r}; that of an ONNX model is 'main'")
    check_numerics(numerics)
    report = {"target": target, "entry": "main", "numerics": numerics, "symbols": model.symbols}
    return _Specializer(model, report, specialize).kernel


class _Specializer:
    def __init__(
        self, model: Model, report: dict[str, Any], compile: Callable[[BoundModel], Kernel]
    ) -> None:
        from irc.backends.signature import Signature

        self._model, self._compile, self._lock = model, compile, RLock()
        self._kernels: dict[tuple[Shape, ...], Kernel] = {}
        arguments, results = _parameters("arg", model.inputs), _parameters("out", model.outputs)
        self.kernel = Kernel(self._call, Signature("main", arguments, results), report)

    def _call(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            kernel = self._kernels[tuple([argument.shape for argument in arguments])]
        except (AttributeError, KeyError, TypeError):
            kernel = None
        return (kernel or self._specialized(arguments, keywords))(*arguments, **keywords)

    def _specialized(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Kernel:
        from irc.backends.arguments import shapes_of

        shapes = shapes_of(self.kernel.signature, arguments, list(keywords))
        if (kernel := self._kernels.get(shapes)) is not None:
            return kernel
        bound = self._model.bind(shapes)
        with self._lock:
            if shapes not in self._kernels:
                self._kernels[shapes] = kernel = self._compile(bound)
                self.kernel.describe_as(kernel)
            return self._kernels[shapes]


def _parameters(stem: str, ports: Sequence[Port]) -> tuple[Parameter, ...]:
    """As far as the model declares them. One of no stated rank has a single open size."""
    from xdsl.dialects.builtin import f32

    from irc.backends.signature import Parameter
    from irc.dialects.elements import dtype_of

    return tuple(
        Parameter(
            f"{stem}{number}",
            "tensor",
            dtype_of(port.element or f32),
            (None,)
            if port.dimensions is None
            else tuple(None if isinstance(n, str) else n for n in port.dimensions),
            label=port.label,
        )
        for number, port in enumerate(ports)
    )
