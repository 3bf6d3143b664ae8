"""A user's names as identifiers and comments that can mean nothing else."""

from __future__ import annotations

import json
import re

from irc.dialects.scalars import SCALAR_OPS
from irc.errors import Error

_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit
    continue decltype default delete do double dynamic_cast else enum explicit export extern false
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
    operator or or_eq private protected public register reinterpret_cast requires restrict return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void
    volatile while xor xor_eq"""
_MACROS = """I complex errno i386 imaginary linux math_errhandling noreturn sched_priority stderr
    stdin stdout unix"""
_LIBRARY = [*(name[5:] for name in SCALAR_OPS if name.startswith("math.")), "fabs", "fmod", "rint"]
RESERVED = frozenset(
    [
        *_KEYWORDS.split(),
        *_MACROS.split(),
        *(name + suffix for name in (*_LIBRARY, "pow") for suffix in ("", "f")),
    ]
)

_LONGEST = 40
_TAKEN_FORMS = re.compile(
    r".*_(t|b?f\d\d|i(1|8|16|32|64))|(make_)?b?[fi]\d+x\d+|(sa|si|sigev|st)_[a-z_]{2,}"
)
"""Types, the helper functions, and the members that POSIX defines as macros."""


def identifier(name: str | None, otherwise: str) -> str:
    """Capitals are for macros and leading underscores for the compiler, but `A` stays."""
    words = "_".join(re.findall(r"[A-Za-z0-9]+", (name or "")[:_LONGEST]))
    if not words or words[0].isdigit():
        words = f"{otherwise}_{words}" if words else otherwise
    words = words if re.fullmatch(r"[A-Z]", words) else words.lower()
    return f"{words}_0" if _TAKEN_FORMS.fullmatch(words) else words


def checked_prefix(name: str) -> str:
    """What a user wants the exported names to start with."""
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise Error(f"a name must be a letter and then letters, digits or _, got {name!r}")
    return name


def quoted(text: str) -> str:
    """`text` as one line of ASCII for a `//` comment, with no trigraph and no last backslash."""
    if re.fullmatch(r"[\w.]+", text, re.ASCII):
        return text
    return re.sub(r"\?(?=\?)", r"?\\", json.dumps(text))
