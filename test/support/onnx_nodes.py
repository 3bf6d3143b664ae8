"""A case for each ONNX operator that irc imports."""

import re
from functools import partial

import numpy as np
from onnx import helper, numpy_helper, parser
from onnx_models import floats

from support.cases import Case

OPSET = 24
INPUTS = {
    **dict.fromkeys("abc", ("f32", 5, 19)),
    **dict.fromkeys("mn", ("i32", 5, 19)),
    **dict.fromkeys("pq", ("i1", 5, 19)),
    "image": ("f32", 1, 4, 6, 8),
    "tall": ("f32", 19, 7),
    "half": ("f16", 5, 19),
    "byte_image": ("i8", 1, 4, 6, 8),
    "bytes": ("i8", 5, 19),
    "at": ("i64", 5, 2),
}
"""A case takes those of these and of the weights that it mentions, and a number is a weight."""
WEIGHTS = {
    "filters": floats(4, 4, 3, 3),
    "row": floats(19),
    "bias": floats(7),
    "gains": floats(4),
    "spreads": 1 + floats(4) ** 2,
    "doubling": np.float32([1, 1, 2, 2]),
    "byte_filters": (floats(5, 4, 3, 3) * 40).astype(np.int8),
    "byte_weights": (floats(19, 7) * 40).astype(np.int8),
    "low": np.float32(-0.5),
    "high": np.float32(0.75),
    "yes": np.True_,
}
_DTYPES = {"f32": "f4", "f16": "f2", "i64": "i8", "i32": "i4", "i8": "i1", "i1": "?"}

_CALLS = {
    "(a)": """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Dropout Elu Erf Exp Floor Gelu
        HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log LogSoftmax Mish Neg Reciprocal Relu
        Round Selu Shape Sigmoid Sign Sin Sinh Size Softmax Softplus Softsign Sqrt Swish Tan Tanh
        ThresholdedRelu Transpose Trilu ArgMax ArgMin""",
    "(a, b)": "Add Div Equal Greater GreaterOrEqual Less LessOrEqual Mul Pow Sub",
    "(a, b, c)": "Max Mean Min Sum",
    "(a, [1])": """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin
        ReduceProd ReduceSum ReduceSumSquare Unsqueeze""",
    "(a, row)": "LayerNormalization PRelu RMSNormalization",
    "(m)": "BitwiseNot",
    "(m, n)": "BitwiseAnd BitwiseOr BitwiseXor Mod",
    "(p)": "Not",
    "(p, q)": "And Or Xor",
    "(image)": "Flatten GlobalAveragePool GlobalMaxPool Squeeze",
    "<blocksize = 2>(image)": "DepthToSpace SpaceToDepth",
    "<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(image)": "AveragePool MaxPool",
    "<pads = [1, 1, 1, 1]>(image, filters, gains)": "Conv",
    "<pads = [1, 1, 1, 1]>(byte_image, byte_filters)": "ConvInteger",
    "<strides = [2, 2]>(image, filters)": "ConvTranspose",
    '<equation = "ik,jk->ij">(a, b)': "Einsum",
    "<alpha = 0.5>(a, tall, bias)": "Gemm",
    "(a, tall)": "MatMul",
    "(bytes, byte_weights)": "MatMulInteger",
    "(image, gains, gains, gains, spreads)": "BatchNormalization",
    "<num_groups = 2>(image, gains, spreads)": "GroupNormalization",
    "(image, gains, spreads)": "InstanceNormalization",
    "<size = 3, alpha = 0.5>(image)": "LRN",
    "(a, low, high)": "Clip",
    "<to = 10>(a)": "Cast",
    "(a, half)": "CastLike",
    "(p, a, b)": "Where",
    "(a, 1)": "CumSum",
    "(a, [19, 5])": "Reshape",
    "<axis = 1>(a, b)": "Concat",
    "(a, [2, 5, 19])": "Expand",
    "(a, at)": "Gather GatherElements GatherND",
    "(a, [1, 0, 2, 3], low)": "Pad",
    "(image, , doubling)": "Resize",
    "(a, [1, 2], [4, 17], [0, 1], [1, 2])": "Slice",
    "<axis = 1>(a, [7, 12])": "Split",
    "(a, [2, 3])": "Tile",
    "<value_floats = [1.0, -2.5]>()": "Constant",
    "([5, 19])": "ConstantOfShape",
    "(low, high, high)": "Range",
    """<then_branch = t () => (float[5, 19] t) { t = Neg(a) },
        else_branch = e () => (float[5, 19] e) { e = Exp(a) }>(yes)""": "If",
}


def _model(operator, call):
    head, _, operands = call.rpartition("(")
    weights = {name: WEIGHTS[name] for name in re.findall(r"\w+", operands) if name in WEIGHTS}

    def as_weight(found):
        numbers = np.int64(re.findall(r"\d+", found[0]))
        weights[name := f"w{len(weights)}"] = numbers if "[" in found[0] else numbers[0]
        return name

    operands = re.sub(r"\[.*?\]|\d+", as_weight, operands)
    outputs = ["y", "z"] if operator == "Split" else ["y"]
    node = parser.parse_node(f"{', '.join(outputs)} = {operator} {head}({operands}")
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        for name, (element, *shape) in _inputs_of(call).items()
        if (dtype := _DTYPES[element])
    ]
    graph = helper.make_graph(
        [node],
        operator,
        inputs,
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)])


def _inputs_of(call):
    return {name: INPUTS[name] for name in re.findall(r"\w+", call) if name in INPUTS}


def _case(operator, call):
    elements = [element for element, *_ in _inputs_of(call).values()]
    element = "f32" if "f32" in elements or not elements else elements[0]
    return Case(operator, element, partial(_model, operator, call))


CASES = [_case(operator, call) for call, names in _CALLS.items() for operator in names.split()]
