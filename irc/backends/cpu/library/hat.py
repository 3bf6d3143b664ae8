"""A library's `.hat` file: TOML that describes `NAME_call`, around the header that declares it.

C skips the TOML but still splits it into tokens. All text is therefore in one-line strings in
double quotes, which the two languages end at the same place.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from math import prod
from numbers import Integral, Real
from typing import Any

import tomli_w

from irc.backends.cpu.library.header import header_text
from irc.backends.cpu.library.interface import ELEMENTS, Interface, size_names
from irc.backends.cpu.library.linker import SYSTEM_LIBRARIES
from irc.backends.signature import Parameter
from irc.errors import Error

Table = dict[str, Any]

_ARRAY_ELEMENTS = {"float16": "float16_t", "bool": "bool"}
"""Where hatlib takes an array of the real type, and the header has only its bits."""


def hat_text(
    interface: Interface, library: str, compiler: str, origin: Table, auxiliary: Table
) -> str:
    """`origin` is about the package, and `auxiliary` about its function. Both are `plain_data`."""
    machine, signature = interface.machine, interface.program.signature
    function = {
        "name": f"{interface.name}_call",
        "description": f"The function {signature.name!r}",
        "calling_convention": "cdecl",
        "arguments": [
            *(entry for argument in signature.arguments for entry in _argument(argument)),
            *(entry for result in signature.results for entry in _result(result)),
        ],
        "return": _entry("", "", "void", "void", 0, "output"),
        "auxiliary": auxiliary,
    }
    needs = {"architecture": machine.architecture, "extensions": interface.features}
    system = [{"name": each, "version": "", "target_file": each} for each in SYSTEM_LIBRARIES]
    tables = {
        "description": {"author": "", "version": "", "license_url": "", "auxiliary": origin},
        "functions": {function["name"]: function},
        "target": {"required": {"os": "linux", "CPU": needs}},
        "dependencies": {"link_target": library, "deploy_files": [library], "dynamic": system},
        "compiled_with": {"compiler": compiler, "flags": "", "crt": "glibc", "libraries": []},
    }
    # The slashes leave C with no quote that is not closed on its line.
    return f"""\
#ifdef TOML

{_toml(tables)}
[declaration]
code = '''//'
#endif // TOML

{header_text(interface)}
#ifdef TOML
//'''

#endif // TOML
"""


def plain_data(value: object, place: str) -> Any:
    """`value` in TOML's own types. Raises if it has none, calling the value `place`."""
    match value:
        case str() if not re.search("[\ud800-\udfff]", value):
            return value
        case bool():
            return value
        case Integral():
            if -(2**63) <= int(value) < 2**63:
                return int(value)
        case Real():
            return float(value)
        case list() | tuple():
            return [plain_data(each, f"{place}[{n}]") for n, each in enumerate(value)]
        case Mapping() if all(isinstance(key, str) for key in value):
            return {
                plain_data(key, f"a key of {place}"): plain_data(each, f"{place}[{key!r}]")
                for key, each in value.items()
            }
    raise Error(
        f"{place} is {value!r}, but a HAT file holds only Unicode text, 64-bit numbers, booleans, "
        "lists, and mappings with text for keys"
    )


def _toml(tables: Table) -> str:
    """In ASCII, since hatlib reads it in the locale's encoding, and with no trigraph."""

    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"

    return re.sub(r"\?(?=\?)|[^\x00-\x7f]", escape, tomli_w.dumps(tables))


def _argument(argument: Parameter) -> Iterator[Table]:
    if argument.kind == "scalar":
        element = ELEMENTS[argument.dtype.name].c
        yield _entry(argument.name, _about(argument), "element", element, 0, "input")
    else:
        yield _array(argument, 1, "input_output" if argument.written else "input")
        yield from _sizes(argument, 0, "input")


def _result(result: Parameter) -> Iterator[Table]:
    yield _array(result, 2 if result.is_dynamic else 1, "output")
    yield from _sizes(result, 1, "output")


def _array(array: Parameter, stars: int, usage: str) -> Table:
    element = _ARRAY_ELEMENTS.get(array.dtype.name, ELEMENTS[array.dtype.name].c)
    layout: Table
    if array.is_dynamic:
        kind, layout = "runtime_array", {"size": "*".join(map(str, size_names(array)))}
    else:
        shape = array.static_shape
        strides = [prod(shape[dim + 1 :]) for dim in range(len(shape))]
        kind, layout = "affine_array", {"shape": shape, "affine_map": strides, "affine_offset": 0}
    return _entry(array.name, _about(array), kind, element, stars, usage) | layout


def _sizes(array: Parameter, stars: int, usage: str) -> Iterator[Table]:
    for name in size_names(array):
        if isinstance(name, str):
            yield _entry(name, f"a size of {array.name}", "element", "int64_t", stars, usage)


def _about(parameter: Parameter) -> str:
    return f"{parameter.title()}, {parameter.dtype.name}"


def _entry(name: str, description: str, kind: str, element: str, stars: int, usage: str) -> Table:
    return {
        "name": name,
        "description": description,
        "logical_type": kind,
        "declared_type": element + "*" * stars,
        "element_type": element,
        "usage": usage,
    }
