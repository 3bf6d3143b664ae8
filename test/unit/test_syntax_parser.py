"""Encodings, constants, positions and bad input."""

import gc
import random
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects import arith, builtin

from irc.analysis.verify import verify
from irc.dialects.building import position_of
from irc.dialects.elements import Blob, array_of
from irc.dialects.upstream.maps import indices_of
from irc.errors import Error
from irc.index import Index
from irc.limits import MAX_NESTING
from irc.syntax.parser import parse
from irc.syntax.printer import to_text
from irc.syntax.source import decode, read_source

CORPUS = sorted((Path(__file__).parents[1] / "lit" / "syntax").glob("*.mlir"))
CLEAN = "// größe\nfunc.func @main(%x: f32) {\n  %y = arith.negf %x : f32\n  return\n}\n"
WIDE = [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]


def refusal(text, **options):
    with pytest.raises(Error) as caught:
        verify(parse(text, "in.mlir", **options))
    return str(caught.value)


def attribute(text):
    return parse(f'"other.op"() {{a = {text}}} : () -> ()').body.block.first_op.attributes["a"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", *WIDE])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_read_like_a_clean_file(encoding, newline):
    assert decode(CLEAN.replace("\n", newline).encode(encoding), "in.mlir") == CLEAN


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"ML\xefR\x0d", "MLIR bytecode"),
        (b"\x7fELF\x02\x01\x01\x00", "binary file"),
        (CLEAN.encode("utf-16")[:-1], "not valid UTF-16"),
        (b"\x1b[32m" + CLEAN.encode(), "colour codes"),
    ],
)
def test_other_files_are_refused(data, message):
    with pytest.raises(Error, match=f"in.mlir:1:1: error: .*{message}"):
        decode(data, "in.mlir")


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(Error, match="cannot read"):
        read_source(tmp_path / "missing.mlir")


def test_an_error_quotes_its_line_counted_from_the_first():
    assert refusal(CLEAN.replace("%x : f32", "%x : f64"), first_line=11).splitlines() == [
        "in.mlir:13:19: error: %x is used as f64, but its type is f32",
        "  %y = arith.negf %x : f64",
        "                  ^",
        "in.mlir:12:17: note: it is defined here",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("%y =", "%x ="), "3:3: error: %x is already defined"),
        (CLEAN[:-2], "4:9: error: expected '}', found the end of the file"),
        (CLEAN + "}", "6:1: error: found '}', but no bracket is open"),
        (CLEAN.replace(": f32\n", ": tensor<4xf32\n"), "5:1: error: expected '>', found '}'"),
        (CLEAN + '"open', "6:1: error: this string does not end"),
        (CLEAN + '{-# dialect_resources: { builtin: { a: "0x04', "ends inside the data"),
        (CLEAN + '{-# dialect_resources: { builtin: { a: "0x04000000z" } } #-}', "hexadecimal"),
    ],
)
def test_malformed_text(text, message):
    assert message in refusal(text)


def test_ops_and_arguments_know_their_place():
    function = parse(CLEAN, "in.mlir").body.block.first_op
    assert str(position_of(function.body.block.first_op)) == "in.mlir:3:8"
    assert function.args[0].location.column.data == 17


def test_columns_count_the_digits_of_a_long_constant():
    line = f'%0 = arith.constant dense<"0x{"01" * 1000}"> : tensor<1000xi8> oops'
    assert f"in.mlir:1:{line.index('oops') + 1}: error" in refusal(line)


def nest(depth):
    loops = "".join(f"affine.for %i{n} = 0 to 2 {{\n" for n in range(depth))
    return f"func.func @main() {{\n{loops}{'}' * depth}\nreturn\n}}"


def test_the_deepest_nest_reads_back():
    text = to_text(parse(nest(MAX_NESTING - 1)))
    assert to_text(parse(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        nest(MAX_NESTING),
        nest(5000),
        f"#a = {'[' * 5000}{']' * 5000}",
        f"!a = {'tuple<' * 5000}{'>' * 5000}",
        f"#a = dense<{'[' * 5000}1{']' * 5000}> : tensor<1xi8>",
        f"#a = affine_map<(d) -> ({'(' * 5000}d{')' * 5000})>",
        f"#a = affine_map<(d) -> ({'-' * 5000}d)>",
        f"#a = affine_map<(d) -> (d{' mod 3' * 5000})>",
        "#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(5000)),
        "".join(f"#a{n} = #a{n + 1}\n" for n in range(5000)),
    ],
    ids=lambda text: text[:24],
)
def test_deep_nesting_is_refused(text):
    assert f"the limit of {MAX_NESTING}" in refusal(text)


@pytest.mark.parametrize("shape", ["[#a{n}, #a{n}]", "#other.pair<#a{n}, #a{n}>"])
def test_aliases_that_double_are_refused(shape):
    text = "#a0 = 1\n" + "".join(f"#a{n + 1} = {shape.format(n=n)}\n" for n in range(40))
    assert "expands to over" in refusal(text)


def test_the_collector_runs_again_after_an_error():
    refusal("oops")
    assert gc.isenabled()


def test_a_map_means_what_it_says():
    found = attribute("affine_map<(i)[n] -> (3 - i, -i floordiv 2, n ceildiv 4, 2 * i mod 3)>")
    assert [index.evaluate({"i": 5, "n": 9}) for index in indices_of(found, "in")] == [-2, -3, 3, 1]
    product = attribute("affine_map<(i)[n] -> (i * n)>")
    assert indices_of(product, ["i", 4]) == (Index({"i": 4}),)
    with pytest.raises(ValueError, match="multiplies two variables"):
        indices_of(product, "in")


def test_splats_and_booleans_are_stored_compactly():
    assert attribute("dense<1.0> : tensor<1000xf32>").data.data == np.float32(1).tobytes()
    assert array_of(attribute("dense<[true, false]> : tensor<2xi1>")).tolist() == [True, False]


@pytest.mark.parametrize("type", ["f16", "bf16", "f32", "f64"])
def test_floats_keep_every_bit(type):
    width, generator = int(type[-2:]), random.Random(0)
    patterns = [generator.getrandbits(width) for _ in range(80)]
    patterns += [0, 1, 1 << width - 1, (1 << width) - 1, (1 << width - 1) - 2]
    elements = ", ".join(map(hex, patterns))
    text = f"%0 = arith.constant dense<[{elements}]> : tensor<{len(patterns)}x{type}>\n"
    text += "".join(f"arith.constant {bits:#x} : {type}\n" for bits in patterns)
    before = parse(text)
    after = parse(to_text(before))
    assert [op.value for op in after.ops] == [op.value for op in before.ops]
    expected = b"".join(bits.to_bytes(width // 8, "little") for bits in patterns)
    assert after.body.block.first_op.value.data.data == expected


def test_blobs_that_share_a_name_stay_apart():
    type, contents = builtin.TensorType(builtin.i8, [2]), [b"ab", b"cd", b"ab"]
    blobs = (builtin.BytesAttr(Blob.of(data, "w", 16)) for data in contents)
    module = builtin.ModuleOp(
        [arith.ConstantOp(builtin.DenseIntOrFPElementsAttr(type, b)) for b in blobs]
    )
    found = [op.value.data.data for op in parse(to_text(module)).ops]
    assert found == contents
    assert [(blob.name, blob.alignment) for blob in found] == [("w", 16), ("w_1", 16), ("w", 16)]
    elided = parse(to_text(module, elide_constants=True))
    assert all(isinstance(op.value, builtin.DenseResourceAttr) for op in elided.ops)


def test_an_op_that_does_not_verify_is_printed_in_generic_form():
    module = parse("func.func @f(%m: memref<4xf32>) { memref.load %m[] : memref<4xf32> return }")
    assert '"memref.load"(%m)' in to_text(module)


def test_an_upstream_op_that_we_lack_is_kept():
    module = parse('"scf.index_switch"() ({ scf.yield }) : () -> ()')
    verify(module)
    assert module.body.block.first_op.op_name.data == "scf.index_switch"


def mutants(text, generator, count):
    """The text with one token dropped, or replaced by another of its tokens."""
    tokens = re.findall(r'"[^"\n]*"|[%#!@^]?[\w.]+|\s+|.', re.sub(r"//.*", "", text))
    places = [place for place, token in enumerate(tokens) if not token.isspace()]
    for _ in range(count):
        place, other = generator.choice(places), tokens[generator.choice(places)]
        new = generator.choice(["", other, other, "0", "-1"])
        yield "".join([*tokens[:place], new, *tokens[place + 1 :]])


@pytest.mark.parametrize("path", [p for p in CORPUS if p.stem != "errors"], ids=lambda p: p.stem)
def test_damaged_text_gives_a_located_error_or_a_printable_module(path):
    text = path.read_text(encoding="utf-8")
    for form in (text, to_text(parse(text), generic=True)):
        for mutant in mutants(form, random.Random(0), 25):
            try:
                module = parse(mutant)
            except Error as error:
                assert error.diagnostics[0].position is not None
                continue
            with suppress(Error):
                verify(module)
            assert to_text(module)
