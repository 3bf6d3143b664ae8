"""A HAT package is TOML and a C header, and hatlib loads, calls and benchmarks it."""

import ctypes
import pickle
import signal
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import ml_dtypes
import numpy as np
import pytest
from libraries import IMAGE, check_network, compile_c, network, translate
from sized_programs import MATMUL

import irc
from irc.api.job import start_job
from irc.api.libraries import hat_package
from irc.files import write_files

DOUBLE = """
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
"""
UPDATE = """
func.func @main(%m: memref<4xf32>, %i: index, %s: f32, %on: i1) -> f32 {
  %old = memref.load %m[%i] : memref<4xf32>
  %new = arith.select %on, %s, %old : f32
  memref.store %new, %m[%i] : memref<4xf32>
  return %old : f32
}
"""
AWKWARD = 'a"b\'\'\'c""" */ /* ??/ \\\n#endif\n#error \u202e\u00e9\U0001f600\0\x7f\\'
AUXILIARY = {
    "parameters": {"tile": 8, "order": "k,i,j", "sizes": [1, 2.5], "fused": True, "none": {}},
    "seconds": 1.5e-7,
    "limit": float("inf"),
    AWKWARD: {"": AWKWARD},
}


@pytest.fixture(scope="module", autouse=True)
def cc(outside_tool):
    return outside_tool("cc")


@pytest.fixture(scope="module")
def hatlib(outside_tool):
    """Runs code with `package`, `call` and `given`, and gives its `answer`.

    hatlib does not import on the Pythons that irc needs, so `make hatlib` gives it its own.
    """
    python = outside_tool(str(Path(sys.prefix, "hatlib", "bin", "python")))
    start = """
        import hatlib, numpy as np, pickle, sys
        path, given = sys.argv[1], pickle.load(sys.stdin.buffer)
        package, functions = hatlib.load(path)
        [call] = functions.values()
    """
    end = "pickle.dump(answer, sys.stdout.buffer)"

    def run(path, code, *given):
        command = [python, "-I", "-c", "\n".join([dedent(start), dedent(code), end]), path]
        output = subprocess.check_output(command, input=pickle.dumps(given), timeout=120)
        return pickle.loads(output)

    return run


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    folder = tmp_path_factory.mktemp("net")
    assert translate(folder, network(), "net.so", "--hat", "--threads=2") == 0
    return folder


def packaged(folder, text):
    assert translate(folder, text, "f.so", "--hat") == 0
    return folder / "f.hat"


def tuned(folder, text=DOUBLE, name="f", auxiliary=AUXILIARY, schedule=None):
    return hat_package(start_job(text, "cpu", None, "fast"), schedule, 1, folder, name, auxiliary)


def check_from_c(folder, compiler, flag):
    (folder / "main.c").write_text("""
        #include "f.hat"
        #include "f.hat"
        #include "f.h"
        int main(void) {
          float x[F_ARG0_COUNT] = {1, 2, 3, 4};
          f_call(x, x);
          return x[0] != 2 || x[3] != 8;
        }""")
    program = compile_c(folder, compiler, flag, "main.c", "-xnone", folder / "f.so")
    subprocess.run([program], check=True)


def test_hatlib_calls_a_network_with_a_result_of_any_alignment(net, hatlib):
    code = """
        block = np.zeros(2000, np.float32)
        first = -block.ctypes.data % 64 // 4
        answer = [block[first + at :][: 22 * 37].reshape(22, 37) for at in (0, 1025)]
        for result in answer:
            functions.net_call(given[0], result)
    """
    aligned, misaligned = hatlib(net / "net.hat", code, IMAGE)
    check_network(aligned)
    assert (aligned == misaligned).all()
    assert (irc.load(net / "net.so")(IMAGE) == aligned).all()


def test_calls_at_once_do_not_share_a_workspace(net):
    call, kernel = ctypes.CDLL(str(net / "net.so")).net_call, irc.load(net / "net.so")

    def is_right(scale):
        image, result = IMAGE * np.float32(scale), np.zeros((22, 37), np.float32)
        call(*(ctypes.c_void_p(each.ctypes.data) for each in (image, result)))
        return (result == kernel(image)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(is_right, np.linspace(0, 1, 400)))


@pytest.mark.parametrize("text", [DOUBLE, MATMUL], ids=["fixed", "dynamic"])
def test_hatlib_benchmarks(tmp_path, hatlib, text):
    write_files(tuned(tmp_path, text, auxiliary={"parameters": {"tile": 8}}))
    code = """
        [result] = hatlib.run_benchmark(
            path, store_in_hat=True, batch_size=2, min_timing_iterations=2,
            input_sets_minimum_size_MB=0,
        )
        answer = float(result.mean)
    """
    seconds = hatlib(tmp_path / "f.hat", code)
    stored = tomllib.loads((tmp_path / "f.hat").read_text())["functions"]["f_call"]["auxiliary"]
    assert seconds > 0 and stored == {"parameters": {"tile": 8}, "mean_duration_in_sec": seconds}
    assert translate(tmp_path, text, "f.so", "--hat") == 0  # The file is still irc's to replace.


def test_scalars_and_a_memref(tmp_path, hatlib):
    code = """
        answer = memory, old = np.float32([1, 2, 3, 4]), np.zeros((), np.float32)
        call(memory, np.int64(2), np.float32(9.5), np.uint8(1), old)
    """
    memory, old = hatlib(packaged(tmp_path, UPDATE), code)
    assert (memory.tolist(), old) == ([1, 2, 9.5, 4], 3)


def test_every_element_type(tmp_path, hatlib):
    floats = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
    elements = floats | {"i1": np.bool_} | {f"i{n}": f"int{n}" for n in (8, 16, 32, 64)}
    types = ", ".join(f"tensor<2x3x{name}>" for name in elements)
    formals = ", ".join(f"%{name}: tensor<2x3x{name}>" for name in elements)
    squares = "\n".join(
        f"%y{name} = arith.{'mulf' if name in floats else 'muli'} %{name}, %{name} "
        f": tensor<2x3x{name}>"
        for name in elements
    )
    results = ", ".join(f"%y{name}" for name in elements)
    text = f"func.func @main({formals}) -> ({types}) {{\n{squares}\nreturn {results} : {types}\n}}"
    arrays = [np.arange(6).reshape(2, 3).astype(dtype) for dtype in elements.values()]
    given = [x.view(np.uint16) if x.dtype == ml_dtypes.bfloat16 else x for x in arrays]
    code = "answer = [np.zeros_like(x) for x in given]; call(*given, *answer)"
    for x, y in zip(arrays, hatlib(packaged(tmp_path, text), code, *given), strict=True):
        assert (y.view(x.dtype) == x * x).all()


def test_sizes_known_at_run_time(tmp_path, hatlib):
    a, b = np.float32(np.arange(15).reshape(5, 3)), np.float32(np.arange(21).reshape(3, 7))
    assert np.array_equal(hatlib(packaged(tmp_path, MATMUL), "answer = call(*given)", a, b), a @ b)
    mixed = packaged(tmp_path, DOUBLE.replace("<4x", "<5x?x"))
    assert np.array_equal(hatlib(mixed, "answer = call(*given)", a), a + a)


def test_a_failed_check_stops_the_process_with_its_message(tmp_path):
    packaged(tmp_path, UPDATE)
    (tmp_path / "main.c").write_text("""
        #include "f.hat"
        int main(void) { float m[4] = {0}, old; f_call(m, 4, 1, 1, &old); }""")
    program = compile_c(tmp_path, "cc", "main.c", tmp_path / "f.so")
    done = subprocess.run([program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.startswith("f_call: ") and "in.mlir:3:" in done.stderr


@pytest.mark.parametrize("language", [("cc", "-std=c99"), ("c++", "-xc++")])
def test_text_stays_text_in_toml_and_in_c(tmp_path, language, outside_tool):
    escaped = "".join(f"\\{byte:02X}" for byte in AWKWARD.encode())
    write_files(tuned(tmp_path, DOUBLE.replace("@main", f'@"{escaped}"')))
    tables = tomllib.loads((tmp_path / "f.hat").read_text(encoding="ascii"))
    assert tables["functions"]["f_call"]["auxiliary"] == AUXILIARY
    assert repr(AWKWARD) in tables["functions"]["f_call"]["description"]
    check_from_c(tmp_path, outside_tool(language[0]), language[1])


def test_a_tuned_package_has_its_schedule_and_auxiliary_data(tmp_path, hatlib):
    name, more = 'caf\u00e9 "1.2"', {"trial": np.int64(3), "time": np.float32(0.5)}
    schedule = irc.compile(DOUBLE, threads=1).schedule
    files = tuned(tmp_path, name=name, auxiliary=AUXILIARY | more, schedule=schedule)
    assert {path.name for path in files} == {f"{name}.so", f"{name}.h", f"{name}.hat"}
    assert not any(tmp_path.iterdir())
    write_files(files)
    code = """
        [function] = package.functions
        call(given[0], given[0])
        origin = package.hat_file.description.auxiliary
        answer = function.auxiliary.unwrap(), origin.unwrap(), given[0].tolist()
    """
    auxiliary, origin, result = hatlib(tmp_path / f"{name}.hat", code, np.float32([1, 2, 3, 4]))
    assert auxiliary == AUXILIARY | more and result == [2, 4, 6, 8]
    assert origin["threads"] == 1 and origin["schedule"] == [str(step) for step in schedule] != []


@pytest.mark.parametrize("value", [None, 2**63, b"x", "\ud800", {1: 2}, {"\udc80": 2}, [1j]])
def test_data_that_toml_cannot_hold_is_refused(tmp_path, value):
    with pytest.raises(irc.Error, match=r"auxiliary\['a'\]\['b'\].* but a HAT file holds only"):
        tuned(tmp_path, auxiliary={"a": {"b": value}})


@pytest.mark.parametrize("name", ["", "a/b", "\udc80"])
def test_a_bad_name_is_refused(tmp_path, name):
    with pytest.raises(irc.Error, match="'s name"):
        tuned(tmp_path, name=name)


def test_a_hat_file_of_the_users_own_is_kept(tmp_path, capfd):
    (tmp_path / "f.hat").write_text("mine")
    assert translate(tmp_path, DOUBLE, "f.so", "--hat") == 1
    assert "which irc did not write" in capfd.readouterr().err
    assert (tmp_path / "f.hat").read_text() == "mine" and not (tmp_path / "f.so").exists()


@pytest.mark.parametrize("flags", ["--to-library -o f.o", "--to-asm -o f.so"])
def test_hat_needs_a_shared_library(tool, flags):
    status, _, errors = tool(f"irc-translate in.mlir --hat {flags}")
    assert status == 2 and "--hat goes with --to-library -o NAME.so" in errors
