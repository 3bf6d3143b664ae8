"""The builder's IR has the user's names and lines, and each mistake is an error at its line."""

import math
import re

import numpy as np
import pytest

import irc
from irc import builder as te
from irc.dialects.building import position_of

a, b = te.placeholder((4, 4), name="a"), te.placeholder(4, "int8", name="b")
n, k, r = te.size("n"), te.reduce_axis(4), te.reduce_axis(4, "r")


def built(element):
    return te.build([a, b], te.compute(4, element))


MISTAKES = [
    (lambda: a[0, 0] + b[0], "'add' needs one type, got float32 and int8"),
    (lambda: built(lambda i: a[i, i] * i), "needs one type, got float32 and index"),
    (lambda: b[0] * 0.5, "0.5 is not a value of type int8"),
    (lambda: b[0] + 128, "128 is not a value of type int8"),
    (lambda: a[0, 0] + 10**400, "is not a value of type float32"),
    (lambda: b[0] / 2, "'divide' is not defined on int8; use //"),
    (lambda: te.exp(b[0]), "'exp' is not defined on int8"),
    (lambda: k % 0, "division by zero"),
    (lambda: a[0, 0] + "1", "expected an expression or a number, got str"),
    (lambda: te.where(a[0, 0], 1, 0), "expected a condition, got float32"),
    (lambda: te.placeholder(4, "uint8"), "expected one of the types"),
    (lambda: te.placeholder(4, "image"), "expected one of the types"),
    (lambda: te.placeholder((4, -1)), "a size cannot be negative"),
    (lambda: te.placeholder(4.0), "a size is an integer, got float32"),
    (lambda: te.placeholder(4, name=None), "a name is a string"),
    (lambda: te.constant([[1], [2, 3]]), "expected an array of numbers"),
    (lambda: a[0], "'a' has rank 2, got 1 subscript"),
    (lambda: a[0, 1:], "a subscript is an integer, got slice"),
    (lambda: a[0, a[0, 0]], "a subscript is an integer, got float32"),
    (lambda: a + te.placeholder(3), "cannot broadcast the shapes (4, 4) and (3,)"),
    (lambda: list(a), "cannot iterate over tensor 'a'"),
    (lambda: k > 0 and k < 3, "Python cannot branch"),
    (lambda: 1 if k else 0, "Python cannot branch"),
    (lambda: 0 < k < 3, "Python cannot branch"),
    (lambda: math.exp(a[0, 0]), "it is no Python number"),
    (lambda: np.ones(4)[k], "to subscript an array, wrap it in constant"),
    (lambda: range(n), "it is no Python number"),
    (lambda: te.compute((4, 4), lambda i: 0), "a shape of rank 2 needs a function of 2 axes"),
    (lambda: te.compute(4, lambda i: None), "expected an expression or a number, got NoneType"),
    (lambda: te.compute(4, lambda i: a), "got the whole of tensor 'a'"),
    (lambda: te.compute(4, lambda i: a[i, i] + a), "got the whole of tensor 'a'"),
    (lambda: te.compute(4, lambda i: a[i, k]), "uses the axis 'k' outside its reduction"),
    (lambda: te.compute(4, lambda i: te.sum(a[r, k], k)), "uses the axis 'r' outside"),
    (lambda: built(lambda i: te.sum(a[i, i], i)), "runs over axes from reduce_axis, got i"),
    (lambda: built(lambda i: te.reduce_axis(i)), "a size cannot depend on an axis"),
    (lambda: te.reduce_axis((3, 1)), "an axis cannot run from 3 down to 1"),
    (lambda: te.reduce_axis(3, "a b"), "an axis is named like an ASCII identifier"),
    (lambda: te.sum(a[k, k], (k, k)), "runs over each axis once"),
    (lambda: te.sum(te.max(a[r, k], k), r), "reductions do not nest"),
    (lambda: built(lambda i: te.sum(b[k], k) + te.max(b[k], k)), "a stage holds one reduction"),
    (lambda: te.Reducer(lambda x: x, 0), "a combiner is a function of"),
    (lambda: te.Reducer(lambda x, y: x < y, 0)(b[k], k), "expected (int8) as the combiner's"),
    (lambda: te.sum(b[k], k, initial=(0, 0)), "as the initial value, got 2 values"),
    (lambda: built(lambda i: b[i + 1]), "reaches [4], which is outside"),
    (lambda: built(lambda i: b[-1]), "reaches [-1], which is outside"),
    (lambda: built(lambda i: te.where(i >= 0, b[i - 1], 0)), "chosen at [-1], which is outside b"),
    (lambda: built(lambda i: te.where(i > 0, b[i - 1], 0) + b[i - 1]), "reaches [-1]"),
    (lambda: built(lambda i: i + te.size("m")), "'m' is not an argument"),
    (lambda: te.build(b, a + 1), "the placeholder 'a' is not among the arguments"),
    (lambda: te.build([a, a + 1], a), "an argument is a placeholder, a scalar or a size"),
    (lambda: te.build([a, a], a), "an argument is listed twice"),
    (lambda: te.build(a, a[0, 0]), "a result is a tensor"),
    (lambda: te.build(a, []), "a result is a tensor"),
]


@pytest.mark.parametrize(("action", "message"), MISTAKES, ids=[text for _, text in MISTAKES])
def test_a_mistake_is_an_error_at_its_line(action, message):
    with pytest.raises(irc.Error, match=re.escape(message)) as caught:
        action()
    position = caught.value.diagnostics[0].position
    assert (position.file, position.line) == (__file__, action.__code__.co_firstlineno)


def test_an_error_quotes_the_line_and_points_at_the_expression():
    with pytest.raises(irc.Error) as caught:
        print("é", 2 * (a[0, 0] - b[0]))
    _, line, caret = str(caught.value).splitlines()
    assert line[caret.index("^") :] == "a[0, 0] - b[0]))"


def test_each_op_has_the_line_that_made_it():
    def element(i):
        x = a[i, k]
        y = te.exp(x)
        return te.sum(y, k)

    first = element.__code__.co_firstlineno
    lines = {op.name: position_of(op).line - first for op in built(element).walk()}
    assert [lines[name] for name in ("irc_tensor.read", "math.exp", "irc_tensor.reduce")] == [
        1,
        2,
        3,
    ]


def test_stages_and_axes_have_distinct_names_from_the_source():
    first = te.compute((4, 4), lambda row, *j: a[row, j[0]], "step")
    second = te.compute(4, lambda k, axis=k: te.sum(first[k, axis], axis), "step")
    text = irc.to_text(te.build(a, second, "rows"))
    assert "@rows(%a: tensor<4x4xf32>)" in text
    assert '"step" [%row: 4, %j1: 4]' in text
    assert '"step_1" [%k: 4]' in text and "reduce [%k_1: 4]" in text


def test_index_arithmetic_and_comparisons_are_affine():
    text = irc.to_text(built(lambda i: te.where(te.all(i > 0, 2 * i < 5), b[(7 - i) // 2], 1)))
    assert text.count("irc_affine.test") == 1 and "floordiv 2" in text
    assert not re.search("arith.(cmpi|andi|subi|muli)", text)


def test_odd_names_stay_text():
    odd = 'x" } // %0'
    source = te.placeholder(3, name=odd)
    module = te.build(source, te.compute(3, lambda é: source[é] * 2, odd), odd)
    kernel = irc.compile(irc.to_text(module))
    assert kernel(np.float32([1, 2, 3])).tolist() == [2, 4, 6]
