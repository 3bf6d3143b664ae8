"""That each value of a graph is defined once, and before it is used."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush

from irc.errors import Error
from irc.frontends.onnx.graph import Graph, Node


def in_order(nodes: Sequence[Node]) -> list[Node]:
    """Keeps the order of `nodes`, but for those that come before what they need."""
    makers: dict[str, int] = {}
    for number, node in enumerate(nodes):
        for name in filter(None, node.outputs):
            if name in makers:
                raise node.error(f"{name!r} is already an output of {nodes[makers[name]]}")
            makers[name] = number
    sorter = TopologicalSorter(
        {n: [makers[name] for name in node.needs if name in makers] for n, node in enumerate(nodes)}
    )
    try:
        sorter.prepare()
    except CycleError as error:
        first, *rest = (nodes[number] for number in error.args[1][:-1])
        through = f", through {', '.join(map(str, rest))}" if rest else ""
        raise first.error(f"the graph has a cycle: it needs its own output{through}") from None
    ordered, ready = [], list[int]()
    while sorter.is_active():
        for number in sorter.get_ready():
            heappush(ready, number)
        sorter.done(first_ready := heappop(ready))
        ordered.append(nodes[first_ready])
    return ordered


def undefined_uses(graph: Graph, inputs: Sequence[str], file: str) -> Iterator[Error]:
    """Also reports a name that has two meanings."""
    for name, times in Counter(inputs).items():
        if times > 1:
            yield Error(f"'{file}' has {times} inputs called {name!r}")
    given, missing = {*inputs, *graph.weights}, set(graph.needs) - set(inputs)
    for node in graph.nodes:
        for name in dict.fromkeys(node.needs):
            if name in missing:
                yield node.error(f"nothing defines its input {name!r}")
        for name in node.outputs:
            if name in given:
                yield node.error(f"its output {name!r} is already an input or a weight")
    for name in graph.outputs:
        if name in missing or not name:
            yield Error(f"nothing defines the output {name!r} of '{file}'")
