"""CPU code touches nothing outside its buffers. `make fuzz ARGS=--guards` tries more seeds."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from fuzz import check_guarded, check_padded, check_stencil, instruction_sets
from guard_pages import assert_in_bounds

import irc
from irc.analysis.buffers import root_of
from irc.backends.cpu.emitter import module
from irc.backends.cpu.emitter.memory import Place
from irc.backends.signature import signature_of
from irc.dialects.functions import entry_of
from irc.targets.cpu import cpu_target


@pytest.mark.parametrize("seed", range(100, 108))
def test_random_code_stays_inside_its_buffers(seed):
    check_guarded(seed)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_stencil_is_right(seed):
    check_stencil(seed)


@pytest.mark.parametrize("instruction_set", instruction_sets())
@pytest.mark.parametrize("element", ["f64", "i64"])
@pytest.mark.parametrize("shift", [5, 9])
def test_wide_elements_whose_first_register_is_all_padding(shift, element, instruction_set):
    source, result = f"tensor<2x15x{element}>", f"tensor<3x21x{element}>"
    three = "3.0" if element == "f64" else "3"
    text = f"""func.func @main(%x: {source}) -> {result} {{
      %y = irc_tensor.compute "y" [%i: 3, %j: 21] -> {result} {{
        %0 = irc_tensor.read %x[%i, %j - {shift}] else {three} : {source}
        irc_tensor.yield %0 : {element}
      }}
      return %y : {result}
    }}"""
    check_padded(text, instruction_set)


def copies(*names):
    """Copies each buffer to the next."""
    return "\n".join(
        f"""irc_affine.for %i = 0 to 1100 {{
          %v = irc_affine.load %{source}[%i] : !{TYPES.get(source, "static")}
          irc_affine.store %v, %{target}[%i] : !{TYPES.get(target, "static")}
        }}"""
        for source, target in pairwise(names)
    )


TYPES = dict.fromkeys(["heap", "worker_heap", "open_result"], "open")
ALIASES = "!static = memref<1100xi32>\n!open = memref<?xi32>\n"
STATIC = f"""{ALIASES}
func.func @main(%argument: !static, %written: !static) -> tensor<1100xi32> {{
  %values = arith.constant dense<{list(range(1100))}> : tensor<1100xi32>
  %constant = irc_affine.from_tensor %values : tensor<1100xi32>
  %shared = irc_affine.alloc : !static
  %neighbour = irc_affine.alloc : !static
  %result = irc_affine.alloc : !static
  %stack = irc_affine.alloc : memref<1xi32>
  {copies("argument", "shared", "neighbour", "written")}
  %first = irc_affine.load %written[0] : !static
  irc_affine.store %first, %stack[0] : memref<1xi32>
  func.call @kernel(%constant, %result) : (!static, !static) -> ()
  %tensor = irc_affine.to_tensor %result : !static
  return %tensor : tensor<1100xi32>
}}
func.func private @kernel(%from: !static, %to: !static) attributes {{irc.kernel}} {{
  %in_kernel = irc_affine.alloc : !static
  {copies("from", "in_kernel", "to")}
  irc_affine.for %task = 0 to 4 parallel {{
    %worker = irc_affine.alloc : !static
    {copies("in_kernel", "worker")}
  }}
  return
}}"""
DYNAMIC = f"""{ALIASES}
func.func @main(%argument: !static, %open: !open) -> tensor<?xi32> {{
  %n = irc_affine.dim %open, 0 : !open
  %heap = irc_affine.alloc(%n) : !open
  %open_result = irc_affine.alloc(%n) : !open
  {copies("argument", "heap", "open_result")}
  irc_affine.for %task = 0 to 4 parallel {{
    %worker_heap = irc_affine.alloc(%n) : !open
    {copies("heap", "worker_heap")}
  }}
  %tensor = irc_affine.to_tensor %open_result : !open
  return %tensor : tensor<?xi32>
}}"""
BUFFERS = {
    **dict.fromkeys(["argument", "written", "from", "to"], STATIC),
    **dict.fromkeys(["shared", "stack", "in_kernel", "worker"], STATIC),
    **dict.fromkeys(TYPES, DYNAMIC),
}
"""The kernel has a constant as `from`, and the result as `to`."""


@cache
def function_of(text):
    return entry_of(irc.parse(text))


def run(text):
    assert_in_bounds(function_of(text), cpu_target(), [np.arange(1100, dtype=np.int32)] * 2)


@pytest.mark.parametrize("text", [STATIC, DYNAMIC], ids=["static", "dynamic"])
def test_right_code_passes(text):
    run(text)


@pytest.mark.parametrize("shift", [-1, 1])
@pytest.mark.parametrize("name", BUFFERS)
def test_an_access_one_element_outside_faults(name, shift, monkeypatch):
    def stray(access, *rest, place_of=Place.of):
        place, is_moved = place_of(access, *rest), root_of(access.source).name_hint == name
        return place._replace(position=place.position + shift * is_moved)

    monkeypatch.setattr(Place, "of", stray)
    with pytest.raises(AssertionError, match="status -11"):
        run(BUFFERS[name])


def test_a_write_to_an_argument_that_is_said_to_be_only_read_faults(monkeypatch):
    signature = signature_of(function_of(STATIC))
    arguments = tuple(replace(each, written=False) for each in signature.arguments)
    monkeypatch.setattr(module, "signature_of", lambda _: replace(signature, arguments=arguments))
    with pytest.raises(AssertionError, match="status -11"):
        run(STATIC)
