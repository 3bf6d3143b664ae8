"""ONNX's own node tests, for every operator that irc imports."""

import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases

import irc
from irc.frontends.onnx.operators import RULES
from irc.frontends.onnx.weights import ELEMENTS

SHAPE_INPUTS = {
    "ConstantOfShape": [0],
    "CumSum": [1],
    "Dropout": [1, 2],
    "Expand": [1],
    "If": [0],
    "Pad": [1, 3],
    "Range": [0, 1, 2],
    "Reshape": [1],
    "Resize": [1, 2, 3],
    "Slice": [1, 2, 3, 4],
    "Split": [1],
    "Squeeze": [1],
    "Tile": [1],
    "Unsqueeze": [1],
    **{operator: [1] for operator in RULES if operator.startswith("Reduce")},
}
"""The inputs that decide a shape, which are bound as constants."""

REFUSALS = {
    r"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": "differently",
    r"test_training_dropout(?!_zero).*": "training mode",
}
"""The cases on irc's types that it refuses, and what it says."""


def all_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some cases overflow on purpose.
        cases = collect_testcases(None)
    nodes = {case.name: case.model.graph.node for case in cases}
    return {
        c.name: c for c in cases if len(nodes[c.name]) == 1 and nodes[c.name][0].op_type in RULES
    }


def types_of(case):
    ports = [*case.model.graph.input, *case.model.graph.output]
    return {port.type.tensor_type.elem_type for port in ports}


CASES = all_cases()
TYPED = [name for name, case in CASES.items() if types_of(case) <= ELEMENTS.keys()]


def refusal_of(name):
    return next((said for pattern, said in REFUSALS.items() if re.fullmatch(pattern, name)), None)


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def bound(case):
    """The model with its shape inputs as weights, the other inputs, and the expected outputs."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    ((inputs, outputs),), (node,) = case.data_sets, model.graph.node
    shaping = {name for n, name in enumerate(node.input) if n in SHAPE_INPUTS.get(node.op_type, ())}
    arguments = []
    for port, array in zip(model.graph.input, map(as_array, inputs), strict=True):
        if port.name in shaping:
            model.graph.initializer.append(numpy_helper.from_array(array, port.name))
        else:
            arguments.append(array)
    return model, arguments, list(map(as_array, outputs))


@pytest.mark.parametrize("target", ["reference", "cpu"])
@pytest.mark.parametrize("name", TYPED)
def test_node(name, target):
    case = CASES[name]
    model, arguments, expected = bound(case)
    if said := refusal_of(name):
        with pytest.raises(irc.Error, match=said):
            irc.compile(model, target)
        return
    results = irc.compile(model, target)(*arguments)
    for got, wanted in zip(results if len(expected) > 1 else [results], expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if got.dtype.kind in "bi":
            np.testing.assert_array_equal(got, wanted)
        else:
            rtol, atol = (case.rtol, case.atol) if got.itemsize > 2 else (2e-2, 2e-3)
            np.testing.assert_allclose(got.astype(float), wanted.astype(float), rtol, atol)


def test_the_cases_on_other_types_are_refused():
    for name in CASES.keys() - set(TYPED):
        with pytest.raises(irc.Error, match=r"does not support the type|tensors only"):
            irc.compile(CASES[name].model)


def test_nearly_all_cases_run():
    assert len(TYPED) > 500
    assert sum(map(bool, map(refusal_of, TYPED))) < len(TYPED) / 20


def test_the_manual_lists_every_operator():
    page = (Path(__file__).parents[2] / "docs/onnx.md").read_text()
    table = page.partition("## Operators")[2].split("\n\n")[1]
    cells = " ".join(row.split("|")[2] for row in table.splitlines()[2:])
    assert sorted(re.findall(r"\b[A-Z]\w+", cells)) == sorted(RULES)
