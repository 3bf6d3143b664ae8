import os
import stat
from pathlib import Path

import pytest

from irc.errors import Error
from irc.files import read_file, write_file, write_files


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "out"
    path.write_text("before")
    path.chmod(0o640)
    write_file(path, "größe")
    assert path.read_bytes() == "größe".encode()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert list(tmp_path.iterdir()) == [path]


def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_file(tmp_path / ("n" * 255), b"")
    assert (tmp_path / ("n" * 255)).stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_link_is_followed(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("target")
    for text in ("creates the target", "replaces it"):
        write_file(link, text)
        assert link.is_symlink() and (tmp_path / "target").read_text() == text


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_file(pipe, "text")
        assert reader.read() == b"text" and pipe.is_fifo()


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_is_appended_to(name, capfd):
    print("first")
    write_file(Path(name), "second\n")
    assert capfd.readouterr().out == "first\nsecond\n"


@pytest.mark.parametrize("bad", ["missing/out", "folder", "loop", "kept/out", "n" * 300])
def test_one_failure_leaves_every_file_as_it_was(bad, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    (kept := tmp_path / "kept").write_text("before")
    with pytest.raises(Error, match=f"cannot write '.*{bad}': "):
        write_files({kept: "after", tmp_path / bad: "after"})
    assert kept.read_text() == "before"
    assert {path.name for path in tmp_path.iterdir()} == {"folder", "loop", "kept"}


def test_a_failed_read_gives_the_reason(tmp_path):
    with pytest.raises(Error, match=r"cannot read '.*absent': No such file"):
        read_file(tmp_path / "absent")
