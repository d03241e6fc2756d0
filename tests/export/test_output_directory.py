import errno
from itertools import count
from pathlib import Path

import pytest

from inference import InputError
from inference.export.output_directory import write_files

OLD_FILES = {"a": b"old", "figures/stale": b"old", "user_file": b"user"}
NEW_FILES = {"a": b"new", "figures/b": b"new", "more/c": b"new"}


def read_tree(directory):
    """Return the content of each file, and False for each directory, by relative path."""
    return {
        path.relative_to(directory).as_posix(): path.is_file() and path.read_bytes() for path in directory.rglob("*")
    }


def generate_files_until_disk_is_full():
    yield "a", b"new"
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("name", ["old", "new", "nested/new", "new.zip"])
def test_failed_write_changes_nothing(tmp_path, name):
    write_files(tmp_path / "old", OLD_FILES.items())
    expected = read_tree(tmp_path)
    with pytest.raises(InputError, match="No space left"):
        write_files(tmp_path / name, generate_files_until_disk_is_full(), force=True)
    assert read_tree(tmp_path) == expected


@pytest.mark.parametrize("failing_index", range(5))
def test_failed_move_is_rolled_back(tmp_path, monkeypatch, failing_index):
    write_files(tmp_path, OLD_FILES.items())
    expected, move_indices, original_replace = read_tree(tmp_path), count(), Path.replace

    def replace_or_fail(source, destination):
        if next(move_indices) == failing_index:
            raise PermissionError(errno.EACCES, "The file is open in another program")
        original_replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_or_fail)
    with pytest.raises(InputError, match="open in another program"):
        write_files(tmp_path, NEW_FILES.items(), force=True, stale_names=["figures/stale"])
    assert read_tree(tmp_path) == expected


def test_force_replaces_the_old_bundle_and_nothing_else(tmp_path):
    output_directory, sibling = tmp_path / "out", tmp_path / "sibling"
    sibling.write_bytes(b"user")
    write_files(output_directory, OLD_FILES.items())
    stale_names = ["a", "figures/stale", "../sibling", str(sibling)]
    write_files(output_directory, NEW_FILES.items(), force=True, stale_names=stale_names)
    assert read_tree(output_directory) == NEW_FILES | {"user_file": b"user", "figures": False, "more": False}
    with pytest.raises(InputError, match="a file, not a directory"):
        write_files(sibling, NEW_FILES.items(), force=True)
    assert sibling.read_bytes() == b"user"
