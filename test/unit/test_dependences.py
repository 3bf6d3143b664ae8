"""Questions about many accesses at once are answered as trying each pair of iterations would."""

from itertools import combinations, product
from random import Random

import pytest

import irc
from irc.analysis.dependences import carried_by, conflicts_in, reversed_by
from irc.dialects.affine import ForOp

TRIPS = 3
POINTS = list(product(range(TRIPS), repeat=2))


def random_accesses(random):
    """Each is whether it writes, and for each subscript the weights of i and j and a constant.

    As in a stencil or a Winograd tile, most differ only in their constants.
    """
    weights = [(0, 0), (0, 1), (1, 0), (2, 0), (4, 0), (0, 2), (0, 4), (1, 1), (2, -2), (6, 2)]
    forms = [random.choices(weights, k=2) for _ in range(random.choice((1, 1, 2)))]
    offsets = random.choice([range(2), range(4), range(0, 16, 2), (0, 13, 26), range(30)])
    return [
        (random.random() < 0.35, [(*w, 4 + random.choice(offsets)) for w in random.choice(forms)])
        for _ in range(random.randint(2, 9))
    ]


def loops_with(accesses):
    lines = []
    for number, (writes, subscripts) in enumerate(accesses):
        at = ", ".join(f"%i * {i} + %j * {j} + {constant}" for i, j, constant in subscripts)
        op = "irc_affine.store %x," if writes else f"%{number} = irc_affine.load"
        lines.append(f"{op} %a[{at}] : memref<64x64xf32>")
    module = irc.parse(f"""func.func @main(%x: f32, %a: memref<64x64xf32>) {{
      irc_affine.for %i = 0 to {TRIPS} {{
        irc_affine.for %j = 0 to {TRIPS} {{ {" ".join(lines)} }}
      }}
      return
    }}""")
    return [op for op in module.walk() if isinstance(op, ForOp)]


def clashes(accesses):
    """The pairs of iterations, in order, that share an element which one of them writes."""

    def touched(i, j):
        return {(w, *(a * i + b * j + c for a, b, c in at)) for w, at in accesses}

    return {
        (early, late)
        for early, late in combinations(POINTS, 2)
        for x, y in product(touched(*early), touched(*late))
        if x[1:] == y[1:] and (x[0] or y[0])
    }


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_bundled_questions_agree_with_brute_force(first):
    outcomes = set()
    for seed in range(first, first + 50):
        accesses = random_accesses(Random(seed))
        (i, j), pairs = loops_with(accesses), clashes(accesses)
        questions = {
            "i": (carried_by([i], conflicts_in(i, between=True)), lambda a, b: a[0] != b[0]),
            "j": (carried_by([j], conflicts_in(j, between=True)), lambda a, b: a[0] == b[0]),
            "swap": (reversed_by([i, j], [j, i]), lambda a, b: a[1] > b[1]),
        }
        for name, (found, counts) in questions.items():
            expected = {pair for pair in pairs if counts(*pair)}
            assert bool(found) == bool(expected), (seed, name)
            if found:
                runs = (run.iteration([i, j]) for run in (found.first, found.second))
                witness = tuple(tuple(at.evaluate(found.witness) for at in run) for run in runs)
                assert witness in expected, (seed, name)
            outcomes.add((name, bool(found)))
    assert len(outcomes) == 6
