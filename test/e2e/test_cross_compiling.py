"""Code for other processors: run under QEMU where it can be, and else read as assembly."""

import platform
import re
from pathlib import Path

import numpy as np
import pytest
from libraries import DRIVER, IMAGE, check_driver, compile_c, drive, network, translate

import irc
from irc import builder as te
from irc.api.cpu import lower, machine_of
from irc.api.job import start_job
from irc.backends.cpu.features import FEATURES, features_of
from irc.backends.cpu.processors import processor
from irc.backends.cpu.runtime import Machine

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the host must be x86-64")

ARM = "--target-triple=aarch64-linux-gnu"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def arm(outside_tool, tmp_path):
    """Builds the driver with a library, and gives the command that runs it on a processor."""
    gcc, qemu = outside_tool("aarch64-linux-gnu-gcc"), outside_tool("qemu-aarch64")

    def command(library, cpu):
        program = compile_c(tmp_path, gcc, DRIVER, tmp_path / library)
        return qemu, "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu, program

    return command


def halves():
    image = te.placeholder(IMAGE.shape)
    return irc.to_text(te.build(image, te.cast(te.cast(image, "float16") * 3, "float32")))


def check_halves(done):
    assert done.returncode == 0, done.stderr
    assert done.stdout == np.float32(np.float16(IMAGE) * np.float16(3)).tobytes()


def test_a_network_runs_on_aarch64(tmp_path, arm, outside_tool, monkeypatch):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/ld.lld").symlink_to(outside_tool("ld.lld"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "tools"))
        assert translate(tmp_path, network(), "net.so", ARM, "--threads=3") == 0
    check_driver(*arm("net.so", "cortex-a53"))
    with pytest.raises(irc.Error, match="it is for aarch64, and this machine is x86_64"):
        irc.load(tmp_path / "net.so")


def test_an_older_aarch64_gets_a_status(tmp_path, arm):
    assert translate(tmp_path, halves(), "net.so", "--mcpu=neoverse-n1") == 0
    check_halves(drive(*arm("net.so", "neoverse-n1")))
    done = drive(*arm("net.so", "cortex-a53"))
    assert done.returncode == 1
    assert re.search(rb"lacks a feature .*fullfp16", done.stderr)


@pytest.mark.parametrize(
    ("cpu", "enough", "older"),
    [("sse", "Nehalem", "core2duo"), ("avx2", "max", "max,-fma"), ("avx2", "max", "max,-xsave")],
)
def test_an_older_x86_gets_a_status(tmp_path, outside_tool, cpu, enough, older):
    qemu = outside_tool("qemu-x86_64")
    assert translate(tmp_path, halves(), "net.o", f"--mcpu={cpu}") == 0
    program = compile_c(tmp_path, outside_tool("cc"), DRIVER, "net.o")
    check_halves(drive(qemu, "-cpu", enough, program))
    done = drive(qemu, "-cpu", older, program)
    assert done.returncode == 1
    assert b"lacks a feature" in done.stderr


def test_load_names_the_features_that_are_lacking(tmp_path):
    if "+xop" in Machine.host().features:
        pytest.skip("this processor has XOP")
    assert translate(tmp_path, halves(), "net.o", "--mcpu=bdver2") == 0
    with pytest.raises(irc.Error, match=r"it needs .*xop.*, which this .* lacks"):
        irc.load(tmp_path / "net.o")


def test_the_features_that_a_name_implies():
    def implied(triple, cpu):
        return set(features_of(Machine(triple, cpu, "")))

    host = Machine.host()
    present = {name for name in FEATURES["x86_64"] if f"+{name}" in host.features.split(",")}
    assert set(features_of(host)) == present
    assert implied(host.triple, "x86-64") == implied("aarch64-linux-gnu", "generic") == set()
    assert implied(host.triple, "x86-64-v2") == {"sse3", "ssse3", "sse4.1", "sse4.2", "popcnt"}
    assert {"lse", "dotprod"} <= implied("aarch64-linux-gnu", "apple-m1")


@pytest.mark.parametrize(
    ("name", "triple", "family"),
    [
        ("znver3", None, "avx2"),
        ("znver4", "x86_64-linux", "avx512"),
        ("nehalem", None, "sse"),
        ("cortex-a76", None, "neon"),
        (None, "arm64-linux", "neon"),
    ],
)
def test_a_processor_gets_its_description(name, triple, family):
    cpu = processor(name, triple)
    assert (cpu.name, cpu.llvm_cpu) == (family, name or "generic")


@pytest.mark.parametrize(
    ("name", "triple", "message"),
    [
        ("skylake-avx513", None, "did you mean 'skylake-avx512'"),
        ("znver3", "aarch64-linux-gnu", "unknown CPU 'znver3' for 'aarch64"),
        ("i686", None, "cannot generate 64-bit code"),
        ("avx2", "aarch64-linux-gnu", "'avx2' is x86_64"),
        (None, "riscv64-linux-gnu", "unsupported target triple"),
        (None, "x86_64-linux-gnux32", "64 bits"),
        (None, "aarch64", "unsupported target triple"),
    ],
)
def test_an_unknown_processor_is_an_error(name, triple, message, capfd):
    with pytest.raises(irc.Error, match=message):
        processor(name, triple)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("example", ["small_conv.mlir", "book/matmul.mlir"])
@pytest.mark.parametrize(("name", "register"), [("skylake-avx512", "zmm"), ("avx2", "ymm")])
def test_the_inner_loop_is_full_width_and_does_not_spill(example, name, register):
    fma, stack = rf"vfmadd.*{register}", r"mm.*\(%rsp\)|\(%rsp\).*mm"
    cpu = processor(name, None)
    program = lower(start_job(EXAMPLES / example, "cpu", None, "fast"), cpu, None, 2)
    assembly = machine_of(cpu).assembly(program.llvm)
    loops = re.findall(r"(?m)^(\.LBB\w+):.*\n((?:\t.*\n)*?)\tj\w+\t\1$", assembly)
    counts = {body: len(re.findall(fma, body)) for _, body in loops}
    assert max(counts.values()) >= 8
    assert not [body for body in counts if counts[body] and re.search(stack, body)]
    assert ("zmm" in assembly) == ("zmm" in fma)
