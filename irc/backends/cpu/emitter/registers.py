"""Cutting vectors into the machine's registers, and shuffling between them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from irc.backends.cpu.emitter.llvm import Function, Value

Registers = list[list[Value]]
"""A vector: for each row, its lanes a register at a time."""


def pieces(length: int, width: int) -> list[range]:
    """The lanes that each register of a row holds."""
    return [range(start, min(start + width, length)) for start in range(0, length, width)]


def transpose(f: Function, source: Registers, width: int) -> Registers:
    result: Registers = [[] for register in source[0] for _ in range(register.type.lanes or 0)]
    for rows in pieces(len(source), width):
        for column, lanes in enumerate(pieces(len(result), width)):
            block = _transpose_block(f, [source[row][column] for row in rows])
            for lane, register in zip(lanes, block, strict=True):
                result[lane].append(register)
    return result


def _transpose_block(f: Function, rows: Sequence[Value]) -> list[Value]:
    """Pads the block to a square, and swaps ever larger quarters across its diagonal."""
    height, width = len(rows), rows[0].type.lanes or 0
    size = 1 << (max(height, width) - 1).bit_length()
    square = [f.resize(row, size) for row in rows]
    square += [Value(square[0].type, "poison")] * (size - height)
    for step in (1 << level for level in range(size.bit_length() - 1)):
        for top in (row for row in range(size) if not row & step):
            a, b = square[top], square[top + step]
            low = (size + n - step if n & step else n for n in range(size))
            high = (size + n if n & step else n + step for n in range(size))
            square[top], square[top + step] = f.shuffle(a, b, low), f.shuffle(a, b, high)
    return [f.resize(row, height) for row in square[:width]]


def reduce_lanes(f: Function, source: Registers, combine: Callable[[Value, Value], Value]) -> Value:
    """Combines registers of equal length, then halves each that is left down to one lane."""
    by_length: dict[int, Value] = {}
    pending = [register for row in source for register in row]
    while pending or set(by_length) != {1}:
        if not pending:
            longest = max(by_length)
            register, half = by_length.pop(longest), longest // 2
            parts = range(half), range(half, 2 * half), range(2 * half, longest)
            pending = [f.shuffle(register, None, part) for part in parts if part]
        register = pending.pop()
        length = register.type.lanes or 0
        by_length[length] = (
            combine(by_length[length], register) if length in by_length else register
        )
    return f.lane(by_length[1], 0)
