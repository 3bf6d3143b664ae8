"""The parts of a .cu file in order, and the comment that says how to call it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from xdsl.dialects.func import FuncOp

from irc.backends.c.body import Unit
from irc.backends.c.comments import parameter_lines
from irc.backends.c.names import identifier, quoted
from irc.backends.cuda.emitter import memory
from irc.backends.cuda.emitter.arithmetic import HEADERS
from irc.backends.cuda.emitter.kernels import emit_kernel
from irc.backends.cuda.emitter.launcher import SUPPORT, emit_launcher
from irc.backends.cuda.placement import STATUS, WEIGHTS, WORKSPACE, Placement
from irc.backends.cuda.program import Program
from irc.backends.signature import Signature, signature_of
from irc.dialects.building import error_at, ops_in
from irc.dialects.elements import is_dynamic
from irc.dialects.kernels import kernel_calls
from irc.dialects.names import fresh_name
from irc.errors import Diagnostic
from irc.targets.gpu import WIDEST_ACCESS

_NAMES = [*memory.NAMES, *SUPPORT, WEIGHTS, WORKSPACE, STATUS, "stream", "coordinate", "dim3"]

_LOAD_WEIGHTS = """
static const char *encoded_weights();

extern "C" cudaError_t {name}_load_weights(void *weights) {{
  const char *digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  unsigned char values[256] = {{}};
  for (int n = 0; n < 64; ++n) values[(int)digits[n]] = (unsigned char)n;
  const size_t size = {size};
  unsigned char *bytes = (unsigned char *)malloc(size);
  if (!bytes) return cudaErrorMemoryAllocation;
  const unsigned char *text = (const unsigned char *)encoded_weights();
  for (size_t n = 0; n < size; ++n) {{
    const unsigned char *pair = text + n / 3 * 4 + n % 3;
    bytes[n] = (unsigned char)((values[pair[0]] << 6 | values[pair[1]]) >> (4 - n % 3 * 2));
  }}
  const cudaError_t error = cudaMemcpy(weights, bytes, size, cudaMemcpyHostToDevice);
  free(bytes);
  return error == cudaSuccess ? cudaDeviceSynchronize() : error;
}}
"""


def emit(function: FuncOp, name: str | None = None) -> Program:
    """Translates host code whose loop nests are all in kernels. `name` is a C identifier."""
    for op in ops_in(function):
        if any(
            is_dynamic(value.type) for value in (function.args if op is function else op.results)
        ):
            raise error_at(op, "a function for a GPU has static shapes")
    signature, placement, calls = (
        signature_of(function),
        Placement.of(function),
        kernel_calls(function),
    )
    name = name or identifier(signature.name, "function")
    symbols: dict[FuncOp, str] = {}
    for callee in dict.fromkeys(calls.values()):
        stem = f"{name}_{identifier(callee.sym_name.data, 'a')}_kernel".removeprefix("main_")
        symbols[callee] = fresh_name(stem, symbols.values())
    unit, kernels, texts = Unit({*_NAMES, *symbols.values()}), {}, []
    for callee, symbol in symbols.items():
        own = [call for call in calls if calls[call] is callee]
        kernels[callee], text = emit_kernel(callee, symbol, own, unit)
        texts.append(text)

    host = emit_launcher(function, f"{name}_run", placement, kernels, unit)
    sizes = {WORKSPACE: placement.workspace_bytes}
    if placement.weight_bytes:
        sizes["weight"] = placement.weight_bytes
        host += _LOAD_WEIGHTS.format(name=name, size=placement.weight_bytes)
    for what, size in sizes.items():
        host += f'\nextern "C" size_t {name}_{what}_bytes() {{ return {size}; }}\n'

    code = "\n".join([*unit.helpers.values(), *texts])
    guide = "".join(
        f"// {line}".rstrip() + "\n" for line in _guide(name, signature, placement, unit.failures)
    )
    includes = "#ifndef __CUDACC_RTC__\n"
    includes += "".join(f"#include <{h}.h>\n" for h in ("cuda_runtime", "math", "stdlib", "string"))
    includes += "#endif\n"
    includes += "".join(
        f"#include <{h}>\n" for type, h in HEADERS.items() if _uses(code + host, type)
    )
    device = "\n".join([guide, includes, code])
    return Program(
        name, function, signature, placement, kernels, tuple(unit.failures), device, host
    )


def _uses(code: str, type: str) -> bool:
    """The conversions, such as `__float2half`, count too."""
    return type in code or f"2{type.rpartition('_')[2]}(" in code


def _guide(
    name: str, signature: Signature, placement: Placement, failures: Iterable[Diagnostic]
) -> Iterator[str]:
    yield f"Written by irc-translate --to-cuda, from the function {quoted(signature.name)}."
    yield "nvcc builds all of it, and NVRTC the kernels. Do not pass --use_fast_math."
    yield ""
    yield f"{name}_run queues the kernels on a stream, and returns the first error of a CUDA call."
    yield from parameter_lines(signature)
    if size := placement.weight_bytes:
        yield f"  {WEIGHTS}: {name}_weight_bytes() = {size} bytes; {name}_load_weights fills them."
    size = placement.workspace_bytes
    yield f"  {WORKSPACE}: {name}_workspace_bytes() = {size} bytes, for one call at a time."
    if failures:
        yield f"  {STATUS}: an int that receives 0, or the number of a check that failed:"
    for number, failure in enumerate(failures, 1):
        place = f"{failure.position}: " if failure.position else ""
        yield f"    {number}  {quoted(place + failure.message)}"
    yield ""
    yield "Every pointer is to device memory, and every array is dense and row-major."
    yield f"All but a scalar's are aligned to {WIDEST_ACCESS} bytes."
    yield "What the call writes must overlap nothing else that it is given."
