"""What the simulator finds wrong with a stream, and the part of that which its tokens show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irc.backends.engines.ordering import Order, Tokens, dispatch_waits
from irc.backends.vta.instructions import Instruction, Opcode
from irc.backends.vta.rules import DEADLOCK, ILLEGAL, LEFTOVER, NOT_PORTABLE, RACE
from irc.targets.vta import COMMAND_QUEUE, TOKEN_QUEUE


class Finding(NamedTuple):
    kind: str
    message: str
    instructions: tuple[int, ...] = ()
    """The positions in the stream of those that it is about, the chief one first."""


class Synchronisation:
    """`order` follows from the tokens alone. `waits` has those for room in the queues too."""

    def __init__(self, stream: Sequence[Instruction]) -> None:
        self._stream, modules = stream, [each.module for each in stream]
        self._tokens = Tokens([each.pops for each in stream], [each.pushes for each in stream])
        self.token_waits = self._tokens.waits()
        pairs = zip(self.token_waits, dispatch_waits(modules, COMMAND_QUEUE), strict=True)
        self.waits = [for_tokens + for_room for for_tokens, for_room in pairs]
        self.order, self._fetched = (
            Order.of(modules, self.token_waits),
            Order.of(modules, self.waits),
        )

    @property
    def is_deadlocked(self) -> bool:
        return bool(self._fetched.stuck)

    def findings(self) -> Iterator[Finding]:
        yield from self._deadlocks()
        for queue, push in self._tokens.leftovers():
            message = f"a token from {queue} is never popped, so the next stream would get it"
            yield Finding(LEFTOVER, message, (push,))
        for queue, push in self._tokens.overflows(TOKEN_QUEUE, self._fetched):
            message = f"over {TOKEN_QUEUE} tokens from {queue} may wait, and hardware can lose one"
            yield Finding(NOT_PORTABLE, message, (push,))
        yield from self._endings()

    def _deadlocks(self) -> Iterator[Finding]:
        for queue, pop in (unpaired := self._tokens.unpaired_pops()):
            message = f"there are more pops than pushes from {queue}, so this waits for ever"
            yield Finding(DEADLOCK, message, (pop,))
        if self.order.stuck and not unpaired:
            message = "each of these waits for a token that comes only after another of them"
            yield Finding(DEADLOCK, message, tuple(self.order.stuck))
        if self.is_deadlocked and not self.order.stuck:
            message = (
                f"this waits for a push that cannot be fetched, since a queue of {COMMAND_QUEUE} "
                "instructions fills up first"
            )
            yield Finding(DEADLOCK, message, (self._fetched.stuck[0],))

    def _endings(self) -> Iterator[Finding]:
        ends = [n for n, each in enumerate(self._stream) if each.opcode == Opcode.FINISH]
        if not ends:
            yield Finding(DEADLOCK, "the stream has no finish, so the host waits for ever")
        elif ends[0] != len(self._stream) - 1:
            yield Finding(ILLEGAL, "the stream goes on after its finish", (ends[0],))
        elif ends[0] in self.order.clocks:
            for last in {each.module: n for n, each in enumerate(self._stream)}.values():
                if not self.order.is_before(last, ends[0]):
                    yield Finding(RACE, "the finish does not wait for this", (last, ends[0]))
