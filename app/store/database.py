"""The SQLite file and its transactions."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from app.store.schema import FORMAT_VERSION, create_schema
from inference import InputError

logger = logging.getLogger(__name__)

FILE_NAME = "steadfit.sqlite3"
WAL_LIMIT_BYTES = 4_000_000


@contextmanager
def _translate_errors(failure_message: str) -> Iterator[None]:
    """Convert I/O and database failures to InputError. Programming errors propagate."""
    try:
        yield
    except sqlite3.IntegrityError, sqlite3.ProgrammingError:
        raise
    except (sqlite3.DatabaseError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"{failure_message} ({reason}). Nothing was changed. "
            "Check that the server's disk has room and can be written."
        ) from error


def open_connection(path: Path) -> sqlite3.Connection:
    """Open a connection whose commits are durable and never trigger a checkpoint."""
    connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS, fsync does not flush the drive's cache. Other systems ignore these two.
    connection.execute("PRAGMA fullfsync = ON")
    connection.execute("PRAGMA checkpoint_fullfsync = ON")
    connection.execute("PRAGMA wal_autocheckpoint = 0")  # see `Database._checkpoint_wal`
    connection.execute(f"PRAGMA journal_size_limit = {WAL_LIMIT_BYTES}")
    connection.execute("PRAGMA foreign_keys = ON")
    return connection


class Database:
    """The store in `directory`, created or migrated on opening. Safe for concurrent threads and processes."""

    def __init__(self, directory: Path) -> None:
        self.path = directory.expanduser() / FILE_NAME
        with _translate_errors(f"Cannot open {self.path}"):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            # Keeps the WAL index (the -shm file) in existence. On a full disk, readers could not create it.
            self._persistent_connection = open_connection(self.path)
            self._create_or_migrate(self._persistent_connection)

    def _create_or_migrate(self, connection: sqlite3.Connection) -> None:
        version = _get_format_version(connection)
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this Steadfit reads formats up to {FORMAT_VERSION}. "
                "Upgrade Steadfit, or restore a backup made before the newer version ran."
            )
        if version == 0:
            connection.execute("PRAGMA auto_vacuum = FULL")
        connection.execute("PRAGMA journal_mode = WAL")
        with self.begin_write() as writer:
            # Another process may have created or migrated the store before this one acquired the write lock.
            version = _get_format_version(writer)
            if version == 0:
                create_schema(writer)
            elif version == 1:
                from app.store.migration import migrate_format_1  # slow: it imports the models

                migrate_format_1(writer)
        self.secret: str = connection.execute("SELECT value FROM secret").fetchone()[0]

    @contextmanager
    def begin_read(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a read transaction, which sees one snapshot and never waits for a writer."""
        with _translate_errors("The store could not be read"), closing(open_connection(self.path)) as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def begin_write(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a write transaction: committed durably when the block ends, rolled back on error."""
        with _translate_errors("The store could not be written"), closing(open_connection(self.path)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")
            self._checkpoint_wal(connection)

    def _checkpoint_wal(self, lock_connection: sqlite3.Connection) -> None:
        """Checkpoint a WAL larger than `WAL_LIMIT_BYTES`, while `lock_connection` holds the write lock.

        Before SQLite 3.51.3, a checkpoint concurrent with another connection's commit can corrupt the database
        (the WAL-reset bug, sqlite.org/wal.html). Automatic checkpoints run without the write lock.
        """
        try:
            if Path(f"{self.path}-wal").stat().st_size > WAL_LIMIT_BYTES:
                lock_connection.execute("PRAGMA busy_timeout = 0")  # a concurrent writer checkpoints after its commit
                lock_connection.execute("BEGIN IMMEDIATE")
                with lock_connection, closing(open_connection(self.path)) as connection:
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        except (sqlite3.DatabaseError, OSError) as error:
            # The committed transaction is durable in the WAL, so the caller must not see a failure.
            if not getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                logger.warning("The WAL checkpoint failed (%s). It is retried after the next commit.", error)

    def close(self) -> None:
        self._persistent_connection.close()


def _get_format_version(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]
