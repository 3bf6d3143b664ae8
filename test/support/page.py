"""`docs/support.md`, to and from the outcome of each case on each target."""

import re
from collections import defaultdict
from pathlib import Path

from support.outcomes import FAMILIES, TARGETS

PAGE = Path(__file__).parents[2] / "docs" / "support.md"

_HEAD = """\
<!-- `make support` writes this page from the cases in test/support/. -->

# Operators on each target

Each operator is compiled for each target in one small, static form, with the automatic schedule and
fast numerics. `test/e2e/test_support.py` does so again, and fails unless every cell still holds.

| Cell | Means |
|---|---|
| yes | each element is the reference's: a float `x` within 2e-5 (1 + abs(x)), or 2e-2 in 16 bits |
| host | so it is, but the operator [runs on the CPU](vta.md#what-runs-where) and leaves VTA idle |
| refused | compiling gives an error with a place in the source and the reason |

The type is that of the main operand, and a product or a pool of `i8` gives `i32`. Another type,
shape or attribute may fare differently: see [upstream ops](operators.md),
[ONNX](onnx.md#operators), and the limits of [CUDA](cuda.md), [VTA](vta.md#limits) and
[Trainium](nki.md#limits). The three `-sim` targets are simulators."""


def page_of(cells):
    """`cells` has, for each operator and type, its outcome on each target."""
    parts = [_HEAD]
    for title, cases in FAMILIES.items():
        rows = defaultdict(list)
        for operator, element in sorted(key for case in cases for key in keys_of(case)):
            dialect, _, name = operator.rpartition(".")
            outcomes = cells[operator, element]
            rows[dialect, element, -outcomes.count("yes"), outcomes].append(name)
        table = [_row("Operators", "Type", *TARGETS), "|---" * (2 + len(TARGETS)) + "|"]
        for (dialect, element, _, outcomes), names in sorted(rows.items()):
            prefix = f"**{dialect}**: " if dialect else ""
            table.append(_row(prefix + ", ".join(f"`{n}`" for n in names), element, *outcomes))
        parts += [f"## {title}", "\n".join(table)]
    return "\n\n".join(parts) + "\n"


def cells_of(page):
    """The inverse of `page_of`."""
    rows = re.findall(r"^\| (?:\*\*(.*)\*\*: )?(`.*`) \| (\w+) \| (.*) \|$", page, re.M)
    return {
        (f"{dialect}.{name}".lstrip("."), element): tuple(outcomes.split(" | "))
        for dialect, names, element, outcomes in rows
        for name in re.findall(r"\w+", names)
    }


def keys_of(case):
    return [(operator, case.element) for operator in case.operator.split()]


def _row(*cells):
    return f"| {' | '.join(cells)} |"
