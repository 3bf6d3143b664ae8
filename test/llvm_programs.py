"""Small programs written directly in LLVM IR, to test the runtime without the compiler."""

import numpy as np

from irc.backends.cpu.program import Program
from irc.backends.cpu.runtime import Machine, load
from irc.backends.signature import Parameter, Signature


def parameter(dtype, shape=(), kind="tensor", written=False):
    return kind, np.dtype(dtype), shape, written


def signature(arguments, results):
    return Signature(
        "f",
        tuple(Parameter(f"arg{n}", *fields) for n, fields in enumerate(arguments)),
        tuple(Parameter(f"out{n}", *fields) for n, fields in enumerate(results)),
    )


def kernel(body, arguments=(), results=(), *, more="", threads=1, machine=None, **fields):
    """Loads an `irc_main` in which `%p0`, `%p1` and so on are the entries of `pointers`."""
    fields = {"constants": (), "shared_bytes": 0, "worker_bytes": 0, "failures": (), **fields}
    pointers = "\n".join(
        f"%at{n} = getelementptr ptr, ptr %pointers, i64 {n}\n%p{n} = load ptr, ptr %at{n}"
        for n in range(len(arguments) + len(results) + len(fields["constants"]))
    )
    llvm = f"""
        define i32 @irc_main(ptr %pointers, ptr %workspace, i64 %threads) {{
          {pointers}
          {body if "ret i32" in body else body + " ret i32 0"}
        }}
        {more}
    """
    program = Program(llvm, signature(arguments, results), **fields)
    return load(program, machine or Machine.host(), threads)


def copy(target, source, size):
    return f"call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr {source}, i64 {size}, i1 false)\n"


def identity(dtype, shape, kind="tensor"):
    """Copies its argument to its result, by way of the workspace."""
    size = np.empty(shape, dtype).nbytes
    both = [parameter(dtype, shape, kind)]
    body = copy("%workspace", "%p0", size) + copy("%p1", "%workspace", size)
    return kernel(body, both, both, shared_bytes=size)


def tally(threads, capacity):
    """Runs `count` tasks, which add 1 to `out0[index]` and to `out1[worker]`.

    The second addition is not atomic, so two tasks with one worker would lose some.
    """
    task = """
        define internal void @task(ptr %pointers, i64 %index, i64 %worker) {
          %all = load [3 x ptr], ptr %pointers
          %runs = extractvalue [3 x ptr] %all, 1
          %workers = extractvalue [3 x ptr] %all, 2
          %run = getelementptr i32, ptr %runs, i64 %index
          atomicrmw add ptr %run, i32 1 monotonic
          %cell = getelementptr i32, ptr %workers, i64 %worker
          %old = load volatile i32, ptr %cell
          %new = add i32 %old, 1
          store volatile i32 %new, ptr %cell
          ret void
        }
        declare void @irc_parallel_for(ptr, ptr, i64, i64)
    """
    body = f"""
        store [64 x i32] zeroinitializer, ptr %p2
        call void @llvm.memset.p0.i64(ptr %p1, i8 0, i64 {4 * capacity}, i1 false)
        %count = load i64, ptr %p0
        call void @irc_parallel_for(ptr @task, ptr %pointers, i64 %count, i64 %threads)
    """
    results = [parameter("int32", (capacity,)), parameter("int32", (64,))]
    return kernel(body, [parameter("int64", kind="scalar")], results, more=task, threads=threads)


def rendezvous(threads):
    """Has one task for each thread, and each waits for all: it returns only if all workers run."""
    task = f"""
        define internal void @task(ptr %arrived, i64 %index, i64 %worker) {{
          atomicrmw add ptr %arrived, i64 1 seq_cst
          br label %wait
        wait:
          call i32 @sched_yield()
          %now = load atomic i64, ptr %arrived seq_cst, align 8
          %all = icmp eq i64 %now, {threads}
          br i1 %all, label %done, label %wait
        done:
          ret void
        }}
        declare i32 @sched_yield()
        declare void @irc_parallel_for(ptr, ptr, i64, i64)
    """
    body = """
        store i64 0, ptr %p0
        call void @irc_parallel_for(ptr @task, ptr %p0, i64 %threads, i64 %threads)
    """
    return kernel(body, [], [parameter("int64", kind="scalar")], more=task, threads=threads)
