"""nki-sim refuses what breaks a documented rule, at the line that breaks it."""

import numpy as np
import pytest
from nki_snippets import CURRENT, randoms, refusal, simulation

import irc
from irc.targets.trainium import trainium_target

MATMUL = "nisa.nc_matmul({}, full(8, 8), full(8, 8){})"

REFUSED = {
    # Tiles.
    "tile(129, 1)": "129 partitions are past the limit of 128",
    "tile(128)": "2 to 5 axes",
    "tile(1, 2, 2, 2, 2, 2)": "2 to 5 axes",
    "tile(4, 0)": "at least 1",
    "tile(4, 2.0)": "expected an integer",
    "tile(1, 53183)": "212,732 bytes in each partition is past the 212,728 that SBUF has on trn2",
    "psum(1, 4097)": "past the 16,384 that PSUM has",
    "tile(1, 1, buffer='sbuf')": "expected a buffer",
    "tile(1, 1, dtype='float32')": "expected a type",
    "nl.float64": "has no `float64`",
    "nl.ndarray((1, 1), nl.int8, address=(0, 0))": "takes no `address`",
    # Views.
    "a[:, 4:9]": "slice 4:9 leaves axis 1, of size 8",
    "a[-2:]": "leaves axis 0",
    "a[3:3]": "is empty",
    "a[8]": "outside axis 0",
    "a[0, 0, 0]": "too many subscripts",
    "a[::-1]": "step must be at least 1",
    "tile(8, 8)[::2]": "cannot stride over partitions",
    "tile(8, 8).reshape((4, 16))": "the partition axis must stay",
    "a.reshape((8, 9))": "another number of elements",
    "a[:, :4].reshape((32,))": "its strides are",
    "tile(8, 8).permute((1, 0))": "cannot permute the partition axis",
    "tile(1, 8).broadcast(0, 4)": "cannot broadcast the partition axis",
    "tile(8, 8).broadcast(1, 4)": "whose size is 8 and not 1",
    "tile(8, 8).reshape_dim(0, (2, 4))": "cannot split the partition axis",
    "tile(8, 8).flatten_dims(0, 1)": "cannot flatten the partition axis",
    "tile(8, 8).ap([[4, 8], [1, 4]])": "the first stride must be 8",
    "tile(8, 8).ap([[8, 4], [1, 4]], offset=5)": "leaves",
    "tile(8, 8).ap([[8, 8], [1, 4]], offset=8)": "leaves",
    "a.ap([[1, 65]])": "leaves",
    "a[1:].ap([[1, 4]])": "ambiguous",
    "tile(8, 8)[...] = 0": "cannot assign",
    "if a: pass": "control flow cannot depend on a tensor",
    # Operands.
    "nisa.memset(tile(128, 1)[16:32], 0)": "must start at 0 or 32 or 64 or 96",
    "nisa.memset(tile(128, 1)[32:96], 0)": "64 partitions must start at 0 or 64",
    "nisa.memset(tile(128, 1)[32:128], 0)": "96 partitions must start at 0",
    "nisa.memset(tile(1, 32).reshape((1, 2, 2, 2, 2, 2)), 0)": "has 6 axes",
    "nisa.memset(tile(1, 40000)[:, ::32768], 0)": "a stride of 32,768",
    "nisa.memset(tile(1, 65536, dtype=nl.int8), 0)": "an axis of 65,536",
    "nisa.memset(tile(8, 1).broadcast(1, 2), 0)": "repeats elements",
    "nisa.memset(tile(8, 1, dtype=nl.int32), 2.0)": "cannot fill a tile of int32 with 2.0",
    "nisa.memset(tile(8, 1), 0, engine=5)": "expected a member of nisa.engine",
    "nisa.memset(psum(8, 1), 0, engine=nisa.engine.gpsimd)": "GpSimd engine cannot reach PSUM",
    "nisa.memset(tile(8, 1), 0, engine=nisa.engine.tensor)": "not on the tensor engine",
    "nisa.memset(tile(8, 1), 0, mask=True)": "memset() got an unexpected keyword argument 'mask'",
    # DMA.
    "nisa.dma_copy(psum(8, 8), a)": "`dst` of a DMA must be in HBM or SBUF",
    "give(full(8, 8, buffer=nl.psum))": "`src` of a DMA must be in HBM or SBUF",
    "nisa.dma_copy(tile(8, 7), a)": "another number of elements",
    "nisa.dma_copy(a, full(8, 8))": "writes to an argument",
    "nisa.dma_copy(tile(8, 8, dtype=nl.int8), a, dge_mode=nisa.dge_mode.hwdge)": "cannot cast",
    # The tensor engine.
    MATMUL.format("tile(8, 8)", ""): "`dst` must be in PSUM",
    MATMUL.format("psum(8, 8, dtype=nl.bfloat16)", ""): "must be float32",
    MATMUL.format("psum(8, 9)", ""): "the result is 8x8",
    MATMUL.format("psum(8, 1024)[:, 508:516]", ""): "within one bank",
    MATMUL.format("psum(8, 8)", ", accumulate=True"): "must have accumulate=False",
    MATMUL.format("full(8, 8, buffer=nl.psum)", ", accumulate=True"): "another instruction wrote",
    MATMUL.format("full(8, 8, buffer=nl.psum)", ""): "another instruction wrote",
    MATMUL.format("psum(8, 8)", ", is_transpose=True"): "nki-sim lacks",
    "nisa.nc_matmul(psum(8, 8), a, full(8, 8))": "`stationary` must be in SBUF",
    "nisa.nc_matmul(psum(8, 8), full(8, 8), psum(8, 8))": "`moving` must be in SBUF",
    "nisa.nc_matmul(psum(8, 8), full(8, 8), full(9, 8))": "has 8 partitions, but `moving` 9",
    "nisa.nc_matmul(psum(128, 8), full(8, 129), full(8, 8))": "129 columns, past the limit of 128",
    "nisa.nc_matmul(psum(8, 513), full(8, 8), full(8, 513))": "513 columns, past the limit of 512",
    "nisa.nc_matmul(psum(4, 8), full(8, 2, 3)[..., :2], full(8, 8))": "must merge into one",
    "nisa.nc_matmul(psum(8, 8), full(8, 8, dtype=nl.int8), full(8, 8))": "no integer matmul",
    "nisa.nc_matmul(psum(8, 8), full(8, 8, dtype=nl.float16), full(8, 8))": "only with float32",
    "nisa.nc_transpose(tile(8, 33), full(33, 8))": "vector engine's limit of 32x32",
    "nisa.nc_transpose(psum(128, 8), full(8, 129))": "tensor engine's limit of 128x128",
    "nisa.nc_transpose(tile(8, 8), full(8, 8), nisa.engine.tensor)": "only from SBUF to PSUM",
    "nisa.nc_transpose(psum(8, 8), full(8, 8, dtype=nl.float16))": "cannot cast",
    "nisa.nc_transpose(psum(8, 4), full(8, 4))": "the result is 4x8",
    # The other engines.
    "nisa.tensor_copy(tile(8, 8), a)": "`src` must be in SBUF or PSUM",
    "nisa.tensor_copy(tile(8, 8), full(4, 16))": "does not match `dst`",
    "nisa.reciprocal(tile(8, 8), 2.0)": "must be a tile",
    "nisa.tensor_tensor(tile(8, 8), full(8, 8), full(8, 1), nl.add)": "does not match",
    "nisa.tensor_tensor(tile(8, 8), psum(8, 8), psum(8, 8), nl.add)": "cannot both be in PSUM",
    "nisa.tensor_tensor(psum(8, 8), full(8, 8), full(8, 8), nl.power)": "cannot reach PSUM",
    "nisa.tensor_tensor(tile(8, 8), full(8, 8), full(8, 8), nl.divide)": "by a reciprocal",
    "nisa.tensor_tensor(tile(8, 8), full(8, 8), full(8, 8), nl.exp)": "a binary operator",
    "nisa.tensor_tensor(tile(8, 8), full(8, 8), full(8, 8), nl.bitwise_or)": "only integers",
    "nisa.tensor_scalar(tile(8, 8), full(8, 8), nl.add, full(8, 2))": "must be 8x1",
    "nisa.tensor_scalar(tile(8, 8), full(8, 8), nl.add, full(8, 1, dtype=nl.float16))": "float32",
    "nisa.tensor_scalar(tile(8, 8), full(8, 8), nl.add, 1, op1=nl.add)": "given together",
    "nisa.tensor_scalar(tile(8, 8), full(8, 8), nl.add, 1, False, nl.left_shift, 1)": "cannot mix",
    "nisa.tensor_scalar(tile(8, 8), full(8, 8), nl.less, 1, engine=nisa.engine.scalar)": "not on",
    "nisa.scalar_tensor_tensor(tile(8, 8), psum(8, 8), nl.add, 1, nl.add, psum(8, 8))": "both",
    "nisa.tensor_reduce(tile(1, 8), nl.add, full(8, 8), 0)": "only the last free axes",
    "nisa.tensor_reduce(tile(8, 2), nl.add, full(8, 4, 2), 1)": "only the last free axes",
    "nisa.tensor_reduce(tile(8, 2), nl.add, full(8, 8), 1)": "the result is 8x1",
    "nisa.tensor_reduce(tile(8, 1), nl.less, full(8, 8), 1)": "cannot reduce with nl.less",
    "nisa.activation(tile(8, 8), nl.add, full(8, 8))": "an activation function",
    "nisa.activation(tile(8, 8), nl.exp, full(8, 8), None, full(8, 1, dtype=nl.int8))": "float32",
    "nisa.activation(tile(8, 8), nl.exp, full(8, 8), reduce_op=nl.maximum)": "must be nl.add",
    "nisa.activation(tile(8, 8), nl.exp, full(8, 8), reduce_res=tile(8, 1))": "they are reset",
    # Undefined data.
    "give(tile(8, 8))": "dma_copy reads undefined data",
    "t = tile(8, 8); nisa.memset(t[:, ::2], 0); give(t)": "nothing has written element [0, 1]",
    "t = tile(1, 4); nisa.memset(t[:, :3], 0); nisa.memset(t[:, :1], 0); give(t)": "element [0, 3]",
    "nisa.tensor_scalar(tile(8, 8), full(8, 8), nl.add, tile(8, 1))": "reads undefined data",
    # Python.
    "a is None": "has no `is`",
    "{1: a}": "only strings as keys",
    "def inner(*, x): pass": "keyword-only",
    "x = 4294967296": "32-bit",
    "import neuronxcc.nki": "cannot mix",
    "nisa.dma_cpy(a, a)": "did you mean 'dma_copy'?",
    "nl.add(a, a)": "only as the operator",
    "assert a.shape == (1,), 'too large'": "AssertionError: too large",
    "a +": "invalid syntax",
}
REFUSED_ON_TRN1 = {
    "tile(1, 45000)": "past the 179,960 that SBUF has on trn1",
    "nisa.activation(tile(8, 8), nl.exp, full(8, 8), 1.0)": "`bias` must be a tile",
    "nisa.activation(tile(8, 8), nl.reciprocal, load(a), full(8, 1))": "takes no `bias`",
    "nisa.tensor_copy(tile(8, 8), full(8, 8), nisa.engine.scalar)": "not on the scalar engine",
    "nisa.dma_copy(tile(8, 8), a, dge_mode=nisa.dge_mode.hwdge)": "no hardware",
}
A = randoms(8, 8)


@pytest.mark.parametrize("statement", REFUSED)
def test_a_broken_rule(statement):
    message, line = refusal(f"pass\n{statement}\npass", A)
    assert REFUSED[statement] in message and line == 2


@pytest.mark.parametrize("statement", REFUSED_ON_TRN1)
def test_a_rule_of_trn1_alone(statement):
    assert REFUSED_ON_TRN1[statement] in refusal(statement, A, machine="trn1")[0]
    simulation(statement).run("kernel", A)


@pytest.mark.parametrize(
    "statement",
    [
        "full(128, 53182)",
        "nisa.memset(tile(128, 1)[96:], 0); nisa.memset(tile(128, 1)[64:], 0)",
        "nisa.dma_copy(tile(128, 8)[3:11], a)",
        "nisa.nc_matmul(psum(128, 1024)[:, 512:], full(128, 128), full(128, 4, 128))",
        MATMUL.format("full(8, 8, buffer=nl.psum)", ", accumulate=False"),
        "t = tile(8, 8); nisa.memset(t[:, ::2], 0); nisa.memset(t[:, 1::2], 0); give(t)",
    ],
)
def test_what_is_just_within_the_rules(statement):
    assert simulation(statement).run("kernel", A)[1].instructions


def test_a_group_is_open_only_where_a_matmul_wrote_last():
    def body(between, adding_to):
        first, second = MATMUL.format("p[:, :8]", ""), MATMUL.format(adding_to, ", accumulate=True")
        return f"p = psum(8, 16)\n{first}\n{between}\n{second}"

    simulation(body("nisa.memset(p[:, 8:], 0)", "p[:, :8]")).run("kernel")
    for broken in (body("nisa.memset(p[:, 7:], 0)", "p[:, :8]"), body("pass", "p[:, 4:12]")):
        message, line = refusal(broken)
        assert "only a part" in message and line == 4


@pytest.mark.parametrize(
    ("make", "fitting", "message"),
    [
        ("full(1, 20000)", 2, "take 240,000 bytes in each partition, past the 212,728"),
        ("full(1, 513, buffer=nl.psum)", 4, "take 10 banks, past the 8"),
    ],
)
def test_capacity_counts_the_tiles_that_are_live(make, fitting, message):
    kept = f"for t in [{make} for _ in range(a)]: nisa.reciprocal(t, t)"
    assert message in refusal(kept, fitting + 1)[0]
    findings = simulation(kept).time("kernel", fitting)
    assert (findings.peak_sbuf_bytes, findings.peak_psum_banks) in ((160_000, 0), (0, 8))
    simulation(f"tiles = [{make} for _ in range(a)]").time("kernel", 100)


@pytest.mark.parametrize(
    ("body", "argument", "message"),
    [
        ("return load(a)", A, "result 0 must be in nl.shared_hbm"),
        ("o = tile(8, 8, buffer=nl.hbm); nisa.dma_copy(o, a); return o", A, "nl.shared_hbm"),
        (
            "o = tile(9, 8, buffer=nl.shared_hbm); nisa.dma_copy(o[:8], a); return a, o",
            A,
            "nothing has written element [8, 0] of result 1",
        ),
        ("pass", np.zeros(4), "cannot use float64: Trainium has no 64-bit types"),
        ("pass", [1], "pass a tuple"),
    ],
)
def test_arguments_and_results(body, argument, message):
    assert message in refusal(body, argument)[0]


def test_an_error_quotes_its_line_and_names_the_callers():
    with pytest.raises(irc.Error) as caught:
        simulation("tile(256, 1)").time("kernel")
    assert str(caught.value).splitlines() == [
        "k.py:6:5: error: 256 partitions are past the limit of 128",
        "  return nl.ndarray(shape, dtype, buffer=buffer)",
        "  ^",
        "k.py:26:5: note: called from here",
    ]


def test_only_what_a_kernel_calls_must_be_in_the_subset():
    head = "def host(x):\n    return x is None\n" + CURRENT
    assert simulation("pass", head).run("kernel")[0] == ()
    assert "has no `is`" in refusal("host(a)", head=head)[0]


def test_unknown_names():
    with pytest.raises(irc.Error, match="no function 'load' is marked with nki"):
        simulation("pass").run("load")
    with pytest.raises(irc.Error, match="unknown Trainium 'trn3', expected trn1, trn2"):
        trainium_target("trn3")
