"""What `--check` says of results that matched."""

from __future__ import annotations

from collections.abc import Mapping

from irc.api.comparison import TOLERANCES
from irc.arrays import Array


def describe_check(errors: Mapping[str, float], outputs: Mapping[str, Array]) -> str:
    lines = [
        f"check: {name} matches the reference "
        + (
            f"to {error:.2g} of its norm ({TOLERANCES[outputs[name].dtype.name]:g} is allowed)"
            if error
            else "exactly"
        )
        for name, error in errors.items()
    ]
    return "\n".join(lines) or "check: the function has no results, and writes no argument"
