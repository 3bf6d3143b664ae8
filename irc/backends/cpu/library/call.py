"""`NAME_call` as LLVM IR: `NAME_run` for callers with no workspace, threads or status."""

from __future__ import annotations

from irc.backends.cpu.emitter.llvm import I32, I64, POINTER, VOID, Function, Type, Value, literal
from irc.backends.cpu.library.interface import Interface, Status, byte_count, size_names
from irc.backends.cpu.library.sections import offsets_of
from irc.backends.cpu.program import ALIGNMENT
from irc.targets.cpu import Cpu

_NULL = literal(POINTER, "null")
_SPARE = Value(POINTER, "@spare")


def call_llvm(interface: Interface, cpu: Cpu) -> str:
    f = Function(cpu, {"irc.insist": ""})  # It is defined here.
    call = _Call(interface, f).text()
    return "\n".join([_support(interface.name), call, *f.declarations.values()])


def _support(name: str) -> str:
    start = f"{name}_call: %s"
    return f"""
; The memory of the last call. A call that finds it taken allocates its own.
@spare = internal global ptr null
@complaint = private constant [{len(start) + 2} x i8] c"{start}\\0A\\00"

; To return after a failure would pass off whatever is in the results as the answer.
define internal void @irc.insist(i32 %status) nounwind {{
  %fine = icmp eq i32 %status, {Status.OK:d}
  br i1 %fine, label %go.on, label %stop
go.on:
  ret void
stop:
  %text = call ptr @{name}_message(i32 %status)
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @complaint, ptr %text)
  call void @abort()
  unreachable
}}

declare ptr @{name}_message(i32)
declare i32 @dprintf(i32, ptr, ...)
declare void @abort()
"""


class _Call:
    def __init__(self, interface: Interface, f: Function) -> None:
        self.interface, self.f = interface, f
        self.results = interface.program.signature.results
        self.formals = [
            Value(Type(formal.llvm), f"%{formal.name}") for formal in interface.call_formals
        ]
        self.given = {value.text.removeprefix("%"): value for value in self.formals}
        self.given["threads"] = literal(I32, interface.threads)

    def text(self) -> str:
        """One block of memory has room for each result of a fixed shape, and then the workspace."""
        f, name = self.f, self.interface.name
        fixed = [result for result in self.results if not result.is_dynamic]
        *offsets, end = offsets_of([byte_count(result) for result in fixed])
        workspace_bytes = f.call(I64, f"{name}_workspace_bytes", [self.given["threads"]])
        block = self._take(f.binary("add", workspace_bytes, end + ALIGNMENT))
        self.given["workspace"] = f.offset(block, end)
        for result in self.results:
            if result.is_dynamic:
                self.given[f"{result.name}_shape"] = f.alloca(8 * len(result.shape), 8)

        status = self._run({})
        misaligned, overlap = (
            f.compare("icmp eq", status, each.value) for each in (Status.MISALIGNED, Status.OVERLAP)
        )
        f.do(f"br {f.binary('or', misaligned, overlap)}, label %staged, label %direct")
        f.start("direct")
        f.call(VOID, "irc.insist", [status])
        f.do("br label %done")

        f.start("staged")  # Nothing has run yet.
        places = {each.name: f.offset(block, at) for each, at in zip(fixed, offsets, strict=True)}
        f.call(VOID, "irc.insist", [self._run(places)])
        for result in fixed:
            size = literal(I64, byte_count(result))
            f.call(POINTER, "memcpy", [self.given[result.name], places[result.name], size])
        f.do("br label %done")

        f.start("done")
        self._give_sizes()
        f.call(VOID, "free", [self._swap(block)])
        f.do("ret void")
        return f.text(f"define void @{name}_call({', '.join(map(str, self.formals))}) nounwind")

    def _take(self, size: Value) -> Value:
        """The spare block, or else a new one."""
        f, spare = self.f, self._swap(_NULL)
        f.do(f"br {f.compare('icmp eq', spare, _NULL)}, label %allocate, label %ready")
        f.start("allocate")
        new = f.call(POINTER, "aligned_alloc", [literal(I64, ALIGNMENT), size])
        bad, good = (literal(I32, each.value) for each in (Status.NO_MEMORY, Status.OK))
        f.call(VOID, "irc.insist", [f.select(f.compare("icmp eq", new, _NULL), bad, good)])
        f.do("br label %ready")
        f.start("ready")
        return f.let(POINTER, f"phi ptr [{spare.text}, %entry], [{new.text}, %allocate]", "block")

    def _swap(self, block: Value) -> Value:
        return self.f.let(POINTER, f"atomicrmw xchg {_SPARE}, {block} acq_rel", "spare")

    def _run(self, changes: dict[str, Value]) -> Value:
        values = self.given | changes
        passed = [values[formal.name] for formal in self.interface.formals]
        return self.f.call(I32, f"{self.interface.name}_run", passed)

    def _give_sizes(self) -> None:
        f = self.f
        for result in self.results:
            for dim, name in enumerate(size_names(result)):
                if isinstance(name, str):
                    at = f.offset(self.given[f"{result.name}_shape"], dim, "i64")
                    f.do(f"store {f.let(I64, f'load i64, {at}')}, {self.given[name]}")
