import errno
import os
import sys

import pytest

from cudalearn.files import write_atomically

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes or modes")


def test_a_file_is_made_and_then_replaced(tmp_path):
    path = tmp_path / "notes"
    for data in (b"first\n", b"second\r\n", b""):
        write_atomically(path, data)
        assert path.read_bytes() == data
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_a_failed_write_changes_nothing(tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    old = tmp_path / "old"
    old.write_bytes(b"work")
    monkeypatch.setattr(os, "fsync", fail)
    for path in (old, tmp_path / "new"):
        with pytest.raises(type(failure)):
            write_atomically(path, b"other")
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_bytes() == b"work"


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    path = tmp_path / "missing" / "notes"
    with pytest.raises(FileNotFoundError) as caught:
        write_atomically(path, b"")
    assert caught.value.filename == str(path)


@posix_only
def test_links_and_permissions_are_as_after_a_plain_write(tmp_path):
    plain, new, link = tmp_path / "plain", tmp_path / "new", tmp_path / "link"
    plain.write_bytes(b"")
    write_atomically(new, b"")
    assert new.stat().st_mode == plain.stat().st_mode
    plain.chmod(0o600)
    link.symlink_to(plain)
    write_atomically(link, b"private")
    assert link.is_symlink()
    assert (plain.read_bytes(), plain.stat().st_mode & 0o777) == (b"private", 0o600)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"marks")
        assert reader.read() == b"marks"
    assert pipe.is_fifo()
