"""The tables of the current store format."""

import secrets
import sqlite3

FORMAT_VERSION = 2

_STATEMENTS = (
    "CREATE TABLE IF NOT EXISTS secret (value TEXT NOT NULL)",
    # Separate from `items`, so that a change of settings or name rewrites neither the file nor the result.
    "CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, content BLOB NOT NULL)",
    # `id` is NAME#N for the Nth account with that name. Rows are never deleted, so an id is never reused.
    # `status` is 'active', 'removed' or 'unclaimed' (see `migration`).
    """CREATE TABLE users (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, password_hash TEXT,
        uses_oauth INTEGER NOT NULL DEFAULT 0, status TEXT NOT NULL DEFAULT 'active')""",
    "CREATE UNIQUE INDEX active_users_by_name ON users (name) WHERE status = 'active'",
    "CREATE TABLE sign_ins (token_hash TEXT PRIMARY KEY, user TEXT NOT NULL REFERENCES users, expires REAL NOT NULL)",
    # `shared_item_id` is set in a draft whose file was obtained from another user's shared item.
    # `is_superseded` hides a draft that a session has continued under a new id (see `drafts`).
    # `has_unchecked_exclusions` is set by `migration`, and cleared when the owner opens the item.
    """CREATE TABLE items (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL REFERENCES users, version INTEGER NOT NULL, updated REAL NOT NULL,
        name TEXT NOT NULL, is_draft INTEGER NOT NULL, shared INTEGER NOT NULL DEFAULT 0, headline TEXT NOT NULL,
        base_id TEXT, base_version INTEGER, file_name TEXT NOT NULL, dialect TEXT NOT NULL, analysis TEXT NOT NULL,
        file TEXT NOT NULL REFERENCES blobs, result TEXT REFERENCES blobs,
        is_edited INTEGER NOT NULL DEFAULT 1, shared_item_id TEXT REFERENCES items ON DELETE CASCADE,
        view_settings TEXT NOT NULL DEFAULT '{}', is_superseded INTEGER NOT NULL DEFAULT 0,
        has_unchecked_exclusions INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX items_by_owner ON items (owner, updated)",
    "CREATE INDEX items_by_shared_item ON items (shared_item_id)",
    # Omits the items of inactive accounts, and drafts of an item that is no longer shared.
    """CREATE VIEW accessible_items AS
        SELECT item.*, users.name AS owner_name FROM items AS item JOIN users ON users.id = item.owner
        WHERE users.status = 'active' AND (item.shared_item_id IS NULL OR EXISTS (
            SELECT 1 FROM items AS source JOIN users AS sharer ON sharer.id = source.owner
            WHERE source.id = item.shared_item_id AND source.shared AND sharer.status = 'active'))""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def create_schema(connection: sqlite3.Connection) -> None:
    """Create the tables. `secret` and `blobs` are the same in every format, and are kept if they exist."""
    for statement in _STATEMENTS:
        connection.execute(statement)
    connection.execute(
        "INSERT INTO secret SELECT ? WHERE NOT EXISTS (SELECT 1 FROM secret)", [secrets.token_urlsafe(48)]
    )


def detach_copied_drafts(connection: sqlite3.Connection) -> None:
    """Clear `shared_item_id` in each draft whose owner has a saved analysis of the same file."""
    connection.execute(
        """UPDATE items SET shared_item_id = NULL WHERE shared_item_id IS NOT NULL AND EXISTS (
            SELECT 1 FROM items AS copy
            WHERE copy.owner = items.owner AND copy.file = items.file AND NOT copy.is_draft)"""
    )
