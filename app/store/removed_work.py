"""The administrator's operations on the items of removed accounts."""

from typing import NamedTuple

from app.store.accounts import get_active_account
from app.store.blobs import delete_unused_blobs
from app.store.database import Database
from app.store.quota import get_storage_mb
from app.store.schema import detach_copied_drafts
from inference import InputError


class RemovedAccount(NamedTuple):
    id: str
    name: str
    saved_count: int
    draft_count: int
    last_updated: float

    def format_counts(self) -> str:
        analyses = "analysis" if self.saved_count == 1 else "analyses"
        drafts = "draft" if self.draft_count == 1 else "drafts"
        return f"{self.saved_count} saved {analyses} and {self.draft_count} {drafts}"


def list_removed_accounts(database: Database) -> list[RemovedAccount]:
    """Return the removed accounts that still own items."""
    query = """SELECT users.id, users.name, sum(NOT is_draft), sum(is_draft), max(updated)
        FROM users JOIN items ON items.owner = users.id WHERE status != 'active' GROUP BY users.id ORDER BY users.id"""
    with database.begin_read() as connection:
        return [RemovedAccount(*row) for row in connection.execute(query)]


def find_removed_account(database: Database, name_or_id: str) -> RemovedAccount:
    matches = [account for account in list_removed_accounts(database) if name_or_id in (account.name, account.id)]
    if not matches:
        raise InputError(f"No removed user {name_or_id!r} has any work. `steadfit users removed` lists those who do.")
    if len(matches) > 1:
        ids = ", ".join(account.id for account in matches)
        raise InputError(f"Several removed accounts were named {name_or_id!r}. Give one of their ids: {ids}.")
    return matches[0]


def transfer_items(database: Database, source: RemovedAccount, target_name: str, quota_mb: float) -> None:
    """Give all items of `source`, unshared, to the active account `target_name`.

    Drafts become saved analyses, so that they neither evict the target's drafts nor are evicted. The exception is a
    draft of a third user's shared item, because saving it would make a copy that outlasts the sharing.
    """
    with database.begin_write() as connection:
        target_id = get_active_account(connection, target_name).id
        connection.execute(
            """UPDATE items SET is_draft = 0, name = 'Draft of ' || substr(name, 1, 190), base_id = NULL,
                base_version = NULL WHERE owner = ? AND is_draft AND shared_item_id IS NULL""",
            [source.id],
        )
        connection.execute("UPDATE items SET owner = ?, shared = 0 WHERE owner = ?", (target_id, source.id))
        detach_copied_drafts(connection)
        if (storage_mb := get_storage_mb(connection, target_id)) > quota_mb:
            raise InputError(
                f"{target_name} would have {storage_mb:.4g} MB of work, above the limit of {quota_mb:g} MB. "
                "Raise STEADFIT_STORAGE_MB, or choose another user."
            )


def delete_items(database: Database, account: RemovedAccount) -> None:
    with database.begin_write() as connection:
        connection.execute("DELETE FROM items WHERE owner = ?", [account.id])
        delete_unused_blobs(connection)
