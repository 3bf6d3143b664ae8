"""Layers and their receptive fields, the cost of a tile, and the scheduler's resources."""

from itertools import pairwise

import numpy as np
import onnx
import pytest
from accelerators import EXAMPLES, copy_examples, edit, problem_for, program_of, sketch
from hypothesis import given, settings
from hypothesis import strategies as st

import irc
from irc.index import Index
from irc.mapping.resources import Calendar, Pool, book_together
from irc.mapping.scheduler import schedule
from irc.mapping.search import Point, search
from irc.mapping.workload import Access

IMAGE = "(float[1, 4, 8, 8] x) => (y)"


@pytest.fixture(scope="module")
def chain():
    program = program_of(EXAMPLES / "chain.mlir")
    return problem_for(program, EXAMPLES / "trio.yaml", EXAMPLES / "rows.yaml")


@pytest.mark.parametrize(
    ("body", "shape", "axes"),
    [
        ("y = Conv(x, w)", [6, 4, 3, 2], "B1 K6 OY6 OX7 C4 FY3 FX2"),
        ("y = Conv <strides = [2, 1]> (x, w)", [6, 4, 1, 1], "B1 K6 OY4 OX8 C4 FY1 FX1"),
        ("y = Conv <group = 4> (x, w)", [4, 1, 3, 2], "B1 G4 OY6 OX7 FY3 FX2"),
        ("y = Conv <group = 2> (x, w)", [6, 2, 3, 2], "B1 G2 K3 OY6 OX7 C2 FY3 FX2"),
        ("y = MaxPool <kernel_shape = [3, 2]> (x)", [1], "B1 K4 OY6 OX7 FY3 FX2"),
        ("y = Relu(x)", [1], "B1 K4 OY8 OX8"),
        ("f = Flatten <axis = 2> (x) y = MatMul(f, w)", [64, 5], "OY4 K5 C64"),
        (
            "t = Transpose <perm = [0, 3, 1, 2]> (x) y = Conv(t, w)",
            [6, 8, 3, 2],
            "B1 K6 OY2 OX7 C8 FY3 FX2",
        ),
    ],
)
def test_axes_are_named_by_how_they_are_read(tmp_path, body, shape, axes):
    (layer,) = program_of(
        sketch(tmp_path / "m.onnx", f"{IMAGE} {{ {body} }}", w=shape)
    ).workload.layers
    assert " ".join(f"{a}{n}" for a, n in (layer.parallel | layer.reducing).items()) == axes


def test_pads_norms_and_activations_are_parts_of_their_layer(tmp_path):
    body = """[first] a = Conv <pads = [1, 1, 1, 1], act_size = 4, output_size = 12> (x, w)
        b = BatchNormalization(a, v, v, v, v) c = Add(b, x) y = Relu(c)"""
    path = sketch(tmp_path / "m.onnx", f"{IMAGE} {{ {body} }}", w=[4, 4, 3, 3], v=[4])
    workload = program_of(path).workload
    (layer,) = workload.layers
    assert (layer.name, layer.operator, layer.precision) == ("first", "Conv", (4, 8, 12))
    assert {"Add", "Relu"} <= workload.absorbed
    with pytest.raises(irc.Error, match=r"(?s)a shape but no data.*attribute 'act_size'"):
        irc.compile(path)


def test_weights_whose_file_is_lost_count_as_shapes(tmp_path):
    proto = onnx.load(path := sketch(tmp_path / "m.onnx", f"{IMAGE} {{ y = Mul(x, w) }}", w=[8]))
    proto.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    proto.graph.initializer[0].external_data.add(key="location", value="lost.bin")
    path.write_bytes(proto.SerializeToString())
    assert [tensor.shape for tensor in program_of(path).workload.tensors][1] == (8,)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Resize(x, , w)", "its input 'scales' depends on run-time data"),
        ("y = Relu <act_size = 0> (x)", "'act_size' must be a number of bits"),
        ("y = Identity(x)", "there is no layer to map"),
    ],
)
def test_a_sketch_is_still_checked(tmp_path, body, message):
    with pytest.raises(irc.Error, match=message):
        program_of(sketch(tmp_path / "m.onnx", f"{IMAGE} {{ {body} }}", w=[4]))


@pytest.mark.parametrize(
    ("type", "message"), [("memref<4xf32>", "maps tensors"), ("tensor<?xf32>", "static sizes")]
)
def test_only_static_tensors_are_mapped(type, message):
    with pytest.raises(irc.Error, match=f"1:1: error: irc-map .*{message}"):
        program_of(f"func.func @main(%a: {type}) {{ return }}")


def test_the_first_row_of_the_fourth_layer_needs_four_rows_of_the_first(chain):
    tiles = chain.graph.tiles
    needed = [tiles[number] for number in chain.graph.ancestors(chain.graph.parts[3].tiles[0])]
    for layer, rows in enumerate([[0, 1, 2, 3], [0, 1, 2], [0, 1]]):
        assert sorted(row for t in needed if t.layer == layer for row in t.box[2]) == rows


SHAPES = st.sampled_from([(24,), (2, 12), (2, 1, 3, 4), (6, 4), (4, 6), (3, 2, 4), (1, 24, 1)])


@settings(deadline=None)
@given(SHAPES, SHAPES, st.data())
def test_a_box_that_is_read_through_a_reshape_is_covered(view, stored, data):
    starts = [data.draw(st.integers(0, size - 1)) for size in view]
    ends = [
        data.draw(st.integers(start + 1, size)) for start, size in zip(starts, view, strict=True)
    ]
    spans = dict(zip("abcd", map(range, starts, ends), strict=False))
    box = Access(0, view, tuple(map(Index.of, spans)), "I", True).box(spans, stored)
    numbers = np.arange(24)
    read = numbers.reshape(view)[np.ix_(*spans.values())]
    covered = numbers.reshape(stored)[np.ix_(*box)]
    assert set(read.flat) <= set(covered.flat)
    assert covered.size == 1 or read.size > 1


def test_the_cost_of_a_tile_is_what_counting_by_hand_gives(chain):
    """A row of `head` on 32x16 multipliers: 64 pixels, 16 filters and 27 taps."""
    cycles, energy, unrolling = chain.costs[0][1]
    steps, sums = 2 * 27, 64 * 16
    assert unrolling == "OX 32, K 16"
    assert cycles == steps + 2 + sums * 8 // 512  # Two inputs fill a register; the sums leave.
    arithmetic = sums * 27 * (0.05 + 0.02 + 0.03)
    inputs = steps * (32 * (0.03 + 0.04) + 12 * 256 / 512)
    weights = 27 * (16 * (0.03 + 0.04) + 5 * 128 / 256)
    outputs = sums * 8 * (0.02 / 16 + 14 / 512)
    assert energy == pytest.approx(arithmetic + inputs + weights + outputs)


def test_a_narrow_port_stalls_the_array(tmp_path):
    folder = copy_examples(tmp_path)
    edit(folder / "cores/pixels.yaml", "bandwidth_max: 512", "bandwidth_max: 64")
    edit(folder / "rows.yaml", "[0, 1, 2]", "[1]\n  spatial_mapping: {D1: ['OX, 32']}")
    program = program_of(EXAMPLES / "chain.mlir")
    cost = problem_for(program, folder / "trio.yaml", folder / "rows.yaml").costs[0][1]
    assert 54 * 32 * 8 // 64 <= cost.cycles <= 54 * 4 + 64 * 16 * 8 // 64 + 8


def test_fusion_moves_each_input_weight_and_output_once(chain):
    fused = schedule(chain, (1, 1, 1, 1))
    weights = 9 * (3 * 16 + 16 * 32 + 32 * 16 + 16 * 3)
    image = 3 * 64 * 64
    assert [bits // 8 for bits in fused.traffic().values()] == [image + weights, image, 0]
    assert fused.latency == fused.transfers[-1].end > fused.runs[-1].end
    in_turn = schedule(chain, (1, 1, 1, 1), fused=False)
    assert in_turn.evictions and in_turn.energy > fused.energy and not fused.evictions


def test_layers_in_turn_do_not_overlap(chain):
    runs = schedule(chain, (1, 2, 0, 1), fused=False).runs
    assert all(before.end <= after.start for before, after in pairwise(runs))


def test_a_lag_keeps_cores_from_waiting_for_each_other(chain):
    """The first and the last layer share a core, which would wait for each row to come back."""
    eager, lagging = (schedule(chain, (1, 2, 0, 1), lag=lag) for lag in (0, 3))
    busiest = max(
        map(lambda part, core: chain.part_cost(part, core).cycles, chain.graph.parts, (1, 2, 0, 1))
    )
    assert busiest < lagging.latency < 1.2 * busiest and eager.latency > 3 * busiest


def test_a_stack_ends_where_its_weights_would_not_stay(tmp_path):
    folder = copy_examples(tmp_path)
    edit(folder / "cores/pixels.yaml", "size: 262144", "size: 45000")
    program = program_of(EXAMPLES / "chain.mlir")
    problem = problem_for(program, folder / "trio.yaml", folder / "rows.yaml")
    assert schedule(problem, (1, 1, 2, 2)).stacks == (0, 0, 0, 0)
    assert schedule(problem, (1, 1, 1, 1)).stacks == (0, 0, 1, 1)


BOOKINGS = st.tuples(st.sampled_from(["a", "b", "ab"]), st.integers(0, 30), st.integers(1, 6))


@settings(deadline=None)
@given(st.lists(BOOKINGS, max_size=12))
def test_a_booking_takes_the_first_common_gap(bookings):
    calendars, taken = {name: Calendar() for name in "ab"}, set()
    for names, earliest, cycles in bookings:
        slots = [
            {(name, start + n) for name in names for n in range(cycles)} for start in range(110)
        ]
        first = next(start for start in range(earliest, 110) if not slots[start] & taken)
        assert book_together([calendars[name] for name in names], earliest, cycles) == first
        taken |= slots[first]


@settings(deadline=None)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 30), st.integers(1, 9)), max_size=30))
def test_a_pool_is_never_overdrawn(claims):
    pool, used = Pool(8), np.zeros(400, int)
    for bits, wish, length in claims:
        start = pool.claim(bits, wish)
        pool.release(bits, start + length)
        used[start : start + length] += bits
        assert start >= wish and used.max() <= 8


def test_the_genetic_search_is_seeded_keeps_its_budget_and_improves_on_its_guesses(chain):
    def evaluate(allocation):
        distance = sum(a != b for a, b in zip(allocation, (2, 0, 2, 1), strict=True))
        return Point(distance, distance, allocation)

    first, again, other = (search(chain, evaluate, 48, seed) for seed in (0, 0, 1))
    assert first.method == "NSGA-II" and 40 <= len(first.points) <= 48
    assert first.points == again.points != other.points
    assert first.front == [Point(0, 0, (2, 0, 2, 1))] and first.front[0] not in first.points[:8]
    assert search(chain, evaluate, 81, 0).method == "exhaustive"
