"""Durability, checkpoints and format checks of the SQLite store."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from app.store.database import FILE_NAME, WAL_LIMIT_BYTES, Database, open_connection
from app.store.schema import FORMAT_VERSION
from inference import InputError
from support.store import create_repository

SAVE_LOOP_PATH = Path(__file__).with_name("save_loop.py")
KILL_COUNT = 50


def start_save_loop(directory, *arguments):
    command = [sys.executable, SAVE_LOOP_PATH, directory, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, SAVE_LOOP_PATH.parents[1:3]))}
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    )


def verify_item_ids(directory):
    """Assert that the name and result of each item equal the SHA-256 of its content, and return the item ids."""
    with closing(Database(directory)) as database:
        with database.begin_read() as connection:
            assert connection.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        repository = create_repository(database, "ada")
        for record in repository.list_records():
            assert sha256(repository.load_input(record.id)[1].content).hexdigest() == record.name
            assert repository.load_result(record.id).decode() == record.name
        return {record.id for record in repository.list_records()}


def test_newer_format_is_rejected_and_unchanged(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    original_bytes = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(InputError, match="Upgrade Steadfit"):
        Database(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == original_bytes


def test_error_names_a_file_that_is_not_a_database(tmp_path):
    (tmp_path / FILE_NAME).write_text("x,y\n" * 100)
    with pytest.raises(InputError, match=f"{FILE_NAME}.*not a database"):
        Database(tmp_path)


def test_store_is_private_and_its_secret_persists(tmp_path):
    with closing(Database(tmp_path / "new")) as database, closing(Database(tmp_path / "other")) as other_database:
        assert all(path.stat().st_mode & 0o077 == 0 for path in [database.path.parent, *database.path.parent.iterdir()])
    with closing(Database(tmp_path / "new")) as reopened_database:
        assert reopened_database.secret == database.secret
        assert reopened_database.secret != other_database.secret


@pytest.mark.slow
def test_every_confirmed_save_survives_abrupt_termination(tmp_path):
    rng, confirmed_ids = random.Random(0), set()
    with start_save_loop(tmp_path) as process:
        for _ in range(KILL_COUNT):
            print(rng.uniform(1e-6, 0.02), file=process.stdin)
            process.stdout.readline()  # the pid
            confirmed_ids.update(line.strip() for line in iter(process.stdout.readline, "ended\n"))
    assert len(confirmed_ids) >= KILL_COUNT
    assert confirmed_ids <= verify_item_ids(tmp_path)


@pytest.mark.slow
def test_full_disk_is_reported_and_loses_no_item(tmp_path):
    with start_save_loop(tmp_path, 1_000_000) as process:
        _, *confirmed_ids, message, _ = process.communicate("0\n")[0].splitlines()
    assert "Nothing was changed" in message
    assert "disk has room" in message
    assert confirmed_ids
    assert set(confirmed_ids) == verify_item_ids(tmp_path)


def insert_blob(database, byte_count):
    with database.begin_write() as connection:
        connection.execute("INSERT INTO blobs VALUES (hex(randomblob(16)), randomblob(?))", (byte_count,))
    return Path(f"{database.path}-wal").stat().st_size


def trace_checkpoints(monkeypatch, callback):
    """Call `callback(connection)` as each checkpoint statement starts."""

    def connect_with_trace(path):
        connection = open_connection(path)
        connection.set_trace_callback(lambda sql: "wal_checkpoint" in sql and callback(connection))
        return connection

    monkeypatch.setattr("app.store.database.open_connection", connect_with_trace)


@pytest.mark.parametrize(
    ("pragma", "expected"), [("wal_autocheckpoint", 0), ("fullfsync", 1), ("checkpoint_fullfsync", 1)]
)
def test_durability_pragmas(tmp_path, pragma, expected):
    with closing(Database(tmp_path)) as database, database.begin_write() as connection:
        assert connection.execute(f"PRAGMA {pragma}").fetchone()[0] == expected


def test_checkpoint_excludes_other_writers(tmp_path, monkeypatch):
    errors = []

    def begin_write(_):
        with closing(sqlite3.connect(tmp_path / FILE_NAME, timeout=0)) as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                errors.append(error.sqlite_errorname)

    trace_checkpoints(monkeypatch, begin_write)
    with closing(Database(tmp_path)) as database:
        insert_blob(database, WAL_LIMIT_BYTES)
    assert errors == ["SQLITE_BUSY"]


def test_failed_checkpoint_does_not_fail_the_commit(tmp_path, monkeypatch, caplog):
    trace_checkpoints(monkeypatch, sqlite3.Connection.interrupt)
    with closing(Database(tmp_path)) as database:
        insert_blob(database, WAL_LIMIT_BYTES)
        with database.begin_read() as connection:
            assert connection.execute("SELECT count(*) FROM blobs").fetchone()[0] == 1
    assert "checkpoint failed" in caplog.text


def test_wal_size_is_bounded_with_concurrent_writers(tmp_path):
    with closing(Database(tmp_path)) as database, ThreadPoolExecutor(4) as executor:
        wal_sizes = list(executor.map(lambda _: insert_blob(database, 200_000), range(150)))
    assert max(wal_sizes) < 2 * WAL_LIMIT_BYTES


@pytest.mark.slow
def test_backup_during_saves_is_consistent(tmp_path, steadfit):
    (tmp_path / "restored").mkdir()
    backup_path = tmp_path / "restored" / FILE_NAME
    with start_save_loop(tmp_path / "live") as process:
        print(0, file=process.stdin)
        child_pid = int(process.stdout.readline())
        try:
            confirmed_ids = {process.stdout.readline().strip() for _ in range(5)}
            assert steadfit("backup", backup_path, "--data-dir", tmp_path / "live").status == 0
        finally:
            os.kill(child_pid, signal.SIGKILL)
            process.communicate()
    assert list(backup_path.parent.iterdir()) == [backup_path]
    assert backup_path.stat().st_mode & 0o077 == 0
    assert confirmed_ids <= verify_item_ids(backup_path.parent)
    assert "exists already" in steadfit("backup", backup_path, "--data-dir", tmp_path / "live").err
    assert "no store" in steadfit("backup", tmp_path / "new", "--data-dir", tmp_path / "mistyped").err
