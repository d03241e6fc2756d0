"""Content-addressed storage of files and results, compressed with zlib and keyed by SHA-256."""

import sqlite3
import zlib
from hashlib import sha256


class Blob:
    """Content that is compressed before the write transaction, so that compression does not block other writers."""

    def __init__(self, connection: sqlite3.Connection, content: bytes) -> None:
        self._content, self._digest = content, sha256(content).hexdigest()
        self._compressed = None if self._is_stored(connection) else self._compress_content()

    def insert_if_missing(self, connection: sqlite3.Connection) -> str:
        """Store the content unless it is stored already, and return its digest."""
        if not self._is_stored(connection):
            connection.execute(
                "INSERT INTO blobs VALUES (?, ?)", (self._digest, self._compressed or self._compress_content())
            )
        return self._digest

    def _compress_content(self) -> bytes:
        return zlib.compress(self._content, level=1)

    def _is_stored(self, connection: sqlite3.Connection) -> bool:
        return connection.execute("SELECT 1 FROM blobs WHERE digest = ?", [self._digest]).fetchone() is not None


def read_blob(connection: sqlite3.Connection, digest: str) -> bytes:
    return zlib.decompress(connection.execute("SELECT content FROM blobs WHERE digest = ?", [digest]).fetchone()[0])


def delete_unused_blobs(connection: sqlite3.Connection) -> None:
    unused_digests_query = "SELECT digest FROM blobs EXCEPT SELECT file FROM items EXCEPT SELECT result FROM items"
    connection.execute(f"DELETE FROM blobs WHERE digest IN ({unused_digests_query})")
