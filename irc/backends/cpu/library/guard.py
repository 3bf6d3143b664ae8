"""`NAME_check_cpu`, which turns an instruction that the processor lacks into a status."""

from __future__ import annotations

from irc.backends.cpu.features import FEATURES, Cpuid, Hwcap
from irc.backends.cpu.library.interface import Interface, Status

_QUESTIONS = {
    "x86_64": """
; A leaf past the last one of its range would answer for another, so it counts as zeros.
define internal i32 @cpuid(i32 %leaf, i32 %subleaf, i32 %register) nounwind {
  %range = and i32 %leaf, u0x80000000
  %limits = call {i32, i32, i32, i32} asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(
      i32 %range, i32 0)
  %last = extractvalue {i32, i32, i32, i32} %limits, 0
  %known = icmp ule i32 %leaf, %last
  %answer = call {i32, i32, i32, i32} asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(
      i32 %leaf, i32 %subleaf)
  %words = alloca {i32, i32, i32, i32}
  store {i32, i32, i32, i32} %answer, ptr %words
  %word.at = getelementptr i32, ptr %words, i32 %register
  %word = load i32, ptr %word.at
  %result = select i1 %known, i32 %word, i32 0
  ret i32 %result
}

define internal i1 @has(i32 %leaf, i32 %subleaf, i32 %register, i32 %bit, i32 %state) nounwind {
entry:
  %basics = call i32 @cpuid(i32 1, i32 0, i32 2)
  %osxsave = and i32 %basics, u0x8000000
  %can_ask = icmp ne i32 %osxsave, 0
  br i1 %can_ask, label %ask, label %judge
ask:
  %xcr0 = call i32 asm sideeffect "xgetbv", "={ax},{cx},~{dx}"(i32 0)
  br label %judge
judge:
  %enabled = phi i32 [0, %entry], [%xcr0, %ask]
  %saved = and i32 %enabled, %state
  %usable = icmp eq i32 %saved, %state
  %word = call i32 @cpuid(i32 %leaf, i32 %subleaf, i32 %register)
  %moved = lshr i32 %word, %bit
  %present = trunc i32 %moved to i1
  %has = and i1 %present, %usable
  ret i1 %has
}
""",
    "aarch64": """
define internal i1 @has(i32 %entry, i32 %bit) nounwind {
  %key = zext i32 %entry to i64
  %shift = zext i32 %bit to i64
  %word = call i64 @getauxval(i64 %key)
  %moved = lshr i64 %word, %shift
  %has = trunc i64 %moved to i1
  ret i1 %has
}

declare i64 @getauxval(i64)
""",
}
"""For each architecture `@has`, which takes the fields of one of the `FEATURES`."""

_UNKNOWN = 1


def guard_llvm(interface: Interface) -> str:
    """The answer is kept, since a virtual machine takes microseconds over each `cpuid`."""
    architecture = interface.machine.architecture
    needed = [FEATURES[architecture][name] for name in interface.features]
    questions = "".join(_question(number, feature) for number, feature in enumerate(needed))
    return f"""{_QUESTIONS[architecture]}
@verdict = internal global i32 {_UNKNOWN}

define i32 @{interface.name}_check_cpu() nounwind {{
  %known = load atomic i32, ptr @verdict monotonic, align 4
  %is_first = icmp eq i32 %known, {_UNKNOWN}
  br i1 %is_first, label %ask, label %repeat
repeat:
  ret i32 %known
ask:
  %all.0 = and i1 true, true{questions}
  %status = select i1 %all.{len(needed)}, i32 {Status.OK:d}, i32 {Status.WRONG_CPU:d}
  store atomic i32 %status, ptr @verdict monotonic, align 4
  ret i32 %status
}}
"""


def _question(number: int, feature: Cpuid | Hwcap) -> str:
    return f"""
  %has.{number} = call i1 @has({", ".join(f"i32 u0x{field:X}" for field in feature)})
  %all.{number + 1} = and i1 %all.{number}, %has.{number}"""
