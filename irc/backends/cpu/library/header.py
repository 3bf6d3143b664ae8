"""The header of a library, for C99 and C++."""

from __future__ import annotations

import json
import re
from math import prod
from textwrap import fill

from irc.backends.cpu.library.interface import Interface, Status, size_names
from irc.backends.cpu.program import ALIGNMENT
from irc.backends.signature import Parameter
from irc.limits import MAX_THREADS

SIGNATURE = "/* Written by irc-translate --to-library"
"""How a header starts, which tells it from a file of the user's own."""

_ENCODINGS = {"float16": ", as bits", "bfloat16": ", as bits", "bool": ", a byte each"}


def header_text(interface: Interface) -> str:
    name, program, machine = interface.name, interface.program, interface.machine
    signature, upper, messages = program.signature, name.upper(), interface.messages
    formals = ",\n    ".join(formal.c + formal.name for formal in interface.formals)
    parameters = [*map(_argument_line, signature.arguments), *map(_result_line, signature.results)]
    counts = [
        f"#define {upper}_{each.name.upper()}_COUNT {prod(size or 0 for size in each.shape)}"
        for each in (*signature.arguments, *signature.results)
        if each.kind != "scalar" and not each.is_dynamic
    ]
    statuses = [f"{_comment(messages[s])}\n#define {upper}_{s.name} ({s:d})" for s in Status]
    failures = [
        f" *   {status}  {_quoted(text)}" for status, text in messages.items() if status > 0
    ]
    return f"""\
{SIGNATURE}.
 *
 * The function {_quoted(signature.name)}, for {machine.triple} ({machine.cpu}).
 * The library holds the weights, in read-only memory. Link an object with -lm -pthread.
 */

#ifndef IRC_LIBRARY_{name}_H
#define IRC_LIBRARY_{name}_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#define {upper}_THREADS {interface.threads} /* as many as the code was planned for */
#define {upper}_ALIGNMENT {ALIGNMENT}

/* The elements in each array of a fixed shape. */
{_lines(counts)}
{_lines(statuses)}
/* Runs the function, and returns a status. Any number of threads may call it at once.
 *
{_lines(parameters)}\
 *   workspace: {name}_workspace_bytes(threads) bytes of any content, for one call at a time.
 *     With NULL, the call allocates and frees its own, which is slower.
 *   threads: from 1 to {MAX_THREADS}, the caller included.
 *
 * Arrays are dense and row-major. An argument is aligned to its element; an array that takes a
 * result, and the workspace, to {ALIGNMENT} bytes. What the call writes must overlap nothing
 * else that it is given. Arguments that are const may overlap, and are never written.
 *
 * A negative status means that nothing was run or written. After a positive one, which is a failed
 * check in the function, what it writes is unspecified, and there is nothing to free.
{_lines(failures)}\
 */
int {name}_run(
    {formals});

/* A multiple of {upper}_ALIGNMENT. It is 0 if `threads` is out of range. */
size_t {name}_workspace_bytes(int threads);

/* {upper}_OK if this processor can run the code, and else {upper}_WRONG_CPU. */
int {name}_check_cpu(void);

/* What a status means, as a static string. */
const char *{name}_message(int status);
{_call(interface) if interface.is_hat else ""}
#ifdef __cplusplus
}}
#endif

#endif
"""


def _call(interface: Interface) -> str:
    name = interface.name
    formals = ",\n    ".join(formal.c + formal.name for formal in interface.call_formals)
    return f"""
/* {name}_run as the HAT file describes it: on {name.upper()}_THREADS threads, with a workspace that
 * the library keeps. A result may have any alignment and may overlap an argument, at the price of a
 * copy. Where there would be a status, it prints the message and aborts.
 */
void {name}_call(
    {formals or "void"});
"""


def _lines(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _comment(text: str) -> str:
    return fill(text, 96, initial_indent="/* ", subsequent_indent=" * ") + " */"


def _argument_line(argument: Parameter) -> str:
    use = "changed in place" if argument.written else "read"
    return f" *   {argument.title(_quoted)}: {_type(argument, size_names(argument))}; {use}."


def _result_line(result: Parameter) -> str:
    type = _type(result, ["?" if size is None else size for size in result.shape])
    line = f" *   {result.title(_quoted)}: {type}"
    if not result.is_dynamic:
        return f"{line}; written."
    sizes = f"{result.name}_shape[{len(result.shape)}]"
    return f"{line}; allocated by the call, which fills in {sizes}. Release it with free()."


def _type(parameter: Parameter, sizes: list[str | int]) -> str:
    dtype = parameter.dtype.name
    return dtype + "".join(f"[{size}]" for size in sizes) + _ENCODINGS.get(dtype, "")


def _quoted(text: str) -> str:
    """`text` on one line of ASCII, with no comment's mark, trigraph, or end of a TOML string."""
    return re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)|'(?=')", r"\g<0>\\", json.dumps(text))
