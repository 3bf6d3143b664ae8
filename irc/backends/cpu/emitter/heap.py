"""Buffers whose sizes are known only at run time, and the descriptors that hold them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from irc.backends.cpu.emitter.llvm import I64, POINTER, Function, Type, Value, literal
from irc.backends.cpu.program import ALIGNMENT, DESCRIPTOR_HEADER
from irc.limits import MAX_BUFFER_BYTES

_RESERVE = f"""define internal ptr @irc.reserve(ptr %descriptor, i64 %bytes) nounwind noinline {{
  %capacity.at = getelementptr i64, ptr %descriptor, i64 1
  %old = load ptr, ptr %descriptor
  %capacity = load i64, ptr %capacity.at
  %beyond = add i64 %bytes, {ALIGNMENT}
  %wanted = and i64 %beyond, -{ALIGNMENT}
  %most = mul i64 %wanted, 4
  %holds = icmp ule i64 %wanted, %capacity
  %snug = icmp ule i64 %capacity, %most
  %fits = and i1 %holds, %snug
  br i1 %fits, label %keep, label %replace
keep:
  ret ptr %old
replace:
  call void @free(ptr %old)
  %new = call ptr @aligned_alloc(i64 {ALIGNMENT}, i64 %wanted)
  %failed = icmp eq ptr %new, null
  %got = select i1 %failed, i64 0, i64 %wanted
  store ptr %new, ptr %descriptor
  store i64 %got, ptr %capacity.at
  ret ptr %new
}}
declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)"""


def reserve(f: Function, descriptor: Value, sizes: Sequence[Value], item_bytes: int) -> Value:
    """Room for a buffer, or null. The descriptor's block is kept if it is about right."""
    f.declarations["irc.reserve"] = _RESERVE
    count = reduce(lambda a, b: f.binary("mul", a, b), sizes, literal(I64, item_bytes))
    return f.call(POINTER, "irc.reserve", [descriptor, count])


def size_at(f: Function, descriptor: Value, dim: int) -> Value:
    """The address of one of a descriptor's sizes."""
    return f.offset(descriptor, DESCRIPTOR_HEADER + dim, "i64")


def is_allowed(f: Function, sizes: Sequence[Value], item_bytes: int) -> Value:
    """Whether the sizes are within the limits. A negative one is huge, taken as unsigned."""
    at_least_one = [f.intrinsic("umax", size, literal(I64, 1)) for size in sizes]
    most = literal(Type("double"), float(MAX_BUFFER_BYTES // item_bytes))
    return f.compare("fcmp ole", _count(f, at_least_one), most)


def are_as_many(f: Function, sizes: Sequence[Value], others: Sequence[Value]) -> Value:
    return f.compare("fcmp oeq", _count(f, sizes), _count(f, others))


def _count(f: Function, sizes: Sequence[Value]) -> Value:
    """The product as a double, which cannot wrap and is exact for any buffer within the limits."""
    factors = (f.cast("uitofp", size, "double") for size in sizes)
    return reduce(lambda a, b: f.binary("fmul", a, b), factors, literal(Type("double"), 1.0))
