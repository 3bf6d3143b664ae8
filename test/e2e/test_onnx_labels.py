"""A model's names for its inputs and outputs reach all who must pass them in order."""

import subprocess
import sys
from unittest.mock import patch

import numpy as np
import onnx
import pytest
from libraries import STRICT
from onnx_models import floats, model

import irc
from irc.api.modules import module_of
from irc.tools import run, translate

AWKWARD = 'a */ "b" ??/\n\u00e9\\'


def difference(first="left", second="right", size=3):
    proto = model(
        f"(float[{size}] a, float[{size}] b) => (float[{size}] gap) {{ gap = Sub(a, b) }}"
    )
    for number, name in enumerate((first, second)):
        proto.graph.input[number].name = proto.graph.node[0].input[number] = name
    return proto


def command(tool, folder, proto, *words):
    onnx.save(proto, folder / "model.onnx")
    with patch.object(sys, "argv", ["irc", *map(str, (folder / "model.onnx", *words))]):
        return tool.main()


def labels_of(kernel):
    return [each.label for each in (*kernel.signature.arguments, *kernel.signature.results)]


@pytest.mark.parametrize("size", [3, "n"])
def test_a_call_that_is_wrong_names_the_input(size):
    kernel = irc.compile(difference(size=size))
    assert labels_of(kernel) == ["left", "right", "gap"]
    with pytest.raises(irc.Error, match=r"arg1 \('right'\): expected an array of float32"):
        kernel(floats(3), np.zeros(3))
    with pytest.raises(irc.Error, match=r"arg1 \('right'\), .* is missing"):
        kernel(floats(3))


def test_the_printed_program_keeps_them():
    kernel = irc.compile(irc.to_text(module_of(difference(AWKWARD))), "reference")
    assert labels_of(kernel) == [AWKWARD, "right", "gap"]
    assert kernel.report["signature"]["results"][0]["label"] == "gap"


def test_a_library_has_them_as_text(tmp_path, host_compiler):
    library = tmp_path / "net.o"
    assert not command(translate, tmp_path, difference(AWKWARD), "--to-library", "-o", library)
    assert 'arg1 ("right"): float32[3]; read.' in (tmp_path / "net.h").read_text()
    subprocess.run(["cc", "-std=c99", *STRICT, "-fsyntax-only", tmp_path / "net.h"], check=True)
    assert labels_of(irc.load(library)) == [AWKWARD, "right", "gap"]


def test_a_cuda_file_has_them_as_text(tmp_path, capfd, host_compiler):
    assert not command(translate, tmp_path, difference(), "--to-cuda")
    assert "//   out0 (gap): float32[3], written." in capfd.readouterr().out
    assert not irc.compile(difference(AWKWARD), "cuda-sim")(floats(3), floats(3)).any()


@pytest.mark.parametrize(
    ("inputs", "arrays"),
    [
        (("left", "right"), ("left", "right")),
        (("left", "right"), ("arg0", "arg1")),
        (("arg1", "arg0"), ("arg0", "arg1")),
    ],
)
def test_inputs_are_found_by_either_name(tmp_path, inputs, arrays):
    given, saved = tmp_path / "in.npz", tmp_path / "out.npz"
    np.savez(given, **{arrays[1]: np.float32([1, 2]), arrays[0]: np.float32([5, 9])})
    proto = difference(*inputs, size="n")
    assert not command(run, tmp_path, proto, "--inputs", given, "--outputs", saved)
    assert np.load(saved)["out0"].tolist() == [4, 7]


def test_a_missing_input_is_called_as_the_file_calls_the_others(tmp_path, capsys):
    np.savez(given := tmp_path / "in.npz", left=floats(3))
    assert command(run, tmp_path, difference(), "--inputs", given) == 1
    assert "has no array 'right'; it has left" in capsys.readouterr().err
