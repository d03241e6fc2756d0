"""Saved analyses and drafts, with the access rights of one account."""

import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Collection
from dataclasses import fields

from app.store.blobs import Blob, delete_unused_blobs, read_blob
from app.store.database import Database
from app.store.quota import enforce_quota
from app.store.records import AnalysisInput, AnalysisRecord, Revision
from app.store.schema import detach_copied_drafts
from inference import Analysis, InputError
from inference.tables import Dialect

MAX_NAME_LENGTH = 200
_RECORD_COLUMNS = ", ".join(field.name for field in fields(AnalysisRecord))
_MATCHES_REVISION = "id = ? AND version = ? AND owner = ?"


class NotFoundError(InputError):
    """Raised for both missing and inaccessible items, so that it does not reveal which ids exist."""

    def __init__(self) -> None:
        super().__init__("That analysis does not exist, or is not shared with you. Ask its owner for a link.")


class VersionConflictError(InputError):
    def __init__(self) -> None:
        super().__init__("This analysis was changed or deleted in another tab. Save a copy to keep your version.")


def _validate_name(name: str) -> str:
    if not 0 < len(name := name.strip()) <= MAX_NAME_LENGTH:
        raise InputError(f"Give the analysis a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


def _format_draft_name(analysis_input: AnalysisInput) -> str:
    """Include a selected sheet or block, because one file can have a draft for each."""
    selection = analysis_input.dialect.model_dump(include={"sheet", "block"}, exclude_none=True)
    parts = [analysis_input.file_name, *(f"{field} {value}" for field, value in selection.items())]
    return ", ".join(parts)[:MAX_NAME_LENGTH]


class AnalysisRepository:
    """The items that one account owns or that are shared with it. Only the owner can modify an item.

    Args:
        database: The store.
        account_id: The account whose access rights apply.
        quota_mb: The limit on the compressed size of the account's items.
        get_open_ids: Returns the ids of the items that are open in a session. Those drafts are never evicted.
    """

    def __init__(
        self,
        database: Database,
        account_id: str,
        quota_mb: float,
        get_open_ids: Callable[[], Collection[str]] = tuple,
    ) -> None:
        self.account_id = account_id
        self._database, self._quota_mb, self._get_open_ids = database, quota_mb, get_open_ids

    def list_records(self) -> list[AnalysisRecord]:
        """Return the account's own items, newest first, except superseded drafts."""
        query = f"""SELECT {_RECORD_COLUMNS} FROM accessible_items
            WHERE owner = ? AND NOT is_superseded ORDER BY updated DESC"""
        with self._database.begin_read() as connection:
            return [AnalysisRecord(*row) for row in connection.execute(query, [self.account_id])]

    def find_record(self, item_id: str) -> AnalysisRecord | None:
        with self._database.begin_read() as connection:
            try:
                return self._get_record(connection, item_id)
            except NotFoundError:
                return None

    def load_input(self, item_id: str) -> tuple[AnalysisRecord, AnalysisInput]:
        with self._database.begin_read() as connection:
            row = self._select_row(connection, item_id, "file_name, file, dialect, analysis, view_settings")
            return self._get_record(connection, item_id), AnalysisInput(
                row["file_name"],
                read_blob(connection, row["file"]),
                Dialect(**json.loads(row["dialect"])),
                Analysis(**json.loads(row["analysis"])),
                json.loads(row["view_settings"]),
            )

    def load_result(self, item_id: str) -> bytes | None:
        """Return the JSON of the result as it was saved."""
        with self._database.begin_read() as connection:
            digest = self._select_row(connection, item_id, "result")["result"]
            return read_blob(connection, digest) if digest else None

    def save_analysis(
        self,
        name: str,
        analysis_input: AnalysisInput,
        result: bytes | None = None,
        headline: str = "",
        *,
        replaces: Revision | None = None,
        draft: Revision | None = None,
        shared_item_id: str | None = None,
    ) -> AnalysisRecord:
        """Create an item, or update the item `replaces` if that is its current revision. Delete `draft`.

        `shared_item_id` is the item of another user that the file came from. It must still be accessible.
        """
        columns = {"name": _validate_name(name), "is_draft": False, "headline": headline}
        return self._write_item(analysis_input, result, columns, replaces, shared_item_id, draft)

    def save_draft(
        self,
        analysis_input: AnalysisInput,
        *,
        base: Revision | None = None,
        replaces: Revision | None = None,
        shared_item_id: str | None = None,
        is_edited: bool = True,
    ) -> AnalysisRecord:
        """Update the draft `replaces` if that is its current revision, and otherwise create a draft."""
        base_id, base_version = base or (None, None)
        columns = {
            "name": _format_draft_name(analysis_input),
            "is_draft": True,
            "is_edited": is_edited,
            "headline": "",
            "base_id": base_id,
            "base_version": base_version,
            "shared_item_id": shared_item_id,
        }
        try:
            return self._write_item(analysis_input, None, columns, replaces, shared_item_id)
        except VersionConflictError:
            return self._write_item(analysis_input, None, columns, None, shared_item_id)

    def duplicate_item(self, item_id: str) -> AnalysisRecord:
        record, analysis_input = self.load_input(item_id)
        columns = {
            "name": f"Copy of {record.name}"[:MAX_NAME_LENGTH].strip(),
            "is_draft": False,
            "headline": record.headline,
            "has_unchecked_exclusions": record.has_unchecked_exclusions,
        }
        return self._write_item(analysis_input, self.load_result(item_id), columns, None, shared_item_id=item_id)

    def rename_item(self, item_id: str, name: str) -> None:
        self._update_column(item_id, "name", _validate_name(name), is_draft=False)

    def set_shared(self, item_id: str, shared: bool) -> None:
        self._update_column(item_id, "shared", shared, is_draft=False)

    def set_superseded(self, draft_id: str, is_superseded: bool) -> None:
        self._update_column(draft_id, "is_superseded", is_superseded, is_draft=True)

    def clear_unchecked_exclusions(self, record: AnalysisRecord) -> None:
        self._update_column(record.id, "has_unchecked_exclusions", False, is_draft=record.is_draft)

    def delete_item(self, item_id: str) -> None:
        """Delete an item. If it is the last listed item of its file, also delete the superseded drafts of that file."""
        with self._database.begin_write() as connection:
            file_digest = self._select_row(connection, item_id, "file")["file"]
            if not connection.execute(
                "DELETE FROM items WHERE id = ? AND owner = ?", (item_id, self.account_id)
            ).rowcount:
                raise NotFoundError
            connection.execute(
                """DELETE FROM items WHERE owner = :owner AND file = :file AND NOT EXISTS (
                    SELECT 1 FROM items WHERE owner = :owner AND file = :file AND NOT is_superseded)""",
                {"owner": self.account_id, "file": file_digest},
            )
            delete_unused_blobs(connection)

    def discard_draft(self, draft: Revision) -> None:
        """Delete the draft, unless another session has updated it."""
        with self._database.begin_write() as connection:
            connection.execute(f"DELETE FROM items WHERE {_MATCHES_REVISION}", (*draft, self.account_id))
            delete_unused_blobs(connection)

    def _update_column(self, item_id: str, column: str, value: object, *, is_draft: bool) -> None:
        """Set `column` without changing the revision. The account must own the item, and `is_draft` must match."""
        with self._database.begin_write() as connection:
            self._select_row(connection, item_id, "id")
            statement = f"UPDATE items SET {column} = ? WHERE id = ? AND owner = ? AND is_draft = ?"
            if not connection.execute(statement, (value, item_id, self.account_id, is_draft)).rowcount:
                raise NotFoundError

    def _select_row(self, connection: sqlite3.Connection, item_id: str, columns: str) -> sqlite3.Row:
        query = f"SELECT {columns} FROM accessible_items WHERE id = ? AND (owner = ? OR shared)"
        if (row := connection.execute(query, (item_id, self.account_id)).fetchone()) is None:
            raise NotFoundError
        return row

    def _get_record(self, connection: sqlite3.Connection, item_id: str) -> AnalysisRecord:
        return AnalysisRecord(*self._select_row(connection, item_id, _RECORD_COLUMNS))

    def _write_item(
        self,
        analysis_input: AnalysisInput,
        result: bytes | None,
        columns: dict[str, object],
        replaces: Revision | None,
        shared_item_id: str | None,
        draft: Revision | None = None,
    ) -> AnalysisRecord:
        item_id, version = replaces or Revision(secrets.token_urlsafe(16), 0)
        with self._database.begin_read() as connection:
            file_blob = Blob(connection, analysis_input.content)
            result_blob = None if result is None else Blob(connection, result)
        with self._database.begin_write() as connection:
            if shared_item_id:
                self._select_row(connection, shared_item_id, "id")
            row = {
                **columns,
                "version": version + 1,
                "updated": time.time(),
                "file_name": analysis_input.file_name,
                "dialect": analysis_input.dialect.model_dump_json(exclude_none=True),
                "analysis": json.dumps(analysis_input.analysis.to_stored()),
                "view_settings": json.dumps(analysis_input.view_settings),
                "file": file_blob.insert_if_missing(connection),
                "result": result_blob and result_blob.insert_if_missing(connection),
            }
            names, placeholders = ", ".join(row), ", ".join("?" * len(row))
            if replaces is None:
                statement = f"INSERT INTO items ({names}, id, owner) VALUES ({placeholders}, ?, ?)"
                connection.execute(statement, (*row.values(), item_id, self.account_id))
            else:
                statement = f"UPDATE items SET ({names}) = ({placeholders}) WHERE {_MATCHES_REVISION}"
                if not connection.execute(statement, (*row.values(), *replaces, self.account_id)).rowcount:
                    raise VersionConflictError
            if draft:
                connection.execute(f"DELETE FROM items WHERE {_MATCHES_REVISION}", (*draft, self.account_id))
            detach_copied_drafts(connection)
            enforce_quota(connection, self.account_id, self._quota_mb, {item_id, *self._get_open_ids()})
            delete_unused_blobs(connection)
            return self._get_record(connection, item_id)  # raises, and so rolls back, if the account was removed
