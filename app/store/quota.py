"""Storage accounting, and eviction of drafts."""

import sqlite3
from collections.abc import Collection

from app.settings import MEGABYTE
from inference import InputError

MAX_DRAFT_COUNT = 20


def get_storage_mb(connection: sqlite3.Connection, account_id: str) -> float:
    """Return the size of the account's items. A file or result that several of them use counts once."""
    query = """WITH owned AS (SELECT * FROM accessible_items WHERE owner = ?)
        SELECT (SELECT total(length(analysis) + length(view_settings) + length(name) + length(file_name)) FROM owned)
             + (SELECT total(length(content)) FROM blobs
                WHERE digest IN (SELECT file FROM owned UNION SELECT result FROM owned))"""
    return connection.execute(query, [account_id]).fetchone()[0] / MEGABYTE


def enforce_quota(
    connection: sqlite3.Connection, account_id: str, quota_mb: float, protected_ids: Collection[str]
) -> None:
    """Evict the account's oldest drafts, except `protected_ids`. Raise if `quota_mb` is still exceeded.

    `MAX_DRAFT_COUNT` applies separately to each combination of `is_superseded` and `is_edited`. The quota evicts
    superseded drafts first, then unedited ones.
    """
    query = """SELECT id, row_number() OVER (PARTITION BY is_superseded, is_edited ORDER BY updated DESC)
        FROM accessible_items WHERE owner = ? AND is_draft ORDER BY is_superseded DESC, is_edited, updated"""
    drafts = [row for row in connection.execute(query, [account_id]) if row["id"] not in protected_ids]
    connection.executemany(
        "DELETE FROM items WHERE id = ?", [[draft_id] for draft_id, rank in drafts if rank > MAX_DRAFT_COUNT]
    )
    candidate_ids = [draft_id for draft_id, rank in drafts if rank <= MAX_DRAFT_COUNT]
    while get_storage_mb(connection, account_id) > quota_mb:
        if not candidate_ids:
            raise InputError(f"This does not fit in your {quota_mb:g} MB of storage. Delete some saved work first.")
        connection.execute("DELETE FROM items WHERE id = ?", [candidate_ids.pop(0)])
