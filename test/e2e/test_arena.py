"""Buffers whose lifetimes are apart share the workspace, and no others do."""

import random
from itertools import combinations

import numpy as np
import pytest
from layered_programs import check_dense, dense_layers

import irc
from irc.analysis.liveness import Lifetime, Liveness
from irc.backends.arena import Request, pack, peak_bytes
from irc.dialects.affine import AllocOp
from irc.dialects.functions import entry_of


@pytest.mark.parametrize("residual, live", [(False, 2), (True, 3)])
@pytest.mark.parametrize("threads", [1, 2])
def test_the_workspace_is_near_the_peak_of_live_bytes(residual, live, threads):
    kernel = irc.compile(dense_layers(10, 2048, 16, residual), threads=threads)
    activation = 2048 * 16 * 4
    assert activation <= kernel.report["workspace_bytes"] <= (live + 0.5) * activation
    for _ in range(2):
        check_dense(kernel, 10, 2048, 16, residual)


def test_descriptors_outlast_the_buffers_around_them():
    kernel = irc.compile(dense_layers(4, "?", residual=True), threads=2)
    for rows in (300, 7, 301):
        check_dense(kernel, 4, rows, residual=True)


def copy(source, target, kind=""):
    return f"""irc_affine.for %i = 0 to 2048 {kind} {{
      %v = irc_affine.load {source}[2047 - %i] : memref<2048xf32>
      %w = arith.addf %v, %v : f32
      irc_affine.store %w, {target}[%i] : memref<2048xf32>
    }}"""


def allocs(names):
    return "\n".join(f"%{name} = irc_affine.alloc : memref<2048xf32>" for name in names)


def program(body):
    return f"""func.func @main(%x: memref<2048xf32>, %y: memref<2048xf32>) {{
      irc_affine.stage "all" scheduled {{ {body} }}
      return
    }}"""


def shares(text):
    """The pairs of buffers whose lifetimes are apart."""
    function = entry_of(irc.parse(text))
    buffers = [op.result for op in function.walk() if isinstance(op, AllocOp)]
    of = Liveness(function).of_buffer
    pairs = combinations(buffers, 2)
    return {a.name_hint + b.name_hint for a, b in pairs if of(a).distance_to(of(b)) > 0}


def doublings(text, threads=1):
    x, y = np.ones(2048, np.float32), np.zeros(2048, np.float32)
    kernel = irc.compile(text, threads=threads)
    kernel(x, y)
    (value,) = set(y.tolist())
    return np.log2(value), kernel.report["workspace_bytes"] // x.nbytes


CHAIN = allocs("abcd") + "".join(
    copy(f"%{source}", f"%{target}") for source, target in zip("xabcd", "abcdy", strict=True)
)


def test_a_chain_in_one_function_takes_two_buffers():
    assert shares(program(CHAIN)) == {"ac", "ad", "bd"}
    assert doublings(program(CHAIN)) == (5, 2)


def test_a_chain_in_a_task_takes_two_buffers_for_each_worker():
    last = """%v = irc_affine.load %d[%t] : memref<2048xf32>
    irc_affine.store %v, %y[%t] : memref<2048xf32>"""
    body = CHAIN.replace(copy("%d", "%y"), last)
    text = program(f"irc_affine.for %t = 0 to 2048 parallel {{ {body} }}")
    assert doublings(text, threads=2) == (4, 4)


def test_a_view_keeps_its_buffer_alive():
    view = "%view = irc_affine.view %a : memref<2048xf32> to memref<2048xf32>\n"
    steps = copy("%x", "%a") + copy("%a", "%b") + copy("%b", "%c") + copy("%c", "%y")
    text = program(allocs("abc") + "\n" + view + steps + copy("%view", "%y"))
    assert shares(text) == set()
    assert doublings(text) == (2, 3)


def test_what_a_loop_carries_lives_through_all_of_it():
    """`a` is last read before `c` is first written, but the next iteration reads it again."""
    inner = allocs("bc") + copy("%a", "%b") + copy("%b", "%c") + copy("%c", "%y")
    text = program(f"{allocs('a')} {copy('%x', '%a')} irc_affine.for %t = 0 to 2 {{ {inner} }}")
    assert shares(text) == set()
    assert doublings(text) == (4, 3)


@pytest.mark.parametrize("seed", range(20))
def test_places_overlap_only_if_lifetimes_do_not(seed):
    draw = random.Random(seed).randrange
    starts = [draw(60) for _ in range(40)]
    requests = {n: Request(draw(9) * 100, Lifetime(t, t + draw(12))) for n, t in enumerate(starts)}
    arena = pack(requests, 64)
    leaders = arena.leaders(requests)
    for a, b in combinations(requests, 2):
        if set(arena.places[a]) & set(arena.places[b]):
            assert requests[a].lifetime.distance_to(requests[b].lifetime) > 0
            assert leaders[a] == leaders[b]
    for key, place in arena.places.items():
        assert place.start % 64 == 0 and len(place) >= requests[key].bytes
        assert place.stop <= arena.size <= 1.5 * peak_bytes(requests.values())


def test_a_buffer_takes_the_space_that_was_freed_last():
    lifetimes = {"old": (0, 1), "recent": (0, 8), "new": (9, 10)}
    arena = pack({key: Request(64, Lifetime(*span)) for key, span in lifetimes.items()}, 64)
    assert arena.places["new"] == arena.places["recent"] != arena.places["old"]
