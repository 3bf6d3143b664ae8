"""The matrices that isl is given mean what the formulas do, checked by trying every point."""

import random
from itertools import product

import pytest

from irc.analysis.polyhedra import covers, solve, values_of
from irc.analysis.systems import Connective, all_of, any_of
from irc.index import Index

X, Y = Index.of("x"), Index.of("y")
BOX = all_of([X + 4, 4 - X, Y + 4, 4 - Y])


def expression(draw, depth=2):
    index = X * draw(-3, 4) + Y * draw(-3, 4) + draw(-5, 6)
    if depth and draw(2):
        inner, divisor = expression(draw, depth - 1), draw(2, 5)
        index += (inner // divisor if draw(2) else inner % divisor) * draw(-3, 4)
    return index


def formula(draw, depth=3):
    if not depth or not draw(4):
        return expression(draw)
    return (all_of if depth % 2 else any_of)(formula(draw, depth - 1) for _ in range(draw(4)))


def holds(condition, point):
    if isinstance(condition, Connective):
        return (all if condition.word == "and" else any)(holds(p, point) for p in condition.parts)
    return condition.evaluate(point) >= 0


@pytest.mark.parametrize("seed", range(150))
def test_isl_finds_the_smallest_solution_and_every_value(seed):
    draw = random.Random(seed).randrange
    condition, index = formula(draw), expression(draw)
    points = [{"x": x, "y": y} for x, y in product(range(-4, 5), repeat=2)]
    solutions = [point for point in points if holds(condition, point)]
    assert solve(BOX, condition) == next(iter(solutions), None)
    values = {max(index.evaluate(point), 0) for point in solutions}
    assert values_of([index], all_of([BOX, condition])) == sorted(values, reverse=True)
    assert covers(([X, Y], condition), ([X, Y], BOX)) == (solutions == points)


def test_conditions_without_variables():
    assert solve() == {}
    assert solve(Index.of(-1)) is None
    assert solve(any_of([Index.of(-1), Index.of(3)])) == {}
