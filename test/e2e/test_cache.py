"""A kernel from the disk cache is the one that a compile would give, or it is compiled again."""

import errno
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import irc
from irc import builder as te
from irc.api import cache, digests
from irc.api.store import Store
from irc.targets.cpu import cpu_target

SCALE = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %y = linalg.mul ins(%x, %c : tensor<2xf32>, tensor<2xf32>) outs(%x : tensor<2xf32>)
      -> tensor<2xf32>
  return %y : tensor<2xf32>
}
"""
PICK = """
func.func @main(%x: memref<?xbf16>, %i: index) -> bf16 {
  %y = memref.load %x[%i] : memref<?xbf16>
  return %y : bf16
}
"""
ONES = np.ones(2, np.float32)
MATMUL = Path(__file__).resolve().parents[2] / "examples/book/matmul.mlir"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IRC_CACHE_MB")
    monkeypatch.setenv("IRC_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def status(source, **options):
    return irc.compile(source, **options).report["cache"]


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_hit_is_the_same_kernel(folder):
    options = {"schedule": MATMUL.with_suffix(".sched"), "threads": 2}
    first, second = irc.compile(MATMUL, **options), irc.compile(MATMUL, **options)
    for entry in folder.iterdir():
        entry.unlink()
    assert (first.report["cache"], second.report["cache"]) == ("miss", "hit")
    varying = {"cache": None, "compile_seconds": None}
    assert first.report | varying == second.report | varying
    assert first.signature == second.signature
    assert first.schedule == second.schedule
    assert [str(step) for step in second.schedule] == first.report["schedule"]
    a, b = np.ones((100, 70), np.float32), np.ones((70, 90), np.float32)
    assert (second(a, b) == 70).all()


def test_errors_name_and_quote_the_file_that_was_given():
    for name in ("a.mlir", "b.mlir"):
        Path(name).write_text(PICK)
        messages = []
        for expected in ("miss", "hit"):
            kernel = irc.compile(Path(name))
            assert kernel.report["cache"] == expected
            x = np.arange(5).astype(kernel.signature.arguments[0].dtype)
            assert kernel(x, 4) == 4
            with pytest.raises(irc.Error, match=rf"{name}:3:.*\n  %y = memref.load") as caught:
                kernel(x, 5)
            messages.append(str(caught.value))
        assert messages[0] == messages[1]


def test_all_that_shapes_the_code_is_in_the_key(monkeypatch):
    two = SCALE + SCALE.replace("@main", "@other").replace("3.0", "4.0")
    schedule = irc.Schedule()
    schedule["mul"].compute_root()
    requests = [{}, {"entry": "other"}, {"threads": 7}, {"numerics": "strict"}]
    for options in [*requests, {"schedule": schedule}]:
        assert [status(two, **options), status(two, **options)] == ["miss", "hit"]
    for change in ({"l2_bytes": 1 << 14}, {"features": "+other"}, {"llvm_cpu": "other"}):
        with monkeypatch.context() as patch:
            patch.setattr(cache, "cpu_target", lambda _, c=change: replace(cpu_target(), **c))
            assert status(two) == "miss"


@pytest.mark.parametrize("name", ["a.py", "deep/a.ll", "a.lark"])
def test_the_compilers_own_code_is_in_the_key(name, tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_PACKAGE", tmp_path)
    Path("deep").mkdir()
    found = set()
    for text in ("old", "new"):
        Path(name).write_text(text)
        found.add(digests.compiler_digest.__wrapped__())
    assert len(found) == 2


def test_a_file_counts_by_content_and_not_by_date():
    source = Path("in.mlir")
    for factor in (3, 4):
        source.write_text(SCALE.replace("3.0", f"{factor}.0"))
        os.utime(source, (0, 0))
        assert irc.compile(source)(ONES).tolist() == [2, factor]


def test_a_file_that_changes_during_the_compile_is_not_kept(monkeypatch):
    source, load = Path("in.mlir"), cache.Entry.load
    source.write_text(SCALE)
    with monkeypatch.context() as patch:
        edited = SCALE.replace("3.0", "4.0")
        patch.setattr(cache.Entry, "load", lambda self: source.write_text(edited) and load(self))
        irc.compile(source)
    source.write_text(SCALE)
    assert irc.compile(source)(ONES).tolist() == [2, 3]


def test_a_module_counts_with_the_data_of_its_blobs():
    x = te.placeholder(100)
    text = irc.to_text(te.build(x, x + te.constant(np.ones(100, np.float32))))
    for word, value, expected in (("803F", 1, "miss"), ("0040", 2, "miss"), ("803F", 1, "hit")):
        kernel = irc.compile(irc.parse(text.replace("0000803F", f"0000{word}")))
        assert kernel.report["cache"] == expected
        assert (kernel(np.zeros(100, np.float32)) == value).all()


def test_damage_anywhere_is_a_miss(folder):
    store, key = Store(folder, 1 << 20), "a" * 64
    store.write(key, {"a": 1}, [memoryview(b"code"), memoryview(b""), memoryview(b"weights")])
    (entry,) = folder.iterdir()
    whole = entry.read_bytes()
    assert [part.tobytes() for part in store.read(key)[1]] == [b"code", b"", b"weights"]
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x40]) + whole[at + 1 :]):
            entry.write_bytes(damaged)
            assert store.read(key) is None


def test_a_foreign_entry_is_rebuilt(folder):
    irc.compile(SCALE.replace("3.0", "4.0"))
    (other,) = folder.iterdir()
    irc.compile(SCALE)
    (own,) = set(folder.iterdir()) - {other}
    other.replace(own)
    for expected in ("miss", "hit"):
        kernel = irc.compile(SCALE)
        assert (kernel.report["cache"], kernel(ONES).tolist()) == (expected, [2, 3])


def test_the_least_recently_used_entries_go_and_nothing_else(folder):
    store, part = Store(folder, 4000), memoryview(bytes(1000))
    for age, name in enumerate("abc"):
        store.write(name * 64, None, [part])
        os.utime(folder / f"{name * 64}.kernel", (age, age))
    abandoned, current = (folder / f".irc-{digit * 16}.tmp" for digit in "01")
    for path in (abandoned, folder / "notes.kernel"):
        path.write_bytes(bytes(9000))
        os.utime(path, (0, 0))
    current.touch()
    assert store.read("a" * 64)
    store.write("d" * 64, None, [part])
    store.write("e" * 64, None, [part] * 4)
    kept = {f"{name * 64}.kernel" for name in "acd"} | {"notes.kernel", current.name}
    assert {path.name for path in folder.iterdir()} == kept


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.write_text("a file")
    assert [status(SCALE), status(SCALE)] == ["miss", "miss"]


def test_a_full_disk_leaves_nothing_behind(folder):
    code = """
import irc, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
sys.dont_write_bytecode = True
print(irc.compile(sys.argv[1]).report["cache"])
"""
    assert python(code, SCALE).communicate()[0] == "miss\n"
    assert not list(folder.iterdir())


def test_settings(folder, tmp_path, monkeypatch):
    assert status(SCALE, target="reference") == "off"
    monkeypatch.setenv("IRC_CACHE_MB", "0")
    assert status(SCALE) == "off"
    assert not folder.exists()
    monkeypatch.setenv("IRC_CACHE_MB", "lots")
    with pytest.raises(irc.Error, match="IRC_CACHE_MB must be a whole number"):
        irc.compile(SCALE)
    monkeypatch.setenv("IRC_CACHE_MB", "1")
    monkeypatch.setenv("IRC_CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert Store.configured() == Store(tmp_path / "irc", 1 << 20)


def test_processes_share_an_entry_and_a_hit_loads_no_compiler(folder):
    code = """
import irc, json, numpy, sys
kernel = irc.compile(sys.argv[1])
result = kernel(numpy.ones(2, "float32")).tolist()
print(json.dumps([kernel.report["cache"], result, list(sys.modules)]))
"""
    for racer in [python(code, SCALE) for _ in range(2)]:
        assert json.loads(racer.communicate()[0])[1] == [2, 3]
    assert len(list(folder.iterdir())) == 1
    found, result, modules = json.loads(python(code, SCALE).communicate()[0])
    assert (found, result) == ("hit", [2, 3])
    heavy = ("xdsl", "islpy", "lark", "irc.passes", "irc.schedule", "irc.syntax")
    assert not [name for name in modules if name.startswith(heavy)]


def test_irc_run_uses_the_cache_unless_it_watches_the_passes(monkeypatch, capfd):
    from irc.tools.run import main

    Path("in.mlir").write_text(SCALE)
    runs = [("--check", "miss"), ("--check", "hit"), ("--remarks", "off"), ("--check-each", "off")]
    for flag, expected in runs:
        monkeypatch.setattr(sys, "argv", ["irc-run", "in.mlir", "--report", "r.json", flag])
        assert main() == 0
        assert json.loads(Path("r.json").read_text())["cache"] == expected
        assert ("from the cache" in capfd.readouterr().out) == (expected == "hit")


def test_a_read_only_cache_gives_what_it_has(folder, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    def open_to_read(path, mode="r", *rest, **options):
        return (opener if mode.startswith("r") else refuse)(path, mode, *rest, **options)

    assert status(SCALE) == "miss"
    entries, opener = list(folder.iterdir()), Path.open
    # Permissions would not stop root, as whom CI may run.
    for name in ("utime", "unlink", "replace", "mkdir"):
        monkeypatch.setattr(os, name, refuse)
    monkeypatch.setattr(Path, "open", open_to_read)
    for factor, expected in ((3, "hit"), (4, "miss"), (4, "miss")):
        kernel = irc.compile(SCALE.replace("3.0", f"{factor}.0"))
        assert (kernel.report["cache"], kernel(ONES).tolist()) == (expected, [2, factor])
    assert list(folder.iterdir()) == entries
