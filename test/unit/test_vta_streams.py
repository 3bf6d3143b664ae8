"""VTA's configurations, its encoding, and what the assembler makes of a launch or refuses."""

import json

import numpy as np
import pytest
from vta_programs import launch_of

import irc
from irc.backends.vta.disassembly import describe
from irc.backends.vta.instructions import (
    Instruction,
    Opcode,
    decode,
    decode_micro_ops,
    encode,
    encode_micro_ops,
)
from irc.backends.vta.launches import assemble_all
from irc.dialects.functions import entry_of
from irc.targets.vta import Vta, vta_target

CONFIG = {
    "TARGET": "sim",
    "HW_VER": "0.0.2",
    "LOG_INP_WIDTH": 3,
    "LOG_WGT_WIDTH": 3,
    "LOG_ACC_WIDTH": 5,
    "LOG_BATCH": 0,
    "LOG_BLOCK": 4,
    "LOG_UOP_BUFF_SIZE": 15,
    "LOG_INP_BUFF_SIZE": 15,
    "LOG_WGT_BUFF_SIZE": 18,
    "LOG_ACC_BUFF_SIZE": 17,
}


def read(tmp_path, **changes):
    entries = {key: value for key, value in (CONFIG | changes).items() if value is not None}
    (tmp_path / "vta.json").write_text(json.dumps(entries, indent=2))
    return vta_target(tmp_path / "vta.json")


def test_a_configuration_gives_memories_and_timing(tmp_path):
    assert read(tmp_path) == Vta()
    vta = read(tmp_path, TARGET="ultra96", LOG_BLOCK=5)
    assert vta.memories["wgt"] == (1024, 256) and vta.memories["out"] == (32, 1024)
    assert (vta.timing.megahertz, vta.timing.bus_bytes) == (333, 16)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"LOG_ACC_BUFF_SIZE": 18}, r":12:3: .*micro-op field 'wgt' would end at bit 34 of 32"),
        ({"LOG_UOP_BUFF_SIZE": 16}, r":9:3: .*alu field 'imm' would end at bit 144 of 128"),
        ({"LOG_ACC_BUFF_SIZE": 18, "LOG_WGT_BUFF_SIZE": 16}, r":12:3: .*alu field 'imm' would end"),
        ({"LOG_UOP_BUFF_SIZE": 19}, r":9:3: .*the field 'sram' can address 65536"),
        ({"LOG_WGT_BUFF_SIZE": 8}, r":11:3: .*no room for two elements of 256 bytes"),
        ({"TARGET": "pynq", "LOG_INP_BUFF_SIZE": 14}, r":12:3: .*more accumulators than inputs"),
        ({"LOG_BLOCK": 7}, r":8:3: error: LOG_BLOCK must be from 0 to 6"),
        ({"LOG_BLOCK": "4"}, r":8:3: error: LOG_BLOCK must be an integer"),
        ({"LOG_BLOCK": None}, r":1:1: error: the key LOG_BLOCK is missing"),
        ({"LOG_BATCH": 1}, r":7:3: error: LOG_BATCH must be 0"),
        ({"TARGET": "pinq"}, r":2:3: .*did you mean 'pynq'"),
        ({"TARGET": []}, r":2:3: error: unknown TARGET"),
        ({"HW_VER": "0.0.1"}, r":3:3: .*HW_VER 0.0.2 only"),
    ],
)
def test_a_configuration_is_refused_at_its_key(tmp_path, changes, message):
    with pytest.raises(irc.Error, match=message):
        read(tmp_path, **changes)


@pytest.mark.parametrize(("text", "message"), [('{\n"a" 1', ":2:5: .*not JSON"), ("[]", "object")])
def test_a_file_that_is_no_configuration(tmp_path, text, message):
    (tmp_path / "vta.json").write_text(text)
    with pytest.raises(irc.Error, match=message):
        vta_target(tmp_path / "vta.json")


INSTRUCTIONS = [
    Instruction(Opcode.LOAD, 0, 1, 0, 1, 2, 1025, 0x80000123, 8, 14, 40000, 1, 2, 3, 15),
    Instruction(Opcode.GEMM, 1, 0, 1, 0, reset=1, uop_begin=14, uop_end=140, iter_out=7)._replace(
        iter_in=16383, dst_out=98, dst_in=14, src_out=3, src_in=16, wgt_out=9, wgt_in=200
    ),
    Instruction(Opcode.ALU, uop_begin=5, uop_end=6, iter_out=1, iter_in=784)._replace(
        dst_out=2, dst_in=1, src_out=2, src_in=1, alu_opcode=1, use_imm=1, imm=-128
    ),
]
# What gcc makes of the same values in the bit fields of VTA's own header.
WORDS = {
    Vta(): [
        0xF3219C40000E0008_020000048C100550,
        0x3200902000C07062_7FFE003811800EAA,
        0xFF80900200800802_0620000800C00504,
        0x32184BE8,
    ],
    Vta("sim", 3, 14, 13, 14, 16): [
        0xF3219C40000E0008_020000048C100550,
        0x0320241000C07062_1FFF800E08C00EAA,
        0xFF80900200800802_0188000200600504,
        0x32184BE8,
    ],
}


@pytest.mark.parametrize("vta", WORDS)
def test_the_encoding_gives_known_words(vta):
    *words, micro_op = WORDS[vta]
    code = b"".join(word.to_bytes(16, "little") for word in words)
    assert encode(vta, INSTRUCTIONS) == code and decode(vta, code) == INSTRUCTIONS
    encoded = encode_micro_ops(vta, np.array([[1000], [777], [200]]))
    assert encoded.tolist() == [micro_op]
    assert decode_micro_ops(vta, encoded).tolist() == [[1000], [777], [200]]


def assembled(lines, vta=Vta()):  # noqa: B008
    (stream,) = assemble_all(vta, entry_of(irc.parse(launch_of(lines)))).values()
    return [describe(instruction) for instruction in decode(vta, stream.code)]


def test_tokens_ride_on_instructions_or_get_no_ops():
    assert assembled("""
        load %a[1] to inp[2] size(3, 4) stride(5) pads(1, 2, 3, 4)
        push load to compute; push load to compute
        pop load to compute; pop load to compute
        alu add imm -1 loops [p: 9] dst[p + 4]; gemm reset loops [p: 9] uops [u: 2] dst[p * 2 + u]
        alu add imm -1 loops [q: 9] dst[q + 4]
        push compute to store; push compute to load; pop compute to load; pop compute to store
    """) == [
        "load dram[2305] to inp[2] size(3, 4) stride(5) pads(1, 2, 3, 4); push load to compute",
        "no-op; push load to compute",
        "pop load to compute; no-op",
        "pop load to compute; load dram[1024] to uop[0] size(1, 1) stride(1)",
        "alu add imm -1 loops(1, 9) uop[0:1] dst(0, 1) src(0, 1)",
        "load dram[1025] to uop[1] size(2, 1) stride(2)",
        "reset loops(9, 1) uop[1:3] dst(2, 0)",
        "alu add imm -1 loops(1, 9) uop[0:1] dst(0, 1) src(0, 1); "
        "push compute to load; push compute to store",
        "pop compute to store; no-op; push store to compute",
        "pop compute to load; no-op",
        "no-op; push load to compute",
        "pop load to compute; pop store to compute; no-op",
        "finish",
    ]


REFUSED = {
    "load %a[0] to inp[0] size(1, 1) stride(1) pads(16, 0, 0, 0)": "16 does not fit .*'pad_left'",
    "load %a[0] to inp[0] size(1, 1) stride(65536)": "'x_stride', whose 16 bits hold 0 to 65535",
    "load %a[0] to inp[-1] size(1, 1) stride(1)": "-1 does not fit the field 'sram'",
    "load %a[0] to inp[2040] size(4, 2) stride(4) pads(1, 0, 0, 0)": r"inp\[2049\], and inp has",
    "load %a[1] to inp[0] size(8, 8) stride(8)": "element 64 of its buffer, which has 64 of 16",
    "store acc[0] to %c[-1] size(1, 1) stride(1)": "element -1 of its buffer",
    "load %w[0] to wgt[0] size(1, 1) stride(1) pads(1, 0, 0, 0)": "pads inp and acc, but not wgt",
    "load %a[0] to inp[0] size(0, 1) stride(1) pads(1, 0, 0, 0)": "writes no pads",
    "alu add imm 32768 dst[0]": "'imm', whose 16 bits hold -32768 to 32767",
    "alu shr imm 16 dst[0]": "shifts by -16 to 15, not by 16",
    "gemm reset loops [p: 16384] dst[p]": "does not fit the field 'iter_out'",
    "gemm reset loops [p: 8] dst[7 - p]": "-1 does not fit the field 'dst_out'",
    "gemm reset uops [p: 8] dst[6 - p]": r"reaches acc\[-1\]",
    "gemm reset uops [p: 3] dst[p * 9223372036854775807]": "out of range",
    "gemm loops [p: 8] dst[p] src[p] wgt[p + 1017]": r"reaches wgt\[1024\]",
    "gemm loops [k: 4] dst[0] src[k] wgt[k]": r"step 0 writes acc\[0\] and step 1 writes it again",
    "gemm loops [k: 4] uops [p: 2] dst[p] src[k] wgt[k]": "step 0 .* and step 2 writes it again",
    "gemm reset loops [o: 2, i: 4] dst[o * 3 + i]": r"step 3 writes acc\[3\] and step 4",
    "alu add loops [p: 8] dst[p + 2] src[p]": r"step 0 writes acc\[2\] and step 2 reads it",
    "gemm reset uops [a: 9, p: 1024] dst[p]": "needs 9216 micro-ops by here, and 8192 fit",
    "gemm reset loops [a: 9999, b: 9999] uops [p: 3] dst[p]": "steps are over the limit",
    "%0 = irc_affine.load %a[0, 0] : memref<64x16xi8>": "cannot stand in irc_vta.launch",
    "irc_affine.for %i = 0 to 1000000000000 { irc_vta.push load to compute; }": "loops run over",
}


@pytest.mark.parametrize("line", REFUSED)
def test_an_op_is_refused_where_it_stands(line):
    with pytest.raises(irc.Error, match=rf":2:\d+: error: .*{REFUSED[line]}"):
        assembled(line)


def test_a_launch_stays_within_the_micro_ops_that_fit():
    places = "irc_affine.for %i = 0 to {} {{; gemm reset uops [p: 1024] dst[p + %i]; }}".format
    assert sum("to uop" in line for line in assembled(places(8))) == 8
    for count, vta in ((9, Vta()), (3, Vta("tsim"))):
        with pytest.raises(irc.Error, match=f"needs {count * 1024} micro-ops"):
            assembled(places(count), vta)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("irc_vta.launch { irc_vta.gemm reset dst[%n] }", "fixed when it is compiled, and %n is"),
        ("irc_affine.for %i = 0 to 2 { irc_vta.launch {} }", "cannot stand in a loop"),
        ("irc_vta.launch config [5, 15, 16, 20, 18] {}", "LOG_BLOCK of 5, and the VTA has 4"),
    ],
)
def test_a_launch_must_be_known_when_it_is_compiled(body, message):
    function = entry_of(irc.parse(f"func.func @main(%n: index) {{ {body} return }}"))
    with pytest.raises(irc.Error, match=message):
        assemble_all(Vta(), function)
