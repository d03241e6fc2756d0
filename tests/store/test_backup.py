"""`steadfit backup` on open, closed and read-only stores."""

import os
import shutil
import sqlite3
import subprocess
import sys
import urllib.request  # noqa: F401  `Path.as_uri` imports it lazily, which can fail without root privileges
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from app.store.backup import write_backup
from app.store.database import FILE_NAME, Database
from app.store.schema import FORMAT_VERSION
from inference import InputError

NOBODY_UID = 65534


@contextmanager
def drop_root_privileges():
    """Root ignores permission bits."""
    original_uid = os.geteuid()
    os.seteuid(original_uid or NOBODY_UID)
    try:
        yield
    finally:
        os.seteuid(original_uid)


def add_user(database, name):
    with database.begin_write() as connection:
        connection.execute("INSERT INTO users (id, name) VALUES (?, ?)", (name, name))


def read_user_names(path):
    with closing(sqlite3.connect(path)) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM users ORDER BY name")]


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize(
    ("suffixes", "expected"), [([""], ["ada"]), (["", "-wal"], ["ada", "ben"]), (["", "-wal", "-shm"], ["ada", "ben"])]
)
def test_backup_of_read_only_store_includes_the_wal(suffixes, expected):
    # The parents of `tmp_path` are accessible only to the original user.
    with drop_root_privileges(), TemporaryDirectory() as name:
        directory = Path(name)
        with closing(Database(directory / "source")) as database:
            add_user(database, "ada")
        (read_only_directory := directory / "read only #1?").mkdir()
        with closing(Database(directory / "source")) as database:
            add_user(database, "ben")  # only in the WAL
            for suffix in suffixes:
                Path(shutil.copy(f"{database.path}{suffix}", read_only_directory)).chmod(0o400)
        read_only_directory.chmod(0o500)
        with pytest.raises(PermissionError):
            (read_only_directory / "probe").touch()

        write_backup(read_only_directory / FILE_NAME, directory / "backup")
        assert read_user_names(directory / "backup") == expected


def test_backup_does_not_modify_or_migrate_the_store(tmp_path, steadfit):
    with closing(Database(tmp_path / "store")) as database, database.begin_write() as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    expected = read_files(tmp_path / "store")
    assert steadfit("backup", tmp_path / "backup", "--data-dir", tmp_path / "store").status == 0
    assert read_files(tmp_path / "store") == expected


def test_backup_fails_if_a_closed_store_changes_during_the_copy(tmp_path, monkeypatch):
    def write_to_store(*_):
        with closing(Database(tmp_path)) as database, database.begin_write() as connection:
            connection.execute("INSERT INTO blobs VALUES ('digest', zeroblob(100000))")

    Database(tmp_path).close()
    monkeypatch.setattr("shutil.copyfile", write_to_store)
    with pytest.raises(InputError, match="Run the backup again"):
        write_backup(tmp_path / FILE_NAME, tmp_path / "backup")
    assert not (tmp_path / "backup").exists()


@pytest.mark.slow
def test_each_backup_to_standard_output_is_current(tmp_path):
    command = [sys.executable, "-m", "app", "backup", "-", "--data-dir", tmp_path / "store"]
    with closing(Database(tmp_path / "store")) as database:
        for name in ("ada", "ben"):
            add_user(database, name)
            (tmp_path / name).write_bytes(subprocess.check_output(command))
    assert read_user_names(tmp_path / "ada") == ["ada"]
    assert read_user_names(tmp_path / "ben") == ["ada", "ben"]


def test_backup_to_a_terminal_is_rejected(tmp_path, steadfit, monkeypatch):
    Database(tmp_path).close()
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "is a terminal" in steadfit("backup", "-", "--data-dir", tmp_path).err
