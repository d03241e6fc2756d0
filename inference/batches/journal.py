"""The output directory of a batch: a journal of finished series, and the two CSV files that are written from it.

The journal is an SQLite database under an exclusive lock. A killed run therefore leaves only complete records, and two
runs cannot share a directory. No existing file in the directory is replaced.
"""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from inference.batches.tasks import BatchRecord
from inference.core.errors import InputError

_JOURNAL_FILE_NAME = "batch.sqlite3"
_CSV_NAMES = ("summary", "points")  # the stems of the files, and their columns in the table `records`

# Increment when the same input can give other records or positions, or when a fingerprint is computed differently.
# Format 1 did not store its number. It split some files into other series: the groups 1.1 and 1.10 were one.
_FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"SFbt")
_COMMIT_INTERVAL_SECONDS = 0.5
_SCHEMA = (
    "CREATE TABLE made_with (what TEXT PRIMARY KEY, value TEXT)",
    "CREATE TABLE records (position INTEGER PRIMARY KEY, failure TEXT, converged INTEGER, summary TEXT, points TEXT)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
)


class RecordCounts(NamedTuple):
    total: int
    failed: int
    converged: int


class Journal:
    """The records of one batch. `position in journal` tells whether a series is finished.

    Args:
        database: a connection to the journal, which can be empty. It stays locked until it is closed.
        directory: the output directory.
        fingerprints: a text for each input of the batch, by the name that an error message uses for it.

    Raises:
        InputError: if the journal or the CSV files belong to another batch, version or program.
    """

    def __init__(self, database: sqlite3.Connection, directory: Path, fingerprints: Mapping[str, str]) -> None:
        self._database, self._directory, self._last_commit_time = database, directory, time.monotonic()
        versions = {"version of Steadfit": version("steadfit"), "format": str(_FORMAT_VERSION)}
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("BEGIN EXCLUSIVE")
        if not self._query_integer("SELECT count(*) FROM sqlite_master"):
            for statement in _SCHEMA:
                database.execute(statement)
            database.executemany("INSERT INTO made_with VALUES (?, ?)", {**fingerprints, **versions}.items())
        if self._query_integer("PRAGMA application_id") != _APPLICATION_ID:
            raise _create_foreign_file_error(directory / _JOURNAL_FILE_NAME)
        if self._find_mismatches(versions):  # checked first, as fingerprints are comparable only within a version
            raise InputError(
                f"{str(directory)!r} holds a batch from another version of Steadfit, which may read or fit the same "
                "data differently. It is unchanged. Finish it with that version, or choose another directory."
            )
        if mismatches := self._find_mismatches(fingerprints):
            raise InputError(
                f"{str(directory)!r} holds a batch that differs from this one in its {' and '.join(mismatches)}. "
                "Choose another directory, or delete that one to start again."
            )
        self._check_no_foreign_csv_files()
        database.commit()

    def __contains__(self, position: int) -> bool:
        return bool(self._query_integer("SELECT count(*) FROM records WHERE position = ?", position))

    def count_records(self) -> RecordCounts:
        query = "SELECT count(*), total(failure != ''), total(converged) FROM records"
        return RecordCounts(*map(int, self._database.execute(query).fetchone()))

    def get_first_failure(self) -> str:
        return str(self._database.execute("SELECT failure FROM records WHERE failure != ''").fetchone()[0])

    def add_records(self, records: list[BatchRecord]) -> None:
        """Insert `records`, and commit if the last commit is older than `_COMMIT_INTERVAL_SECONDS`."""
        self._database.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?)", records)
        if time.monotonic() - self._last_commit_time > _COMMIT_INTERVAL_SECONDS:
            self._database.commit()
            self._last_commit_time = time.monotonic()

    def write_csv_files(self, headers: Sequence[str]) -> None:
        """Mark the batch as finished, and write each CSV file atomically.

        A file that a finished batch already has is not rewritten, as the user may have edited it.
        """
        self._check_no_foreign_csv_files()
        self._database.execute("PRAGMA user_version = 1")
        self._database.commit()
        for name, header in zip(_CSV_NAMES, headers, strict=True):
            if (path := self._directory / f"{name}.csv").exists():
                continue
            temporary_path = path.with_name(f".{name}-{uuid4().hex}")
            try:
                with temporary_path.open("x", encoding="utf-8", newline="") as file:
                    file.write(header)
                    file.writelines(
                        lines for (lines,) in self._database.execute(f"SELECT {name} FROM records ORDER BY position")
                    )
                temporary_path.rename(path)
            finally:
                temporary_path.unlink(missing_ok=True)

    def _find_mismatches(self, expected: Mapping[str, str]) -> list[str]:
        stored = dict(self._database.execute("SELECT what, value FROM made_with"))
        return [name for name, value in expected.items() if stored.get(name) != value]

    def _check_no_foreign_csv_files(self) -> None:
        is_finished = self._query_integer("PRAGMA user_version")
        if not is_finished:
            _check_no_csv_files(self._directory)

    def _query_integer(self, query: str, *parameters: int) -> int:
        return int(self._database.execute(query, parameters).fetchone()[0])


@contextmanager
def open_journal(directory: Path, fingerprints: Mapping[str, str]) -> Iterator[Journal]:
    """Create or resume the `Journal` in `directory`.

    On exit, a journal without a fitted series is deleted, so that a corrected batch can use the same directory.
    """
    path = directory / _JOURNAL_FILE_NAME
    try:
        if not path.exists():
            _check_no_csv_files(directory)
        directory.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=0)) as database:
            journal = Journal(database, directory, fingerprints)
            try:
                yield journal
            finally:
                database.commit()
                counts = journal.count_records()
                if counts.failed == counts.total:
                    database.close()
                    path.unlink()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"Another batch is running in {str(directory)!r}. Wait for it, or choose another directory."
            ) from None
        raise InputError(f"Cannot use {str(path)!r}: {error}. Free some space, or choose another directory.") from None
    except OSError as error:
        raise InputError(f"Cannot write in {str(directory)!r}: {error.strerror}. Choose another directory.") from None


def _check_no_csv_files(directory: Path) -> None:
    for name in _CSV_NAMES:
        if (path := directory / f"{name}.csv").exists():
            raise _create_foreign_file_error(path)


def _create_foreign_file_error(path: Path) -> InputError:
    return InputError(f"{str(path)!r} was not written by this batch. Move it, or choose another directory.")
