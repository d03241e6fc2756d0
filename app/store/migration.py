"""Migration from store format 1, in which a user name identified the owner of an item.

Format 1 has no `users` row for a removed user, an OAuth user or the `admin` of a server without login. Their accounts
get the status 'unclaimed', which is equivalent to 'removed' until `AccountRepository` finds the name on the OAuth list.
"""

import json
import sqlite3

from app.store.schema import create_schema, detach_copied_drafts
from inference.options import migrate_analysis

_REBUILT_TABLES = ("users", "sign_ins", "items")
_ITEM_COLUMNS = (
    "id, version, updated, name, is_draft, shared, headline, base_id, base_version, file_name, dialect, file, result"
)
_COPY_STATEMENTS = (
    "INSERT INTO users (id, name, password_hash) SELECT name || '#1', name, password_hash FROM old_users",
    """INSERT INTO users (id, name, status) SELECT owner || '#1', owner, 'unclaimed'
        FROM (SELECT owner FROM old_items UNION SELECT user FROM old_sign_ins EXCEPT SELECT name FROM old_users)""",
    # A server without login cannot share, so an `admin` with shared items was a removed user or an OAuth user.
    """UPDATE users SET status = 'active'
        WHERE name = 'admin' AND NOT EXISTS (SELECT 1 FROM old_items WHERE owner = 'admin' AND shared)""",
    "INSERT INTO sign_ins SELECT token_hash, user || '#1', expires FROM old_sign_ins",
    f"""INSERT INTO items ({_ITEM_COLUMNS}, owner, analysis)
        SELECT {_ITEM_COLUMNS}, owner || '#1', migrate_analysis(analysis) FROM old_items""",
    """UPDATE items SET shared_item_id = base_id
        WHERE is_draft AND owner != (SELECT owner FROM items AS base WHERE base.id = items.base_id)""",
    # The table reader of format 1 numbered the rows of some files differently, so `exclude` may now name other rows.
    "UPDATE items SET has_unchecked_exclusions = EXISTS (SELECT 1 FROM json_each(analysis, '$.exclude'))",
)


def migrate_format_1(connection: sqlite3.Connection) -> None:
    """Convert the store to the current format, inside the caller's transaction."""
    connection.create_function("migrate_analysis", 1, _migrate_analysis_json)
    connection.execute("DROP INDEX items_by_owner")
    for table in _REBUILT_TABLES:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create_schema(connection)
    for statement in _COPY_STATEMENTS:
        connection.execute(statement)
    detach_copied_drafts(connection)
    for table in _REBUILT_TABLES:
        connection.execute(f"DROP TABLE old_{table}")


def _migrate_analysis_json(text: str) -> str:
    return json.dumps(migrate_analysis(json.loads(text), format_version=1))
