"""What vta-sim computes from the bits of a stream, and each kind of fault that it finds."""

import numpy as np
import pytest
from vta_programs import BY_HAND, launch_of

import irc
from irc.backends.vta.instructions import Instruction, Opcode, decode, encode
from irc.backends.vta.launches import Run, assemble_all
from irc.backends.vta.simulator import simulate
from irc.dialects.functions import entry_of
from irc.targets.vta import Vta

VTA = Vta()


def stream_of(text):
    (stream,) = assemble_all(VTA, entry_of(irc.parse(text))).values()
    return stream


def kinds(stream, instructions, dram=None):
    dram = stream.image({}) if dram is None else dram
    outcome = simulate(VTA, encode(VTA, instructions), dram, stream.regions)
    return {finding.kind for finding in outcome.findings}


def test_every_token_that_is_deleted_is_reported():
    stream = stream_of(BY_HAND.read_text())
    whole = decode(VTA, stream.code)
    assert kinds(stream, whole) == set()

    def without(*flags):
        changed = list(whole)
        for number, flag in flags:
            changed[number] = changed[number]._replace(**{flag: 0})
        return kinds(stream, changed)

    def ends(queue, move):
        source, _, target = queue.split()
        is_forward = source == "load" or target == "store"
        flag = f"{move}_{'next' if is_forward == (move == 'push') else 'prev'}"
        moved = (each.pushes if move == "push" else each.pops for each in whole)
        return [(number, flag) for number, queues in enumerate(moved) if queue in queues]

    tokens = [
        pair
        for queue in {queue for each in whole for queue in each.pushes}
        for pair in zip(ends(queue, "push"), ends(queue, "pop"), strict=True)
    ]
    assert len(tokens) == 14
    for push, pop in tokens:
        assert "deadlock" in without(push)
        assert "leftover token" in without(pop)
        assert without(push, pop) == {"race"}


LOAD = "load %a[0] to inp[0] size(4, 1) stride(4); load %w[0] to wgt[0] size(1, 1) stride(1);"
GEMM = "gemm reset loops [p: 4] dst[p]; gemm loops [p: 4] dst[p] src[p] wgt[0];"
STORE = "store acc[0] to %c[0] size(4, 1) stride(4);"
BIAS = "load %b[0] to acc[0] size(4, 1) stride(4);"


def token(source, target):
    return f"push {source} to {target}; pop {source} to {target};"


def times(count, lines):
    return f"irc_affine.for %i = 0 to {count} {{; {lines}; }};"


COMPUTED = LOAD + token("load", "compute") + GEMM
STORED = COMPUTED + token("compute", "store") + STORE
RELOAD = "load %c[3] to inp[9] size(1, 1) stride(1);"
FAULTS = {
    LOAD + GEMM: r"race: this reads inp\[0\], and no token orders it with another that writes",
    COMPUTED + LOAD: r"race: this writes wgt\[0\], and no token orders it with another that reads",
    COMPUTED + STORE: r"race: this reads acc\[0\]",
    STORED + BIAS: r"race: this writes acc\[0\]",
    STORED + token("compute", "load") + RELOAD: r"race: this reads byte \d+ of DRAM",
    COMPUTED + RELOAD + token("compute", "store") + STORE: r"race: this writes byte \d+ of DRAM",
    "pop compute to load": "deadlock: there are more pops than pushes from compute to load",
    "pop compute to load; push load to compute; pop load to compute; push compute to load": (
        "deadlock: each of these waits for a token that comes only after another"
    ),
    "pop compute to load;" + times(257, LOAD) + "push compute to load": (
        "deadlock: .* a queue of 512 instructions fills up first"
    ),
    "push compute to store": "leftover token: a token from compute to store is never popped",
    times(256, token("compute", "load")): "not portable: over 255 tokens from compute to load",
    GEMM: r"undefined read: this reads inp\[0\]",
    BIAS + token("compute", "store") + STORE: r"not portable: acc\[0\] was last loaded or reset",
}


@pytest.mark.parametrize("lines", FAULTS, ids=FAULTS.values())
def test_a_fault_is_an_error(lines):
    with pytest.raises(irc.Error, match=rf":\d+:\d+: error: {FAULTS[lines]}"):
        Run.of(VTA, stream_of(launch_of(lines)), {})


@pytest.mark.parametrize(
    "lines",
    [
        STORED + token("store", "compute") + token("compute", "load") + RELOAD,
        STORED + RELOAD.replace("%c[3]", "%c[4]"),
        "pop load to compute;" + GEMM + LOAD + "push load to compute",
        "pop compute to load;" + times(256, LOAD) + "push compute to load",
        times(255, token("compute", "load")),
        times(300, token("compute", "load") + token("load", "compute")),
    ],
)
def test_what_comes_near_a_fault_is_none(lines):
    assert Run.of(VTA, stream_of(launch_of(lines)), {}).timeline.cycles > 0


def test_a_race_names_both_ops_once_however_often_it_happens():
    with pytest.raises(irc.Error) as raised:
        Run.of(VTA, stream_of(launch_of(COMPUTED + times(9, LOAD))), {})
    first, *notes = raised.value.diagnostics[:3]
    assert first.message.endswith("(8 more like it)") and len(raised.value.diagnostics) == 6
    assert [note.position.line for note in notes] == [9, 7]
    assert notes[1].message.startswith("instruction 5: gemm loops(4, 1)")


@pytest.mark.parametrize(
    ("action", "changes", "kind"),
    [
        (Opcode.GEMM, {"dst_out": 0}, "accumulator hazard"),
        (Opcode.GEMM, {"dst_out": 100}, "out of range"),
        (Opcode.GEMM, {"uop_end": 8193}, "out of range"),
        (Opcode.GEMM, {"uop_end": 4000, "iter_out": 1}, "undefined read"),
        (Opcode.GEMM, {"iter_in": 0}, "not portable"),
        (Opcode.GEMM, {"opcode": 7}, "illegal instruction"),
        (Opcode.STORE, {"sram": 2047}, "out of range"),
        (Opcode.STORE, {"y_size": 5}, "out of range"),
        (Opcode.STORE, {"dram": 0}, "out of range"),
        (Opcode.STORE, {"memory": 3}, "illegal instruction"),
        (Opcode.STORE, {"pad_top": 1}, "illegal instruction"),
        (Opcode.STORE, {"push_next": 1}, "illegal instruction"),
        (Opcode.ALU, {"alu_opcode": 4}, "not portable"),
        (Opcode.ALU, {"alu_opcode": 5}, "illegal instruction"),
        (Opcode.ALU, {"use_imm": 1}, "not portable"),
        (Opcode.FINISH, {"opcode": Opcode.LOAD}, "deadlock"),
    ],
)
def test_bits_that_the_assembler_would_refuse(action, changes, kind):
    stream = stream_of(BY_HAND.read_text())
    instructions = decode(VTA, stream.code)
    number = next(n for n, each in enumerate(instructions) if each.opcode == action)
    instructions[number] = instructions[number]._replace(**changes)
    assert kind in kinds(stream, instructions)


def test_nothing_follows_the_finish():
    assert kinds(stream_of(launch_of("")), [Instruction(Opcode.FINISH)] * 2) == {
        "illegal instruction"
    }


def stored(lines, bias):
    stream = stream_of(launch_of(f"{BIAS} {lines}; {token('compute', 'store')} {STORE}"))
    b, c = stream.buffers
    arrays = {b: np.zeros((64, 16), np.int32), c: np.zeros((64, 16), np.int8)}
    arrays[b][:4, 0] = bias
    Run.of(VTA, stream, arrays).copy_back(arrays)
    return arrays[c][:4, 0].tolist()


def test_a_store_wraps_and_a_shift_rounds_down():
    assert stored("alu add imm 0 loops [p: 4] dst[p]", [300, -129, 128, 5]) == [44, 127, -128, 5]
    assert stored("alu shr imm 1 loops [p: 4] dst[p]", [-3, 3, -1, 512]) == [-2, 1, -1, 0]
    by_acc = "alu add imm 0 loops [p: 4] dst[p]; alu shr loops [p: 3] dst[p] src[3]"
    assert stored(by_acc, [-3, 64, 9, 2]) == [-1, 16, 2, 2]
    with pytest.raises(irc.Error, match="a shift by acc takes counts of 0 to 15, not -2"):
        stored(by_acc, [-3, 64, 9, -2])


def test_the_counters_and_the_cycles_follow_the_stated_model():
    padded = "load %a[0] to inp[0] size(2, 2) stride(8) pads(1, 0, 0, 0);"
    alu = "alu add imm 1 loops [p: 4] dst[p];"
    lines = padded + token("load", "compute") + BIAS + alu + token("compute", "store") + STORE
    run = Run.of(VTA, stream_of(launch_of(lines)), {})
    assert list(run.counters.values()) == [64, 0, 256, 4, 64, 0, 4]
    transfers = [2 + 2 * (4 + 2), 32 + 2, 1 + 2, 8 + 2]
    assert run.timeline.cycles == sum(8 + 32 + n for n in transfers) + (8 + 4 * 2) + 8 + 8
