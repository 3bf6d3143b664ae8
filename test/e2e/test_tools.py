import json
import os
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import irc
from irc.dialects.building import erase
from irc.passes.lowering import SimplifyPass
from irc.remarks import remark

PROGRAM = """
func.func @main(%x: tensor<3xTYPE>, %s: f32, %m: memref<2xf32>) -> (tensor<3xTYPE>, f32) {
  %y = linalg.add ins(%x, %x : tensor<3xTYPE>, tensor<3xTYPE>) outs(%x : tensor<3xTYPE>)
      -> tensor<3xTYPE>
  %old = affine.load %m[1] : memref<2xf32>
  %new = arith.addf %old, %s : f32
  affine.store %new, %m[1] : memref<2xf32>
  return %y, %old : tensor<3xTYPE>, f32
}
"""
INPUTS = {"arg0": np.float32([1, 2, 3]), "arg1": 0.5, "arg2": np.float32([10, 20])}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.mlir").write_text(PROGRAM.replace("TYPE", "f32"))
    Path("earlier").write_text("earlier")


def script(name):
    return Path(sysconfig.get_path("scripts"), name)


@pytest.mark.parametrize(
    "line",
    [
        "irc-opt in.mlir --pass",
        "irc-opt in.mlir --numerics=exact",
        "irc-translate in.mlir",
        "irc-translate in.mlir --to-llvm --to-asm",
        "irc-run",
        "irc-run in.mlir --threads=0",
        "irc-run in.mlir --seed=-1",
        "irc-run in.mlir --target=abacus",
    ],
)
def test_wrong_flags_exit_2(tool, line):
    status, _, errors = tool(line)
    assert status == 2 and "usage:" in errors


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("irc-opt absent.mlir -o earlier", "absent.mlir"),
        ("irc-opt . -o earlier", "directory"),
        ("irc-opt earlier -o earlier", "earlier:1:1: error: "),
        ("irc-opt in.mlir --pass-pipeline=irc-imprt -o earlier", "did you mean 'irc-import'?"),
        ("irc-opt in.mlir -o absent/out.mlir", "cannot write 'absent/out.mlir'"),
        ("irc-translate absent.mlir --to-llvm -o earlier", "absent.mlir"),
        ("irc-translate in.mlir --to-llvm --entry=mian -o earlier", "did you mean 'main'?"),
        ("irc-translate in.mlir --to-llvm --cpu=avx3 -o earlier", "avx3"),
        ("irc-run in.mlir --inputs absent.npz --outputs earlier", "cannot read 'absent.npz'"),
        ("irc-run in.mlir --inputs in.mlir --outputs earlier", "not an .npz file"),
        ("irc-run in.mlir --outputs earlier --report absent/r.json", "cannot write"),
        ("irc-run in.mlir --outputs earlier --report earlier", "both name"),
    ],
)
def test_a_mistake_exits_1_and_leaves_the_output(tool, line, message):
    status, _, errors = tool(line)
    assert status == 1 and message in errors and "Traceback" not in errors
    assert Path("earlier").read_text() == "earlier"


@pytest.mark.parametrize(("fault", "expected"), [(KeyboardInterrupt, 130), (KeyError, 70)])
def test_an_interrupt_is_quiet_and_a_bug_is_owned(tool, monkeypatch, fault, expected):
    def parse(*_):
        raise fault

    monkeypatch.setattr("irc.syntax.parser.parse", parse)
    status, _, errors = tool("irc-opt in.mlir")
    assert status == expected
    assert "this is a bug in irc" in errors if fault is KeyError else errors == ""


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [script("irc-opt"), "in.mlir"]
        result = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("target", ["cpu", "reference"])
def test_run_saves_results_and_written_arguments(tool, target):
    np.savez("in.npz", **INPUTS, out0="passed over")
    flags = f"--target {target} --inputs in.npz --outputs saved --check --report -"
    status, report, summary = tool(f"irc-run in.mlir {flags}")
    assert status == 0, summary
    with np.load("saved") as saved:
        arrays = {name: array.tolist() for name, array in saved.items()}
    assert arrays == {"out0": [2, 4, 6], "out1": 20, "arg2": [10, 20.5]}
    assert json.loads(report)["check"] == {"out0": 0, "out1": 0, "arg2": 0}
    assert "out0: float32[3] = 2.0, 4.0, 6.0" in summary


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_inputs_without_names_or_in_another_byte_order(tool, save):
    arrays = [np.asarray(INPUTS[f"arg{n}"]) for n in range(3)]
    swapped = [array.astype(array.dtype.newbyteorder()) for array in arrays]
    save("in.npz", *swapped)
    assert "out0: float32[3] = 2.0, 4.0, 6.0" in tool("irc-run in.mlir --inputs in.npz")[1]
    save("in.npz", *arrays, 1)
    assert "has an array 'arr_3'" in tool("irc-run in.mlir --inputs in.npz")[2]


def test_bf16_survives_npz(tool):
    from ml_dtypes import bfloat16

    Path("in.mlir").write_text(PROGRAM.replace("TYPE", "bf16"))
    np.savez("in.npz", **INPUTS | {"arg0": np.array([1, 2.5, -3], bfloat16)})
    assert tool("irc-run in.mlir --inputs in.npz --outputs out.npz --check")[0] == 0
    with np.load("out.npz") as saved:
        assert saved["out0"].view(bfloat16).tolist() == [2, 5, -6]


@pytest.mark.parametrize("type", ["f16", "f64", "i1", "i8", "i64"])
def test_random_inputs_fit_each_type(tool, type):
    Path("in.mlir").write_text(PROGRAM.replace("TYPE", type))
    status, output, errors = tool("irc-run in.mlir --check")
    assert status == 0 and "check: out0 matches" in output, errors


def test_the_seed_decides_the_inputs(tool):
    runs = [tool(f"irc-run in.mlir --target reference --seed {seed}") for seed in (1, 1, 2)]
    first, again, other = (output.splitlines()[1:] for _, output, _ in runs)
    assert first == again != other


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"arg2": None}, "has no array 'arg2'; it has arg0, arg1"),
        ({"arg3": 1}, "has an array 'arg3'"),
        ({"arg0": np.zeros(3)}, "expected float32 with shape (3,), got float64 with shape (3,)"),
        ({"arg0": np.zeros((3, 1), np.float32)}, "got float32 with shape (3, 1)"),
        ({"arg1": "text"}, "arg1 in 'in.npz'"),
        ({"arg0": np.array([1, 2, None])}, "Object arrays cannot be loaded"),
    ],
)
def test_mismatched_inputs_are_explained(tool, change, message):
    np.savez("in.npz", **{k: v for k, v in (INPUTS | change).items() if v is not None})
    status, _, errors = tool("irc-run in.mlir --target reference --inputs in.npz")
    assert status == 1 and message in errors


def test_damaged_inputs_are_explained(tool):
    np.savez("in.npz", **INPUTS)
    whole = Path("in.npz").read_bytes()
    altered = whole.replace(INPUTS["arg0"].tobytes(), bytes(12))
    for data, message in ((whole[:200], "not a zip file"), (altered, "Bad CRC")):
        Path("in.npz").write_bytes(data)
        status, _, errors = tool("irc-run in.mlir --target reference --inputs in.npz")
        assert status == 1 and "cannot read 'in.npz'" in errors and message in errors


def test_a_failed_check_exits_1(tool, monkeypatch):
    wrong = [np.zeros(3, np.float32), np.float32(0)]
    monkeypatch.setattr("irc.api.reference.run_function", lambda *_: wrong)
    status, _, errors = tool("irc-run in.mlir --check --outputs earlier")
    assert status == 1 and "out0 differs from the reference" in errors
    assert Path("earlier").read_text() == "earlier"


MATMUL = """
func.func @main(%a: tensor<9x8xf32>, %b: tensor<8x8xf32>, %c: tensor<9x8xf32>) -> tensor<9x8xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<9x8xf32>, tensor<8x8xf32>) outs(%c : tensor<9x8xf32>)
      -> tensor<9x8xf32>
  return %0 : tensor<9x8xf32>
}
"""
COMPILERS = ["irc-opt --pass-pipeline=irc-cpu", "irc-translate --to-llvm", "irc-run"]


@pytest.mark.parametrize("name", ["irc-opt", "irc-translate", "irc-run"])
def test_every_command_emits_the_kernels_schedule(tool, name):
    Path("in.mlir").write_text(MATMUL)
    Path("in.sched").write_text("version 1\nmatmul:\n  split i 4\n")
    expected = str(irc.compile(MATMUL, schedule=Path("in.sched")).schedule)
    assert "split i 4" in expected and "matmul.init:" in expected
    assert tool(f"{name} in.mlir --schedule in.sched --emit-schedule") == (0, expected, "")
    assert tool(f"{name} in.mlir --schedule in.sched --emit-schedule -o earlier") == (0, "", "")
    assert Path("earlier").read_text() == expected


@pytest.mark.parametrize("command", COMPILERS[:2])
def test_an_emitted_schedule_gives_the_same_code(tool, command):
    Path("in.mlir").write_text(MATMUL)
    assert tool(f"{command} in.mlir --emit-schedule -o in.sched") == (0, "", "")
    assert tool(f"{command} in.mlir --schedule in.sched") == tool(f"{command} in.mlir")


@pytest.mark.parametrize("command", COMPILERS)
def test_a_bad_step_is_an_error_at_its_line(tool, command):
    Path("in.mlir").write_text(MATMUL)
    Path("in.sched").write_text("version 1\nmatmul:\n  split nowhere 4\n")
    status, _, errors = tool(f"{command} in.mlir --schedule in.sched")
    assert status == 1 and errors.startswith("in.sched:3:")


def test_the_reference_target_only_reads_a_schedule(tool):
    Path("in.sched").write_text("version 1\nmatmul:\n  split nowhere 4\n")
    assert tool("irc-run in.mlir --target=reference --schedule in.sched")[0] == 0
    Path("in.sched").write_text("version 1\nmatmul:\n  split = 4\n")
    assert tool("irc-run in.mlir --target=reference --schedule in.sched")[0] == 1


@pytest.mark.parametrize("command", COMPILERS)
def test_every_command_names_a_faulty_pass(tool, command, monkeypatch):
    def drop_stores(self, function):
        remark("dropping the stores", None)
        for store in [op for op in function.walk() if op.name == "irc_affine.store"]:
            erase(store)

    assert tool(f"{command} in.mlir --check-each")[::2] == (0, "")
    monkeypatch.setattr(SimplifyPass, "rewrite", drop_stores)
    status, output, errors = tool(f"{command} in.mlir --check-each --remarks")
    assert (status, output) == (1, "")
    assert "remark: dropping the stores [irc-simplify]\n" in errors
    assert "error: pass 'irc-simplify' changes the result of @main\n" in errors


def test_run_takes_open_sizes_from_the_inputs_or_picks_one(tool):
    Path("in.mlir").write_text(PROGRAM.replace("3xTYPE", "?xf32"))
    status, output, _ = tool("irc-run in.mlir --check --check-each --report r.json")
    assert status == 0 and "out0: float32[11]" in output
    assert json.loads(Path("r.json").read_text())["signature"]["arguments"][0]["shape"] == [None]
    np.savez("in.npz", **INPUTS)
    assert "out0: float32[3] = 2.0, 4.0, 6.0" in tool("irc-run in.mlir --inputs in.npz")[1]
    np.savez("in.npz", **INPUTS | {"arg0": np.float32([[1]])})
    assert "with shape (?,), got float32" in tool("irc-run in.mlir --inputs in.npz")[2]


@pytest.mark.parametrize("command", ["irc-run --report", "irc-translate --to-llvm -o"])
def test_an_output_does_not_replace_the_program(tool, tmp_path, command):
    (path := tmp_path / "k.mlir").write_text(text := "func.func @main() { return }")
    (link := tmp_path / "link").symlink_to(path)
    status, _, error = tool(f"{command} {link} {path}")
    assert (status, path.read_text()) == (1, text) and "which is an input" in error


@pytest.mark.parametrize(
    "command", ["irc-run --report", "irc-translate --to-llvm -o", "irc-opt -o"]
)
def test_an_output_does_not_replace_the_schedule(tool, tmp_path, command):
    (program := tmp_path / "k.mlir").write_text("func.func @main() { return }")
    (path := tmp_path / "k.sched").write_text(text := "version 1\n")
    status, _, error = tool(f"{command} {path} {program} --schedule {path}")
    assert (status, path.read_text()) == (1, text) and "which is an input" in error


def test_the_results_do_not_replace_the_arguments(tool, tmp_path):
    (program := tmp_path / "k.mlir").write_text("func.func @main(%a: f32) { return }")
    np.savez(path := tmp_path / "io.npz", arg0=1.0)
    status, _, error = tool(f"irc-run {program} --inputs {path} --outputs {path}")
    assert status == 1 and "which is an input" in error
    assert np.load(path)["arg0"] == 1


def test_a_device_warns_that_it_has_no_threads(tool, tmp_path):
    (program := tmp_path / "k.mlir").write_text("func.func @main() { return }")
    status, _, error = tool(f"irc-translate {program} --to-cuda --threads 2")
    assert status == 0 and "warning: --threads is for the CPU" in error
    assert tool(f"irc-translate {program} --to-llvm --threads 2")[2] == ""
