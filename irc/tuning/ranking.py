"""Turning ranks into the automatic scheduler's options, in the cost model's order."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf

from irc.schedule.decisions import Question, following
from irc.tuning.records import Candidate, Knob

_MOST_OPTIONS = 10
_DEAREST = 2.5
"""An option that the model finds this many times as slow as the best is not tried."""

Rankings = dict[tuple[object, ...], list[str]]
"""Labels by kernel, knob and the choices before it. Ranking is slow, so trials share these."""


@dataclass
class Ranker:
    """A chooser for one compile, which notes how each decision went."""

    candidate: Candidate
    rankings: Rankings
    knobs: list[Knob] = field(default_factory=list)

    def __call__(self, question: Question) -> str:
        kernel, knob = question.kernel, question.knob
        twins = (k for k in self.knobs if (k.kernel, k.knob) == (kernel, knob))
        if (twin := next(twins, None)) is not None:
            return twin.label
        earlier = (k.label for k in self.knobs if k.kernel == kernel)
        if (key := (kernel, knob, *earlier)) not in self.rankings:
            self.rankings[key] = self._ranked(question)
        labels = self.rankings[key]
        rank = self.candidate.ranks.get(f"{question.stage}.{knob}", 0)
        label = following(self.candidate.choices)(question) or labels[rank % len(labels)]
        self.knobs.append(Knob(kernel, question.stage, knob, label, len(labels)))
        return label

    def _ranked(self, question: Question) -> list[str]:
        menu = question.menu
        distinct = {menu.label(option): option for option in menu.options()}
        costs = {label: menu.cost(option) for label, option in distinct.items()}
        limit = _DEAREST * min(costs.values(), default=0)
        cheap = [label for label, cost in costs.items() if cost <= limit and cost < inf]
        ranked = [menu.label(menu.best()), *sorted(cheap, key=costs.__getitem__)]
        return [*dict.fromkeys(ranked)][:_MOST_OPTIONS]
