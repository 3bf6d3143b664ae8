"""The target vta-sim and the C of --to-vta, on the same programs."""

import ctypes
import json
import os
import subprocess
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from vta_layers import write_config
from vta_programs import BY_HAND, TWO_LAUNCHES, by_hand, launch_of, random_launch

import irc
from irc.api.arguments import outputs_of, random_arguments
from irc.api.job import start_job
from irc.api.vta import to_c
from irc.backends.vta.calls import calls_of
from irc.backends.vta.kernels import Kernel, all_three
from irc.backends.vta.simulator import simulate
from irc.dialects.building import ops_of
from irc.dialects.vta import KernelOp, LaunchOp, TokenOp
from irc.targets.vta import Vta, vta_target

MATMUL = """
func.func @main(%a: tensor<20x40xi8>) -> tensor<20x24xi8> {
  %w = arith.constant dense<WEIGHTS> : tensor<40x24xi8>
  %zero = arith.constant 0 : i32
  %c = irc_tensor.compute "dense" [%i: 20, %j: 24] -> tensor<20x24xi8> {
    %sum = irc_tensor.reduce [%k: 40] addi(%zero) -> i32 {
      %x = irc_tensor.read %a[%i, %k] : tensor<20x40xi8>
      %y = irc_tensor.read %w[%k, %j] : tensor<40x24xi8>
      %0 = arith.extsi %x : i8 to i32
      %1 = arith.extsi %y : i8 to i32
      %2 = arith.muli %0, %1 : i32
      irc_tensor.yield %2 : i32
    }
    %byte = arith.trunci %sum : i32 to i8
    irc_tensor.yield %byte : i8
  }
  return %c : tensor<20x24xi8>
}
""".replace("WEIGHTS", str(np.random.default_rng(0).integers(-128, 128, (40, 24)).tolist()))


def test_a_launch_changes_a_buffer_in_place_and_fills_the_report():
    kernel = irc.compile(BY_HAND, "vta-sim")
    a, w, bias, c = random_arguments(kernel.signature.arguments, 0)
    kernel(a, w, bias * 1000, c)
    assert np.array_equal(c, by_hand(a, w, bias * 1000))
    report = json.loads(json.dumps(kernel.report))
    expected = {"inp_load_nbytes": 2048, "wgt_load_nbytes": 256, "acc_load_nbytes": 64}
    expected |= {"uop_load_nbytes": 48, "out_store_nbytes": 2048}
    expected |= {"gemm_counter": 128, "alu_counter": 512, "on_vta": ["dense"], "on_host": []}
    assert report.items() >= expected.items()
    busy = report["utilisation"]
    assert busy["load"] + busy["compute"] + busy["store"] > 1
    assert busy["gemm"] == 128 / report["cycles"]


def test_the_host_runs_between_launches():
    kernel = irc.compile(TWO_LAUNCHES, "vta-sim")
    given, _ = random_arguments(kernel.signature.arguments, 0)
    sums, first = kernel(x := given.copy(), 5)
    doubled = given * np.int8(2)
    doubled[1, :1] = given[0, :1] + np.int8(5)
    assert first == given[0, 0] and np.array_equal(x, doubled)
    assert np.array_equal(sums, doubled.sum(1, np.int8, keepdims=True).repeat(16, 1))
    report = kernel.report
    assert [launch["stages"] for launch in report["launches"]] == [["double"], ["sum"]]
    assert report["on_host"] == [{"stage": "widen", "reason": "VTA loads no bytes into acc"}]
    assert report["cycles"] == sum(launch["cycles"] for launch in report["launches"])
    assert report["out_store_nbytes"] == 2 * x.size


def test_a_function_without_a_launch_runs_on_the_host():
    kernel = irc.compile(Path(__file__).parents[2] / "examples/small_conv.mlir", "vta-sim")
    outputs = outputs_of(kernel, kernel.signature, random_arguments(kernel.signature.arguments, 0))
    assert outputs["out0"].any() and kernel.report["cycles"] == kernel.report["gemm_counter"] == 0


def test_scalars_cross_a_launch():
    kernel = irc.compile(
        """func.func @main(%n: index, %x: memref<4xi8>) -> (index, i8, i32, index) {
          %next = irc_affine.index %n + 1
          %seven = arith.constant 7 : i32
          irc_vta.launch {}
          %0 = irc_affine.load %x[%next] : memref<4xi8>
          return %next, %0, %seven, %n : index, i8, i32, index
        }""",
        "vta-sim",
    )
    assert kernel(2, np.int8([5, 6, 7, 8])) == (3, 8, 7, 2)
    with pytest.raises(irc.Error, match=r":5:.*outside"):
        kernel(3, np.int8([5, 6, 7, 8]))


@pytest.fixture
def in_c(outside_tool, tmp_path):
    """Builds a program's C with the mock. Gives its job, the library, and a way to call it."""
    gcc, mock, numbers = outside_tool("gcc"), Path(__file__).parents[1] / "vta_mock.c", count()

    def build(source):
        job, library = start_job(source, "vta-sim", None, "fast"), f"f{next(numbers)}.so"
        (tmp_path / "f.c").write_text(to_c(job, None, "f"))
        flags = ["-std=c99", "-Wall", "-Werror", "-fwrapv", "-shared", "-fPIC"]
        subprocess.run([gcc, *flags, "f.c", mock, "-o", library], cwd=tmp_path, check=True)
        loaded = ctypes.CDLL(str(tmp_path / library))

        def call(*values):
            results = [np.zeros(result.shape, result.dtype) for result in job.signature.results]
            given = (
                ctypes.c_void_p(v.ctypes.data) if isinstance(v, np.ndarray) else int(v)
                for v in (*values, *results)
            )
            if status := loaded.f_run(*given):
                raise irc.Error(f"status {status}")
            return results[0] if len(results) == 1 else results

        return job, loaded, call

    return build


def expected_calls(function):
    for launch in ops_of(function, LaunchOp):
        for op, numbers in calls_of(launch):
            if isinstance(op, KernelOp):
                numbers = all_three(Kernel.of(op).fields, numbers)
            words = (op.source.data, op.target.data) if isinstance(op, TokenOp) else numbers
            yield " ".join(map(str, (op.name.removeprefix("irc_vta."), *words)))
        yield "synchronize"


PROGRAMS = {"by hand": BY_HAND, "two launches": TWO_LAUNCHES, "matmul": MATMUL}
PROGRAMS |= {f"random {seed}": random_launch(seed) for seed in range(6)}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_c_makes_the_same_calls_and_gives_the_same_results(name, in_c, capfd):
    kernel, (job, library, call) = irc.compile(PROGRAMS[name], "vta-sim"), in_c(PROGRAMS[name])
    recordings = []
    for seed in range(2):
        arguments = random_arguments(job.signature.arguments, seed)
        expected = outputs_of(kernel, job.signature, arguments)
        np.testing.assert_equal(outputs_of(call, job.signature, arguments), expected)
        assert capfd.readouterr().out.splitlines() == list(expected_calls(job.function))
        recordings.append(ctypes.c_int.in_dll(library, "recordings").value)
    assert recordings[0] == recordings[1] > 0
    assert ctypes.c_int.in_dll(library, "live_buffers").value == 0


def test_names_stay_text_and_a_failed_check_frees_the_buffers(in_c):
    _, library, call = in_c(r"""
    func.func @main(%cmd: memref<1xindex>, %device: memref<16xi8>) {
      %reset = irc_affine.alloc : memref<16xi8>
      irc_vta.launch {
        irc_affine.stage "*/ \n #error \\" {
          irc_affine.for %alu_add = 0 to 2 {
            irc_vta.gemm reset uops [at: 3, int: 3] dst[%alu_add * 9 + at * 3 + int]
          }
          irc_vta.alu add imm 7 uops [place: 3] dst[place]
        }
        irc_vta.push compute to store
        irc_vta.pop compute to store
        irc_vta.store acc[0] to %reset[0] size(1, 1) stride(1) : memref<16xi8>
      }
      %workspace = irc_affine.load %cmd[0] : memref<1xindex>
      %0 = irc_affine.load %reset[%workspace] : memref<16xi8>
      irc_affine.store %0, %device[0] : memref<16xi8>
      return
    }""")
    call(np.array([15]), out := np.zeros(16, np.int8))
    assert out[0] == 7
    with pytest.raises(irc.Error, match="status 1"):
        call(np.array([16]), out)
    assert ctypes.c_int.in_dll(library, "live_buffers").value == 0


def test_the_c_is_c_plus_plus_too(host_compiler, tool, tmp_path):
    (tmp_path / "f.mlir").write_text(TWO_LAUNCHES)
    assert tool(f"irc-translate {tmp_path}/f.mlir --to-vta -o {tmp_path}/f.cc")[0] == 0
    command = [host_compiler, "-Wall", "-Werror", "-fsyntax-only", tmp_path / "f.cc"]
    assert subprocess.run(command, check=False).returncode == 0


def test_a_dump_replays_and_a_trace_has_every_instruction(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f.mlir").write_text(TWO_LAUNCHES)
    status, output, _ = tool("irc-run f.mlir --target vta-sim --dump a/b --trace t.json")
    assert status == 0 and "on the CPU: widen: VTA loads no bytes into acc" in output
    total = 0
    for folder in (Path("a/b/0"), Path("a/b/1")):
        code = (folder / "instructions.bin").read_bytes()
        outcome = simulate(Vta(), code, np.fromfile(folder / "dram_in.bin", np.uint8))
        assert outcome.dram.tobytes() == (folder / "dram_out.bin").read_bytes()
        assert (folder / "instructions.txt").read_text().endswith("compute  finish\n")
        total += len(code) // 16
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == total and Path("t.svg").is_file()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("irc-run race.mlir --target vta-sim --trace t.json", 1, "race.mlir:3:1: error: race"),
        ("irc-translate race.mlir --to-vta -o t.json", 1, "race.mlir:3:1: error: race"),
        ("irc-run f.mlir --target vta-sim --trace t.svg", 1, "expected a name such as trace.json"),
        ("irc-run f.mlir --target vta-sim --trace t.json --report t.svg", 1, "names too"),
        ("irc-run f.mlir --target vta-sim --dump f.mlir", 1, "cannot create 'f.mlir'"),
        ("irc-run f.mlir --target vta-sim --vta-config no.json", 1, "cannot read 'no.json'"),
        ("irc-run f.mlir --dump d", 2, "--dump goes with --target vta-sim"),
        ("irc-translate f.mlir --to-llvm --vta-config c", 2, "--vta-config goes with --to-vta"),
    ],
)
def test_a_mistake_writes_nothing(line, status, message, tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f.mlir").write_text(launch_of(""))
    race = "gemm reset dst[0]; store acc[0] to %c[0] size(1, 1) stride(1)"
    Path("race.mlir").write_text(launch_of(race))
    got, _, errors = tool(line)
    assert got == status and message in errors
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.mlir", "race.mlir"]


def test_another_build_is_compiled_for_and_checked_after_each_pass(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = {"UOP": 15, "INP": 16, "WGT": 20, "ACC": 18}
    config = {"TARGET": "ultra96", "LOG_BATCH": 0, "LOG_BLOCK": 5, "LOG_ACC_WIDTH": 5}
    config |= {"LOG_INP_WIDTH": 3, "LOG_WGT_WIDTH": 3}
    config |= {f"LOG_{name}_BUFF_SIZE": size for name, size in sizes.items()}
    Path("c.json").write_text(json.dumps(config))
    Path("f.mlir").write_text(MATMUL)
    kernel = irc.compile(MATMUL, "vta-sim", vta_config="c.json")
    (a,) = random_arguments(kernel.signature.arguments, 0)
    assert np.array_equal(kernel(a), irc.compile(MATMUL, "reference")(a))
    assert kernel.report["gemm_counter"] == 20 * 2
    status, text, errors = tool(
        "irc-opt f.mlir --pass-pipeline=irc-vta{config=c.json} --check-each"
    )
    assert (status, errors) == (0, "") and "irc_vta.launch config [5, 15, 16, 20, 18] {" in text
    with pytest.raises(irc.Error, match="vta_config goes with the target 'vta-sim'"):
        irc.compile(MATMUL, vta_config="c.json")


def test_a_configuration_is_read_once(tool, tmp_path):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(write_config(tmp_path, "32x32").read_bytes())
    (program := tmp_path / "k.mlir").write_text(MATMUL)
    with os.fdopen(reading, "rb"):
        config = f"--vta-config /dev/fd/{reading}"
        status, output, _ = tool(f"irc-run {program} --target vta-sim --check {config}")
    assert status == 0 and "matches the reference" in output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_is_read_as_windows_saves_it(tmp_path, encoding):
    path = write_config(tmp_path, "32x32")
    path.write_text(path.read_text(), encoding)
    assert vta_target(path).log_block == 5
