"""The parts of the C file in order, the function that users call, and the comment on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from irc.analysis.buffers import written_roots
from irc.backends.c.arithmetic import INCLUDES
from irc.backends.c.body import Unit
from irc.backends.c.comments import parameter_lines
from irc.backends.c.expressions import listed
from irc.backends.c.names import identifier, quoted
from irc.backends.c.writer import Writer
from irc.backends.signature import Signature, signature_of
from irc.backends.vta.assembler import Stream
from irc.backends.vta.disassembly import kind_of
from irc.backends.vta.emitter.api import DECLARATIONS, KERNEL_CACHE
from irc.backends.vta.emitter.body import COMMANDS, DEVICE, WORKSPACE, HostBody
from irc.backends.vta.emitter.kernels import emit_kernel
from irc.backends.vta.emitter.placement import Placement
from irc.backends.vta.kernels import Kernel
from irc.dialects.building import ops_of
from irc.dialects.elements import bytes_of
from irc.dialects.names import fresh_name
from irc.dialects.vta import AluOp, KernelOp
from irc.errors import Diagnostic
from irc.targets.vta import Vta

_MORE_INCLUDES = "#include <stdint.h>\n#include <stdlib.h>\n"
_CONSTANTS = "static const char *constants(void)"
_LINE_BYTES = 1024


def emit(
    vta: Vta, function: FuncOp, streams: Mapping[Operation, Stream], name: str | None = None
) -> str:
    """Translates a function that calls no other. `name` is a C identifier."""
    signature, placement = signature_of(function), Placement.of(function, streams.values())
    symbol = f"{name or identifier(signature.name, 'function')}_run"
    kernels, texts = _kernels(function, streams.values())
    unit = Unit({DEVICE, WORKSPACE, COMMANDS, *kernels.values()})
    body = HostBody(unit, function, placement, streams, kernels)
    body.emit(function.body.block.ops)
    memory = [f"void *const *{DEVICE}", f"char *{WORKSPACE}"]
    parts = [
        "".join(f"// {x}".rstrip() + "\n" for x in _guide(vta, symbol, signature, unit.failures)),
        INCLUDES + _MORE_INCLUDES,
        DECLARATIONS,
        *unit.helpers.values(),
        *([KERNEL_CACHE, *texts] if texts else []),
        body.writer.function("static int compute", [*body.parameters, *memory]),
        *([f"{_CONSTANTS};\n"] if placement.constants else []),
        '#ifdef __cplusplus\nextern "C"\n#endif\n'
        + _entry(function, placement).function(f"int {symbol}", body.parameters),
        *([_constants(placement)] if placement.constants else []),
    ]
    return "\n".join(parts)


def _kernels(function: FuncOp, streams: Iterable[Stream]) -> tuple[dict[Kernel, str], list[str]]:
    places = Counter(kernel for kernel, _ in {each for s in streams for each in s.kernels})
    names: dict[Kernel, str] = {}
    texts = []
    for op in ops_of(function, KernelOp):
        if (kernel := Kernel.of(op)) not in names:
            stem = f"alu_{op.opcode.data}" if isinstance(op, AluOp) else kind_of(kernel.fields)
            names[kernel] = fresh_name(stem, names.values())
            texts.append(emit_kernel(op, names[kernel], places[kernel]))
    return names, texts


def _entry(function: FuncOp, placement: Placement) -> Writer:
    """Gets the memory, fills it, computes, copies back what has changed, and frees it."""
    writer, signature, device = Writer(), signature_of(function), placement.device
    writer.line(f"char *{WORKSPACE} = (char *)malloc({max(placement.workspace_bytes, 1)});")
    writer.line(f"if (!{WORKSPACE}) return -1;")
    writer.line(f"void *{DEVICE}[{max(len(device), 1)}] = {{0}};")
    for root, number in device.items():
        writer.line(f"{DEVICE}[{number}] = VTABufferAlloc({max(bytes_of(root.type), 1)});")

    starts = accumulate((array.nbytes for array in placement.constants.values()), initial=0)
    sources = {
        root: f"constants() + {at}" for root, at in zip(placement.constants, starts, strict=False)
    }
    sources |= {root: placement.parameters[root] for root in function.args if root in device}
    for root, source in sources.items():
        size = bytes_of(root.type)
        if root in device:
            writer.line(
                f"VTABufferCopy({source}, 0, {DEVICE}[{device[root]}], 0, {size}, TO_DEVICE);"
            )
        else:
            writer.line(f"memcpy({WORKSPACE} + {placement.workspace[root]}, {source}, {size});")

    names = [each.name for each in (*signature.arguments, *signature.results)]
    writer.line(f"const int status = compute({listed([*names, DEVICE, WORKSPACE])});")
    written = written_roots(function)
    for root, name in placement.parameters.items():
        if root in device and root in written:
            # VTABufferCopy would drop the CPU's cache first, and any later writes with it.
            source = f"VTABufferCPUPtr(VTATLSCommandHandle(), {DEVICE}[{device[root]}])"
            writer.line(f"memcpy({name}, {source}, {bytes_of(root.type)});")
    if device:
        writer.line(f"for (int n = 0; n < {len(device)}; ++n) VTABufferFree({DEVICE}[n]);")
    writer.line(f"free({WORKSPACE});")
    writer.line("return status;")
    return writer


def _constants(placement: Placement) -> str:
    """As a string, which compilers read far faster than a list of numbers."""
    data = b"".join(np.ascontiguousarray(each).tobytes() for each in placement.constants.values())
    escapes = [f"\\{byte:o}" for byte in range(256)]
    pieces = (data[start : start + _LINE_BYTES] for start in range(0, len(data) or 1, _LINE_BYTES))
    lines = "\n".join(f'"{"".join(map(escapes.__getitem__, piece))}"' for piece in pieces)
    return f"{_CONSTANTS} {{\n  return\n{lines};\n}}\n"


def _guide(
    vta: Vta, symbol: str, signature: Signature, failures: Iterable[Diagnostic]
) -> Iterator[str]:
    yield f"Written by irc-translate --to-vta, from the function {quoted(signature.name)}."
    depths = listed(f"{vta.memories[name].depth} {name}" for name in ("inp", "wgt", "acc", "uop"))
    yield f"Link it with TVM's VTA runtime, built for {vta.block} lanes and no fewer than"
    yield f"{depths} elements."
    yield ""
    yield f"{symbol} takes dense, row-major arrays in ordinary memory:"
    yield from parameter_lines(signature)
    yield "What it writes must overlap nothing else that it is given. One call may run at a time."
    yield "It returns 0, or else:"
    yield "  -1  there is not enough memory"
    for number, failure in enumerate(failures, 1):
        place = f"{failure.position}: " if failure.position else ""
        yield f"  {number:2}  {quoted(place + failure.message)}"
