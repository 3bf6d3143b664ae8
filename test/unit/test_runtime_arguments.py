"""The forms of argument that a kernel takes, and the errors for the rest."""

import pickle

import numpy as np
import pytest
from llvm_programs import copy, identity, kernel, parameter, signature
from numpy.lib.stride_tricks import as_strided

from irc.backends.arguments import checked
from irc.dialects.elements import ELEMENT_TYPES, dtype_of
from irc.errors import Error


def matrix():
    return np.arange(6, dtype=np.float32).reshape(2, 3)


def unaligned(array):
    moved = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[...] = array
    return moved


def read_only(array):
    array.flags.writeable = False
    return array


class Subclass(np.ndarray):
    pass


class Producer:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class RefusingProducer:
    def __dlpack__(self, **options):
        raise BufferError("on another device")


FORMS = {
    "plain": lambda a: a,
    "column-major": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "unaligned": unaligned,
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unpickled": lambda a: pickle.loads(pickle.dumps(a)),
    "subclass": lambda a: a.view(Subclass),
    "dlpack": Producer,
}


@pytest.fixture(scope="module")
def same():
    return identity("float32", (2, 3))


@pytest.fixture(scope="module")
def assign():
    source = parameter("float32", (2, 3), "memref")
    target = parameter("float32", (2, 3), "memref", written=True)
    return kernel(copy("%p1", "%p0", 24), [source, target])


@pytest.mark.parametrize("form", FORMS)
def test_reads_and_writes_every_form(same, assign, form):
    result = same(FORMS[form](matrix()))
    assert type(result) is np.ndarray
    np.testing.assert_array_equal(result, matrix(), strict=True)

    target = FORMS[form](np.zeros((2, 3), np.float32))
    assert assign(matrix(), target) is None
    np.testing.assert_array_equal(getattr(target, "array", target), matrix())


def test_reads_read_only_and_broadcast_arrays(same):
    np.testing.assert_array_equal(same(read_only(matrix())), matrix())
    assert same(np.broadcast_to(np.float32(7), (2, 3))).tolist() == [[7] * 3] * 2


@pytest.mark.parametrize("element", ELEMENT_TYPES, ids=str)
def test_every_element_type(element):
    values = np.array([0, 1, 5]).astype(dtype_of(element))
    np.testing.assert_array_equal(identity(values.dtype, (3,))(values), values, strict=True)
    number = identity(values.dtype, (), "scalar")(values[2])
    assert (type(number), number) == (values.dtype.type, values[2])


def test_empty_and_rank_zero_tensors():
    assert identity("int8", (0, 3))(np.zeros((0, 3), np.int8)).shape == (0, 3)
    np.testing.assert_array_equal(identity("int8", ())(5), np.array(5, np.int8), strict=True)


@pytest.mark.parametrize(
    ("value", "actual"),
    [
        (matrix().T, r"an array of float32 with shape \(3, 2\)"),
        (matrix().reshape(3, 2), r"an array of float32 with shape \(3, 2\)"),
        (matrix()[..., None], r"an array of float32 with shape \(2, 3, 1\)"),
        (matrix().astype(np.int32), "an array of int32"),
        (matrix().astype(object), "an array of object"),
        (np.ma.array(matrix()), "a masked array"),
        (matrix().tolist(), "an object of type list"),
        (None, "an object of type NoneType"),
        (1.0, "a scalar of type float"),
    ],
)
def test_names_the_wrong_argument(assign, value, actual):
    expected = r"arg1: expected an array of float32 with shape \(2, 3\), got "
    with pytest.raises(Error, match=expected + actual):
        assign(matrix(), value)


def test_wrong_calls(assign):
    with pytest.raises(Error, match=r"takes 2 arguments, got 1: arg1, .* is missing"):
        assign(matrix())
    with pytest.raises(Error, match="takes 2 arguments, got 3"):
        assign(matrix(), matrix(), matrix())
    with pytest.raises(Error, match="keyword 'out'"):
        assign(matrix(), matrix(), out=matrix())
    with pytest.raises(Error, match=r"arg0: .*DLPack: on another device"):
        assign(RefusingProducer(), matrix())


def test_refuses_to_write_what_it_must_not(assign):
    with pytest.raises(Error, match=r"arg1: .* read-only"):
        assign(matrix(), read_only(matrix()))
    for strides in [(0, 4), (4, 4), (12, 2)]:
        with pytest.raises(Error, match=r"arg1: .* share memory with each other"):
            assign(matrix(), as_strided(matrix(), strides=strides))
    row = np.zeros(11, np.float32)
    for first, second in [(0, 0), (0, 5), (5, 0)]:
        with pytest.raises(Error, match=r"arg1: .* overlaps arg0"):
            assign(row[first : first + 6].reshape(2, 3), row[second : second + 6].reshape(2, 3))


def test_neighbours_and_interleaved_arrays_do_not_overlap(assign):
    for axis in (0, 2):
        source, target = np.moveaxis(np.stack([matrix(), -matrix()], axis), axis, 0)
        assign(source, target)
        np.testing.assert_array_equal(target, matrix())


@pytest.mark.parametrize(
    ("dtype", "good", "bad"),
    [
        ("bool", [True, 0, np.True_], [2, -1, 1.0]),
        ("int8", [-128, 127, True, np.uint64(3), np.array(3, np.int8)], [128, -129, 1.0, "1"]),
        ("int32", [2**31 - 1, -5], [2**31, np.float32(1), np.int64(2**40), np.array(3)]),
        ("int64", [-(2**63), 2**63 - 1], [2**63, 10**5000, np.timedelta64(1)]),
        ("float16", [0.1, 3, -np.inf], [1e5, 1j]),
        ("float32", [0.1, 3, np.inf, np.nan, np.float64(0.1)], [1e39, np.complex64(1)]),
        ("float64", [0.1, 2**70, np.float32(0.5)], [10**400, np.str_("1")]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_numbers(dtype, good, bad):
    same = identity(dtype, (), "scalar")
    for value in good:
        np.testing.assert_array_equal(same(value), np.array(value, dtype), strict=True)
    for value in bad:
        with pytest.raises(Error, match="arg0: "):
            same(value)


@pytest.mark.parametrize("value", [1.0, np.float32(1)])
def test_a_number_cannot_be_written(value):
    with pytest.raises(Error, match="arg0: expected an array"):
        kernel("", [parameter("float32", (), "memref", written=True)])(value)


def test_checked_passes_memory_in_and_never_hands_it_back():
    both, seen, array = [parameter("float32", (2, 3))], [], matrix()
    call = checked(signature(both, both), lambda arrays: seen.extend(arrays) or arrays)
    result = call(Producer(array))
    assert np.shares_memory(seen[0], array)
    assert not np.shares_memory(result, array)
