"""What irc says about ONNX models that it cannot compile."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx_models import floats, model

import irc

ADD = "(float[4] x) => (float[4] y) { y = Add(x, w) }"


def refusal(source):
    with pytest.raises(irc.Error) as caught:
        irc.compile(source, "reference")
    return str(caught.value)


def test_all_that_is_unsupported_is_listed_before_any_shape_is_known():
    text = """(float[n] x, uint8[n] bytes) => (y) {
      [first] a = NonZero(x)
      [second] b = Relu<leak = 0.1>(x)
      [third] c = Gelu<approximate = "sigmoid">(x)
      [fourth] d = local.Magic(x)
      [fifth] e = Cast<to = 12>(x)
      [sixth] f = Concat(x, x)
      [last] g = LeakyRelu<alpha = 1>(x)
      y = Add(x)
    }"""
    proto = model(text)
    assert refusal(proto).replace("<model>:", "").splitlines() == [
        "1:1: error: NonZero node 'first': irc does not support this operator",
        "2:1: error: Relu node 'second': irc does not support the attribute 'leak' in opset 21",
        "3:1: error: Gelu node 'third': irc does not support approximate='sigmoid', "
        "only 'none', 'tanh'",
        "4:1: error: local.Magic node 'fourth': irc does not support this operator",
        "5:1: error: Cast node 'fifth': irc does not support the type uint32",
        "6:1: error: Concat node 'sixth': the attribute 'axis' is missing",
        "7:1: error: LeakyRelu node 'last': the attribute 'alpha' must be of type float, got int",
        "8:1: error: the Add node that gives 'y': its input 'B' is missing",
        "error: input 'bytes' of '<model>': irc does not support the type uint8",
    ]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[p] y = Neg(a)  [q] a = Abs(y)", "node 'p': the graph has a cycle"),
        ("y = Add(x, nowhere)", "nothing defines its input 'nowhere'"),
        ("a = Neg(x)", "nothing defines the output 'y'"),
        ("y = Neg(x)  y = Abs(x)", "'y' is already an output"),
        ("y = Neg(w)  w = Abs(x)", "'w' is already an input or a weight"),
        ("y = Add(x, w)", "the shapes [1, 2, 4] and [3, 5] do not broadcast"),
        ("y = Add(x, i)", "its input 'B' must be of type float, got int64"),
        ("y = Sqrt(i)", "its input 'X' cannot be of type int64"),
        ("y = MatMul(x, w)", "cannot multiply the shapes [1, 2, 4] and [3, 5]"),
        ("y = Conv(x, w)", "filters of shape [3, 5] do not fit"),
        ("y = MaxPool<kernel_shape = [5]>(x)", "a window of 5 does not fit in 4 elements"),
        (
            "y = MaxPool<kernel_shape = [2], strides = [0]>(x)",
            "strides must be 1 value of at least 1",
        ),
        ("y = Reshape(x, i)", "its input 'shape' depends on run-time data"),
        ("y = Reshape(x, k)", "cannot reshape [1, 2, 4] to [7]"),
        ("y = Gather(x, k)", "the index 7 is out of range for an axis of size 1"),
        ("y = Softmax<axis = 3>(x)", "there is no axis 3 at rank 3"),
        ("y = Transpose<perm = [0, 0, 1]>(x)", "[0, 0, 1] is no order of 3 axes"),
        ("y = Concat<axis = 0>(x, w)", "cannot join the shapes"),
        ("y, z = Split(x, k)", "cannot split 1 element into 2 parts of [7]"),
        ("y = ConstantOfShape(huge)", "over the limit"),
    ],
)
def test_a_faulty_graph(body, message):
    text = f"(float[1, 2, 4] x, int64[1] i) => (y) {{ {body} }}"
    assert message in refusal(model(text, w=floats(3, 5), k=[7], huge=[2**40]))


def test_outputs_must_be_as_declared():
    assert "declared as [5], but the graph gives [4]" in refusal(
        model(ADD.replace("[4] y", "[5] y"), w=floats(4))
    )
    assert "declared as double" in refusal(
        model(ADD.replace("(float[4] y", "(double[4] y"), w=floats(4))
    )


def test_opsets():
    softmax = "(float[4, 4] x) => (y) { y = Softmax(x) }"
    assert "opsets 11 to 29, not 9; onnx.version_converter" in refusal(model(softmax, 9))
    assert "does not know opset 999" in refusal(model(softmax, 999))
    assert "opset 13 does not have" in refusal(model(softmax.replace("Softmax", "Gelu"), 13))
    assert irc.compile(model(ADD, 9, w=floats(4)), "reference")(-floats(4)).tolist() == [0] * 4


def test_a_function_that_calls_itself():
    text = """(float[4] x) => (y) { y = local.f(x) }
    <domain: "local", opset_import: ["local": 1]> f(x) => (y) { a = local.f(x)  y = local.f(a) }"""
    assert "calls itself" in refusal(model(text))


def test_weights_without_their_data():
    proto = model(ADD, w=floats(4))
    (weight,) = proto.graph.initializer
    weight.raw_data = bytes(6)
    assert "weight 'w' of '<model>': its shape [4] takes 16 bytes, but it has 6" in refusal(proto)
    weight.ClearField("raw_data")
    assert "it has a shape but no data" in refusal(proto)
    weight.float_data.append(1)
    assert "its values do not fill its shape [4]" in refusal(proto)


def test_a_file_that_is_cut_anywhere(tmp_path):
    proto, path = model(ADD, w=floats(4)), tmp_path / "cut.onnx"
    del proto.opset_import[1]
    data = proto.SerializeToString()
    for length in range(len(data)):
        path.write_bytes(data[:length])
        assert "truncated" in refusal(path)
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in refusal(path)


@pytest.fixture
def external(tmp_path):
    """Saves a model whose weight has these entries, and whose folder holds `w.bin`."""
    folder = tmp_path / "model"
    folder.mkdir()
    for place in (tmp_path, folder):
        (place / "w.bin").write_bytes(np.arange(6, dtype=np.float32).tobytes())
    (folder / "link.bin").symlink_to(tmp_path / "w.bin")
    (folder / "up").symlink_to(tmp_path)

    def save(**entries):
        proto = model(ADD)
        weight = proto.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[4])
        weight.data_location = TensorProto.EXTERNAL
        for key, value in entries.items():
            weight.external_data.add(key=key, value=value.replace("ROOT", str(tmp_path)))
        (folder / "m.onnx").write_bytes(proto.SerializeToString())
        return folder / "m.onnx"

    return save


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "gone.bin"}, "cannot read its external data 'gone.bin': No such file"),
        ({"location": "../w.bin"}, "outside the model's folder"),
        ({"location": "ROOT/w.bin"}, "outside the model's folder"),
        ({"location": "link.bin"}, "outside the model's folder"),
        ({"location": "up/w.bin"}, "outside the model's folder"),
        ({"location": "."}, "not a regular file"),
        ({}, "names no file"),
        (
            {"location": "w.bin", "offset": "12"},
            "16 bytes at offset 12 of 'w.bin', which has only 24",
        ),
        ({"location": "w.bin", "offset": "-4"}, "offset must be a number of bytes"),
        ({"location": "w.bin", "length": "24"}, "takes 16 bytes, but its external length is 24"),
    ],
)
def test_bad_external_data(external, entries, message):
    said = refusal(external(**entries))
    assert "weight 'w'" in said and message in said


def test_external_data_is_found_as_a_download_cache_links_it(external, tmp_path):
    path, snapshot = external(location="w.bin", offset="8"), tmp_path / "snapshot"
    snapshot.mkdir()
    for name in ("m.onnx", "w.bin"):
        (snapshot / name).symlink_to(Path("..", "model", name))
    for source in (path, snapshot / "m.onnx"):
        assert irc.compile(source, "reference")(np.zeros(4, np.float32)).tolist() == [2, 3, 4, 5]
    assert "pass the Path" in refusal(onnx.load(path, load_external_data=False))
