"""nki-sim on the older API, `neuronxcc.nki`."""

import numpy as np
import pytest
from nki_snippets import LEGACY, randoms, refusal, result, simulation
from numpy.testing import assert_allclose, assert_array_equal

A, B, COLUMN = randoms(40, 6), randoms(40, 6, seed=1), randoms(40, 1)


@pytest.mark.parametrize("form", ["d = {}", "d = tile(*{1}); d[...] = {0}"])
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("tensor_copy(a, dtype=np.float16)", A.astype(np.float16)),
        ("tensor_copy(nisa.nc_transpose(a))", A.T),
        ("nc_transpose(a[:8])", A[:8].T),
        ("nc_transpose(a, dtype=nl.float16)", A.T.astype(np.float16)),
        ("tensor_copy(nisa.nc_matmul(a, b)[:, :2])", (A.T @ B)[:, :2]),
        ("tensor_tensor(a, b, np.subtract)", A - B),
        ("tensor_scalar(a, nl.multiply, c, op1=nl.add, operand1=1.0)", A * COLUMN + 1),
        (
            "scalar_tensor_tensor(data=a, op0=nl.add, operand0=c, op1=nl.add, operand1=b)",
            A + COLUMN + B,
        ),
        ("tensor_reduce(nl.maximum, a, [1])", A.max(1, keepdims=True)),
        ("activation(nl.exp, a, bias=c)", np.exp(A + COLUMN)),
        ("reciprocal(a)", 1 / A),
        ("memset((2, 3), 7.0, nl.float32)", np.full((2, 3), 7)),
    ],
)
def test_an_instruction_returns_its_result(form, call, expected):
    statement = form.format(f"nisa.{call}", expected.shape)
    body = f"a, b, c = nl.load(a), nl.load(b), nl.load(c); {statement}; return give(d)"
    assert_allclose(result(body, A, B, COLUMN, head=LEGACY), expected, rtol=1e-5, atol=1e-5)


def test_an_accumulating_loop_issues_no_more_than_it_says():
    body = """
        out = nl.ndarray((6, 6), a.dtype, buffer=nl.hbm)
        blocks = nl.ndarray((2, 2, nl.par_dim(10), 6), a.dtype, buffer=nl.sbuf)
        sums = nl.zeros((nl.par_dim(6), 6), np.float32, buffer=nl.psum)
        for k in nl.affine_range(4):
            blocks[k // 2, k % 2] = nl.load(a[k * 10 : (k + 1) * 10])
            sums[...] += nisa.nc_matmul(blocks[k // 2, k % 2, :, :], nl.load(b[nl.ds(10 * k, 10)]))
        nl.store(out, nisa.tensor_copy(sums))
        return out
    """
    (got,), findings = simulation(body, LEGACY).run("kernel", A, B)
    assert_allclose(got, A.T @ B, atol=1e-5)
    names = [instruction.name for instruction in findings.instructions]
    assert names == ["dma_copy", "dma_copy", "nc_matmul"] * 4 + ["tensor_copy", "dma_copy"]


@pytest.mark.parametrize("place", ["kept", "tiles[0]"])
def test_a_result_is_computed_where_its_instruction_stands(place):
    body = f"""
        a, tiles = load(a), [None]
        {place} = nisa.tensor_copy(a)
        a[...] = 1.0
        a += {place}
        return give(a)
    """
    assert_array_equal(result(body, A, head=LEGACY), A + 1)


@pytest.mark.parametrize("loop", ["nl.affine_range", "nl.sequential_range", "range"])
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("a[i * 16 : min(40, i * 16 + 16)]", "cannot take `min` of a loop's index"),
        ("a[: i + 1]", "a slice's length cannot depend"),
        ("a[i:]", "a slice's length cannot depend"),
        ("tile(1 + i, 1)", "depends on a loop's index"),
        ("[a, a, a][i]", "depends on a loop's index"),
        ("a[i * i]", "depends on a loop's index"),
    ],
)
def test_only_a_static_loop_has_a_constant_index(loop, statement, message):
    said, line = refusal(f"for i in {loop}(3):\n    {statement}", A, head=LEGACY)
    assert message in said and line == 2
    simulation(f"for i in nl.static_range(3):\n    {statement}", LEGACY).run("kernel", A)


def test_a_traced_index_may_guard_an_instruction():
    body = "for i in nl.affine_range(5):\n    if 2 * i + 1 < 6:\n        nl.load(a[39 - i])"
    assert simulation(body, LEGACY).time("kernel", A).dma_count == 3


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("nisa.dma_copy(tile(40, 6), a)", "dma_copy() takes"),
        ("a[nl.arange(6)[None, :] * -1 + 4, nl.arange(2)[:, None]]", "-1 is outside axis 0"),
        ("load(a)[nl.arange(6)[None, :], nl.arange(2)[:, None]]", "across the partitions"),
        ("a[nl.arange(6), :]", "that is no slice"),
        ("tile(256, 1)", "256 partitions"),
        ("load(a).permute((0, 1))", "no attribute 'permute'"),
        ("p = psum(6, 6); p += nisa.nc_matmul(load(a), load(a))", "that nl.zeros made"),
        ("nisa.nc_matmul(load(a), load(a), accumulate=True)", "has no `accumulate`"),
        ("nisa.tensor_reduce(nl.add, full(4, 2, 3), [2])", "ambiguously"),
        ("tile(2, nl.par_dim(4), 4)[2]", "outside a block axis"),
        ("for i in range(2):\n    t = nl.load(a)\ngive(t)", "`t` is used outside the block"),
    ],
)
def test_a_broken_rule(body, message):
    said, line = refusal(body, A, head=LEGACY)
    assert message in said and line == len(body.splitlines())
