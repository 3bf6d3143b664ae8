"""Symbolic dimensions at the call, in the disk cache and on the command line."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_models import floats, model

import irc
import irc.frontends.onnx

SUM = "(float[n, 3] a, float[n, ?] b) => (float[n, 3] y) { t = Add(a, b)  y = Mul(t, w) }"
WEIGHT = np.float32([1, 2, 3])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(model(SUM, w=WEIGHT), "sum.onnx")


@pytest.fixture
def imports(monkeypatch):
    """The shapes of each import of a graph."""
    seen, original = [], irc.frontends.onnx.import_model

    def import_model(bound):
        seen.append(bound.shapes)
        return original(bound)

    monkeypatch.setattr(irc.frontends.onnx, "import_model", import_model)
    return seen


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IRC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("IRC_CACHE_MB", "100")


def check(kernel, rows, weight=WEIGHT):
    a, b = floats(rows, 3), floats(rows, 1)
    np.testing.assert_allclose(kernel(a, b), (a + b) * weight, 1e-6, strict=True)
    return kernel.report["cache"]


def test_each_shape_is_compiled_once_however_many_threads_ask(imports):
    kernel = irc.compile(Path("sum.onnx"))
    assert kernel.report["symbols"] == ["n", "b.1"] and not imports
    assert kernel.signature.arguments[0].shape == (None, 3)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: check(kernel, rows), [2, 2, 0, 2, 0, 2]))
    assert sorted(imports) == [((0, 3), (0, 1)), ((2, 3), (2, 1))]
    check(kernel, 5)
    assert json.loads(json.dumps(kernel.report))["signature"]["results"][0]["shape"] == [5, 3]
    assert list(map(str, kernel.schedule)) == kernel.report["schedule"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([floats(2, 3), floats(4, 3)], r"arg1 \('b'\): 'n' is 4 here, but 2 in arg0 \('a'\)"),
        ([floats(2, 4), floats(2, 4)], r"arg0 \('a'\): expected the shape \[n, 3\], got \[2, 4\]"),
        ([floats(2, 3), floats(2, 2)], r"sum.onnx:1:1: .* \[2, 3\] and \[2, 2\] do not broadcast"),
        ([floats(2, 3), np.zeros((2, 3))], r"arg1 \('b'\): expected an array of float32"),
        ([floats(2, 3), [1, 2]], r"arg1 \('b'\): expected .* got an object of type list"),
        ([floats(2, 3)], "takes 2 arguments, got 1"),
    ],
)
def test_a_bad_call_leaves_the_kernel_usable(arguments, message):
    kernel = irc.compile(Path("sum.onnx"), "reference")
    with pytest.raises(irc.Error, match=message):
        kernel(*arguments)
    check(kernel, 2)


@pytest.mark.parametrize(
    "option", [{"entry": "f"}, {"numerics": "loose"}, {"schedule": Path("no")}]
)
def test_bad_options_do_not_wait_for_the_call(option):
    with pytest.raises(irc.Error, match=str(*option.values())):
        irc.compile(Path("sum.onnx"), **option)


def test_an_input_may_leave_its_rank_open():
    kernel = irc.compile(model("(float[] x) => (y) { y = Size(x) }"), "reference")
    assert [kernel(x) for x in (floats(2, 3), floats(4), np.array(1, np.float32))] == [6, 4, 1]


def test_later_changes_to_the_source_do_not_reach_the_kernel():
    proto = model(SUM, w=WEIGHT)
    kernel = irc.compile(proto, "reference")
    proto.Clear()
    check(kernel, 2)


@pytest.mark.parametrize("source", [Path("sum.onnx"), model(SUM, w=WEIGHT)], ids=["file", "proto"])
def test_each_shape_is_cached(cache, imports, source):
    first, second = irc.compile(source), irc.compile(source)
    assert [check(first, 2), check(second, 2), check(second, 3)] == ["miss", "hit", "miss"]
    assert len(imports) == 2


@pytest.mark.parametrize("text", [SUM, SUM.replace("n,", "2,").replace("?", "1")])
def test_external_data_is_in_the_key(cache, text):
    saving = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    onnx.save(model(text, w=WEIGHT), "split.onnx", **saving)
    assert [check(irc.compile(Path("split.onnx")), 2) for _ in range(2)] == ["miss", "hit"]
    Path("w.bin").write_bytes((-WEIGHT).tobytes())
    assert check(irc.compile(Path("split.onnx")), 2, -WEIGHT) == "miss"


def test_attributes_are_in_the_key(cache):
    for alpha in (0.5, 0.25):
        kernel = irc.compile(model(f"(float[1] x) => (y) {{ y = LeakyRelu<alpha = {alpha}>(x) }}"))
        assert kernel(np.float32([-1])) == -alpha


def test_a_static_model_loads_from_the_cache_without_onnx(cache, monkeypatch):
    onnx.save(model(SUM.replace("n,", "2,").replace("?", "1"), w=WEIGHT), "fixed.onnx")
    assert check(irc.compile(Path("fixed.onnx")), 2) == "miss"
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert check(irc.compile(Path("fixed.onnx")), 2) == "hit"
    with pytest.raises(irc.Error, match=r"pip install 'irc-compiler\[onnx\]'"):
        irc.compile(Path("sum.onnx"))


def test_the_tools_bind_dimensions(tool):
    status, text, _ = tool("irc-opt sum.onnx --dim n=4 --dim b.1=1")
    assert status == 0
    check(irc.compile(text), 4)
    status, text, _ = tool("irc-translate sum.onnx --dim n=4 --dim b.1=3 --to-llvm")
    assert status == 0 and "fadd" in text
    status, _, text = tool("irc-opt sum.onnx --dim n=4")
    assert status == 1 and "bind them with --dim b.1=SIZE" in text


def test_irc_run_takes_dimensions_from_its_inputs(tool, cache):
    np.savez("in.npz", arg0=floats(5, 3), arg1=floats(5, 1))
    for _ in range(2):
        status, text, _ = tool("irc-run sum.onnx --inputs in.npz --outputs out.npz --check")
        assert status == 0, text
    assert "from the cache" in text
    np.testing.assert_allclose(np.load("out.npz")["out0"], (floats(5, 3) + floats(5, 1)) * WEIGHT)
    status, _, text = tool("irc-run sum.onnx --inputs in.npz --dim n=4")
    assert status == 1 and "'n' is 5 here, but 4 as it was given" in text
