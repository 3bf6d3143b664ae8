"""The contract between the emitter and the runtime."""

from __future__ import annotations

from dataclasses import dataclass

from irc.arrays import Array
from irc.backends.signature import Signature
from irc.errors import Diagnostic

ALIGNMENT = 64

ENTRY_SYMBOL = "irc_main"
"""`i32 irc_main(ptr pointers, ptr workspace, i64 threads)`, which a program defines.

`pointers` is an array with the address of each argument, then each result, then each constant.
Scalars are passed by address too, and an i1 is a byte that is zero or not. Arguments are
row-major and aligned to their element. Results, constants and the workspace are aligned to
`ALIGNMENT`. Memory that is written overlaps nothing else. It returns 0, or `n` for the failure
`failures[n - 1]`.

In a dynamic program, an argument with a `?` and every result but a scalar are passed as the address
of a descriptor.
"""

DESCRIPTOR_HEADER = 2
"""A descriptor is an array of i64: an address, the bytes of the block there, and then the sizes.

That of a result or a temporary starts as zeros, or as an earlier call left it. The program replaces
the block through `free` and `aligned_alloc` if it does not fit, and the caller frees the last one,
whether the call failed or not. Only a result's has its sizes filled in.
"""

PARALLEL_SYMBOL = "irc_parallel_for"
"""`void irc_parallel_for(ptr task, ptr closure, i64 count, i64 threads)`, from the runtime.

It calls `void task(ptr closure, i64 index, i64 worker)` once for each index under `count`, and
returns when all have finished. `worker` is under `threads`, and no two tasks of one loop run at
once with the same worker. A task starts no parallel loop.
"""


@dataclass(frozen=True)
class Program:
    """A function as LLVM IR, with all that is needed to call it."""

    llvm: str
    signature: Signature
    constants: tuple[Array, ...]
    shared_bytes: int
    worker_bytes: int
    """A call's workspace has `shared_bytes + threads * worker_bytes` bytes, of any content."""
    failures: tuple[Diagnostic, ...]
    is_dynamic: bool = False
    """Whether some tensor or buffer has a `?`."""
    shared_descriptors: tuple[int, ...] = ()
    worker_descriptors: tuple[int, ...] = ()
    """Where temporaries have their descriptors, in the shared bytes and in each worker's."""
