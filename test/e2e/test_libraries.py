"""A library runs from C and from `irc.load`, and refuses what it cannot do."""

import ctypes
import subprocess
import sys
from ctypes import byref, c_float, c_int64, c_uint8, c_void_p

import numpy as np
import pytest
from libraries import DRIVER, IMAGE, check_driver, check_network, compile_c, network, translate
from sized_programs import MATMUL, MIRROR

import irc
from irc.backends.cpu.library import sections
from irc.backends.cpu.library.interface import Status, c_name

SCALE = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %y = arith.mulf %x, %c : tensor<2xf32>
  return %y : tensor<2xf32>
}
"""
UPDATE = """
func.func @main(%m: memref<4xf32>, %x: tensor<16xf32>, %i: index, %s: f32, %on: i1)
    -> (tensor<16xf32>, f32) {
  %old = memref.load %m[%i] : memref<4xf32>
  %new = arith.select %on, %s, %old : f32
  memref.store %new, %m[%i] : memref<4xf32>
  return %x, %old : tensor<16xf32>, f32
}
"""
ONES = np.ones(2, np.float32)


@pytest.fixture(scope="module")
def cc(outside_tool):
    return outside_tool("cc")


@pytest.fixture(scope="module")
def net(tmp_path_factory, cc):
    folder = tmp_path_factory.mktemp("net")
    assert translate(folder, network(), "net.so", "--threads=2") == 0
    return folder


def opened(folder, text):
    assert translate(folder, text, "f.so") == 0
    library = ctypes.CDLL(str(folder / "f.so"))
    library.f_message.restype = ctypes.c_char_p
    return library


def at(array, offset=0):
    return c_void_p(array.ctypes.data + offset)


def aligned(count):
    block = np.zeros(count + 16, np.float32)
    return block[-block.ctypes.data % 64 // 4 :][:count]


@pytest.mark.parametrize("language", [("cc", "-std=c99"), ("c++", "-xc++")])
def test_a_network_runs_from_several_threads_and_after_a_fork(net, language, outside_tool):
    compiler, flag = language
    program = compile_c(net, outside_tool(compiler), flag, DRIVER, "-xnone", net / "net.so")
    check_driver(program, "fork")


def test_load_gives_a_kernel_without_the_compiler(net):
    kernel = irc.load(net / "net.so", threads=3)
    check_network(kernel(IMAGE))
    assert kernel.report["threads"] == 3
    assert [str(step) for step in kernel.schedule] == kernel.report["schedule"] != []
    code = "import irc, sys; irc.load(sys.argv[1]); sys.exit('xdsl' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, net / "net.so"], check=True)


def test_two_objects_link_into_one_program_with_one_pool(tmp_path, cc):
    large = "func.func @main(%x: T) -> T {\n %y = arith.OP %x, %x : T\n return %y : T\n}"
    for name, op in (("sum", "addf"), ("square", "mulf")):
        text = large.replace("OP", op).replace("T", "tensor<1000000xf32>")
        assert translate(tmp_path, text, f"{name}.o", "--threads=2") == 0
    (tmp_path / "main.c").write_text("""
        #include <stdlib.h>
        #include <unistd.h>
        #include "sum.h"
        #include "square.h"
        static _Alignas(64) float a[SUM_ARG0_COUNT], b[SUM_ARG0_COUNT];
        int main(void) {
          a[999999] = 3;
          if (sum_run(a, b, NULL, 2) || square_run(b, a, NULL, 2) || a[999999] != 36) return 1;
          return system("ls /proc/$PPID/task");
        }""")
    program = compile_c(tmp_path, cc, "main.c", "sum.o", "square.o")
    assert len(subprocess.check_output([program]).split()) == 2


def test_each_mistake_in_a_call_has_a_status(tmp_path, cc):
    library = opened(tmp_path, UPDATE)
    m, x, y, old = np.float32([1, 2, 3, 4]), aligned(32), aligned(32), c_float()
    x[:] = 5
    good = {"m": at(m), "x": at(x), "i": c_int64(2), "s": c_float(9), "on": c_uint8(2)}
    good |= {"y": at(y), "old": byref(old), "workspace": None, "threads": 1}
    for change, status in [
        ({"threads": 0}, Status.BAD_THREADS),
        ({"threads": -1}, Status.BAD_THREADS),
        ({"x": None}, Status.NULL_POINTER),
        ({"old": None}, Status.NULL_POINTER),
        ({"x": at(x, 1)}, Status.MISALIGNED),
        ({"y": at(y, 4)}, Status.MISALIGNED),
        ({"y": at(x)}, Status.OVERLAP),
        ({"m": at(x, 60)}, Status.OVERLAP),
    ]:
        assert library.f_run(*(good | change).values()) == status
    assert m.tolist() == [1, 2, 3, 4] and not y.any()
    assert library.f_run(*(good | {"x": at(x, 4)}).values()) == 0
    assert (m.tolist(), old.value, y.tolist()) == ([1, 2, 9, 4], 3, [5] * 16 + [0] * 16)
    failed = library.f_run(*(good | {"i": c_int64(4)}).values())
    assert failed > 0 and b"in.mlir:4:" in library.f_message(failed)
    assert b"overlaps" in library.f_message(Status.OVERLAP)
    assert {library.f_message(n) for n in (-99, 99)} == {b"unknown status"}
    with pytest.raises(irc.Error, match=r"in.mlir:4:.*\n  %old = memref.load"):
        irc.load(tmp_path / "f.so")(m, x[:16], 4, 1.0, True)


def test_a_result_of_run_time_size_is_allocated(tmp_path, cc):
    library = opened(tmp_path, MATMUL)
    a, b = np.float32(np.arange(15).reshape(5, 3)), np.float32(np.arange(21).reshape(3, 7))
    result, shape = ctypes.POINTER(c_float)(), np.zeros(2, np.int64)

    def run(*sizes):
        n, k, other, m = map(c_int64, sizes)
        return library.f_run(at(a), n, k, at(b), other, m, byref(result), at(shape), None, 2)

    assert run(5, -3, 3, 7) == run(1 << 62, 4, 3, 7) == Status.BAD_SIZE
    assert run(5, 3, 2, 7) > 0 and not result
    assert run(5, 3, 3, 7) == 0
    assert (np.ctypeslib.as_array(result, tuple(shape)) == a @ b).all()
    ctypes.CDLL(None).free(result)
    assert (irc.load(tmp_path / "f.so")(a, b) == a @ b).all()


def test_temporaries_of_run_time_size_are_freed(tmp_path, cc):
    total = """
      %first = irc_affine.load %a[0, 0] : memref<?x?xf32>
      %t = tensor.splat %first : tensor<2xf32>
      return %t : tensor<2xf32>"""
    text = MIRROR.replace("xf32>)", "xf32>) -> tensor<2xf32>", 1).replace("return", total)
    assert translate(tmp_path, text, "f.o") == 0
    (tmp_path / "main.c").write_text("""
        #include <stdlib.h>
        #include <string.h>
        #include "f.h"
        static long live;
        void *__real_aligned_alloc(size_t, size_t), __real_free(void *);
        void *__wrap_aligned_alloc(size_t a, size_t n) {
          __sync_fetch_and_add(&live, 1);
          return __real_aligned_alloc(a, n);
        }
        void __wrap_free(void *p) { __sync_fetch_and_sub(&live, p != NULL); __real_free(p); }
        static _Alignas(64) float a[900][3] = {{1, 2, 3}}, out[2], workspace[4096];
        int main(void) {
          memset(workspace, 0xFF, sizeof workspace);
          if (f_workspace_bytes(3) > sizeof workspace || f_workspace_bytes(0)) return 1;
          if (f_run(*a, 900, 3, out, workspace, 3) || out[1] != 3) return 2;
          if (f_run(*a, 900, 3, out, NULL, 3) || out[0] != 1) return 3;
          if (f_run(NULL, 0, 3, out, NULL, 3) <= 0) return 4;
          return live ? 5 : 0;
        }""")
    program = compile_c(tmp_path, cc, "main.c", "f.o", "-Wl,--wrap=free,--wrap=aligned_alloc")
    assert subprocess.run([program]).returncode == 0


def test_hostile_names_stay_text(tmp_path, cc):
    text = UPDATE.replace("@main", r'@"*/ oops /* ??/\0A#error é\\"')
    source = 'a "b" ??! %s é\n\\.mlir'
    assert translate(tmp_path, text, "1 -é.so", source=source) == 0
    (tmp_path / "1 -é.h").rename(tmp_path / "f.h")
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "f.h"
        int main(void) { return puts(irc_1_ue9_message(1)) < 0; }""")
    program = compile_c(tmp_path, cc, "-std=c99", "main.c", tmp_path / "1 -é.so")
    assert source.encode() in subprocess.check_output([program])
    assert [c_name(None, stem) for stem in ("my-net.v2", "__", "int")] == [
        "my_net_v2",
        "irc",
        "int",
    ]


def test_load_reads_the_file_as_it_is_now(tmp_path):
    kernels = []
    for factor in "34":
        assert translate(tmp_path, SCALE.replace("3.0", f"{factor}.0"), "f.o") == 0
        kernels.append(irc.load(str(tmp_path / "f.o")))
    assert [kernel(ONES).tolist() for kernel in kernels] == [[2, 3], [2, 4]]


def test_load_refuses_a_bad_file(tmp_path, monkeypatch):
    path = tmp_path / "f.o"
    assert translate(tmp_path, SCALE, "f.o") == 0
    whole, weights = path.read_bytes(), np.float32([2, 3]).tobytes()
    for content, message in [
        (b"", "not a library"),
        (SCALE.encode(), "not a library"),
        (whole[:10], "cut short"),
        (whole[:200], "cut short"),
        (whole[:-1], "cut short"),
        (whole.replace(weights, bytes(8)), "damaged"),
        (whole.replace(b"signature", b"signatura"), "damaged"),
        (whole.replace(b".irc.kernel", b".foo.kernel"), "does not come from irc-translate"),
    ]:
        path.write_bytes(content)
        with pytest.raises(irc.Error, match=f"cannot load '.*f.o': .*{message}"):
            irc.load(path)
    path.write_bytes(whole)
    monkeypatch.setattr(sections, "FORMAT_VERSION", 2)
    with pytest.raises(irc.Error, match="format version 1, and this irc reads 2"):
        irc.load(path)
    with pytest.raises(irc.Error, match="cannot read"):
        irc.load(tmp_path / "missing.so")


def test_a_failure_leaves_the_earlier_files(tmp_path, monkeypatch, capfd):
    tools = tmp_path / "tools"
    tools.mkdir()
    monkeypatch.setenv("PATH", str(tools))
    assert translate(tmp_path, SCALE, "f.o") == 0
    (tmp_path / "f.so").write_text("earlier")
    (tmp_path / "mine.h").write_text("/* mine */")

    def outputs():
        return {p: p.read_bytes() for p in tmp_path.glob("*.*") if p.suffix != ".mlir"}

    def refused(message, *arguments):
        assert translate(tmp_path, *arguments) == 1
        assert message in capfd.readouterr().err
        assert outputs() == before

    before = outputs()
    refused("needs a linker", UPDATE, "f.so")
    (tools / "cc").write_text("#!/bin/sh\necho broken >&2\nexit 1\n")
    (tools / "cc").chmod(0o755)
    refused("failed: broken", UPDATE, "f.so")
    refused("error", "not IR", "f.o")
    refused("irc did not write", SCALE, "mine.o")
    refused("must be a letter", SCALE, "f.o", "--name=a;b")
    refused("cannot write", SCALE, "missing/f.o")
    refused("needs Linux", SCALE, "f.o", "--target-triple=arm64-apple-macosx")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/g.h").mkdir()
    refused("cannot write", SCALE, "folder/g.o")
    assert not (tmp_path / "folder/g.o").exists()
