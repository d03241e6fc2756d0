"""Consistent copies of the store, which need only read access to it."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from app.store.database import FILE_NAME, open_connection
from inference import InputError

_CONTENT_SUFFIXES = ("", "-wal", "-journal")


def write_backup(store_path: Path, output_path: Path) -> None:
    """Create `output_path` atomically. It must not exist."""
    if output_path.exists(follow_symlinks=False):
        raise InputError(f"{output_path} exists already. Give the name of a new file.")
    with _create_snapshot(store_path, output_path.parent) as snapshot_path:
        snapshot_path.replace(output_path)


def stream_backup(store_path: Path, output: BinaryIO) -> None:
    with _create_snapshot(store_path, None) as snapshot_path, snapshot_path.open("rb") as snapshot:
        shutil.copyfileobj(snapshot, output)
        output.flush()


@contextmanager
def _create_snapshot(store_path: Path, parent_directory: Path | None) -> Iterator[Path]:
    """Yield a temporary single-file copy of the store, in `parent_directory` or the system's temporary directory."""
    try:
        with TemporaryDirectory(dir=parent_directory) as directory:
            store_path, snapshot_path = store_path.resolve(), Path(directory) / FILE_NAME
            snapshot_path.touch(mode=0o600)
            # An open store has both files. Without them SQLite would have to create them, even for a reader.
            if all(Path(f"{store_path}{suffix}").exists() for suffix in ("-wal", "-shm")):
                _copy_open_store(store_path, snapshot_path)
            else:
                _copy_closed_store(store_path, snapshot_path)
            with closing(open_connection(snapshot_path)) as snapshot:
                snapshot.execute("PRAGMA journal_mode = DELETE")  # merges the WAL into the database file
            yield snapshot_path
    except (sqlite3.DatabaseError, OSError) as error:
        raise InputError(
            f"Cannot back up {store_path} ({error}). "
            "Check that it is readable, and that the destination is writable and has free space."
        ) from error


def _copy_open_store(store_path: Path, snapshot_path: Path) -> None:
    uri = f"{store_path.as_uri()}?mode=ro"
    with (
        closing(sqlite3.connect(uri, uri=True, timeout=60)) as store,
        closing(open_connection(snapshot_path)) as snapshot,
    ):
        store.backup(snapshot)


def _copy_closed_store(store_path: Path, snapshot_path: Path) -> None:
    versions = _get_file_versions(store_path)
    for suffix in versions:
        shutil.copyfile(f"{store_path}{suffix}", f"{snapshot_path}{suffix}")
    if _get_file_versions(store_path) != versions:
        raise InputError(f"Another process opened {store_path} during the backup. Run the backup again.")


def _get_file_versions(store_path: Path) -> dict[str, tuple[int, int]]:
    """Map the suffix of each of the store's files to its size and modification time."""
    stats = {suffix: path.stat() for suffix in _CONTENT_SUFFIXES if (path := Path(f"{store_path}{suffix}")).exists()}
    return {suffix: (stat.st_size, stat.st_mtime_ns) for suffix, stat in stats.items()}
