"""The contexts that the server passes to the page: one shared by all sessions, and one for each session."""

from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Protocol

from app.scheduling.fit_scheduler import FitScheduler
from app.settings import MEGABYTE, Settings
from app.store.database import Database
from app.store.drafts import DraftManager, OpenItemRegistry
from app.store.repository import AnalysisRepository
from inference import InputError


class FileOwner(Protocol):
    """A session that holds files in memory."""

    @property
    def bytes_held(self) -> int: ...


class ServerContext:
    """The settings, database, fit scheduler and memory accounting that all sessions share. Thread-safe."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        self.fit_scheduler = FitScheduler(settings.workers, settings.fits_per_user, settings.fit_seconds)
        self.open_items = OpenItemRegistry()
        self._file_owners: dict[FileOwner, str] = {}  # tab -> account id
        self._file_owners_lock = Lock()  # the callbacks of different tabs run on different threads

    def create_repository(self, account_id: str) -> AnalysisRepository:
        return AnalysisRepository(self.database, account_id, self.settings.storage_mb, self.open_items.get_item_ids)

    def admit_file(self, tab: FileOwner, account_id: str, byte_count: int) -> None:
        """Register `tab`, or raise InputError if `byte_count` plus the account's other tabs exceeds `open_mb`."""
        with self._file_owners_lock:
            other_tabs = [
                owner for owner, owner_id in self._file_owners.items() if owner_id == account_id and owner is not tab
            ]
            if sum(owner.bytes_held for owner in other_tabs) + byte_count > self.settings.open_mb * MEGABYTE:
                raise InputError(
                    f"This server lets you have {self.settings.open_mb:g} MB of files open at once. "
                    "Close some of your other tabs, or use a smaller file."
                )
            self._file_owners[tab] = account_id

    def release_files(self, tab: FileOwner) -> None:
        """Stop counting the files of `tab` towards its account's limit."""
        with self._file_owners_lock:
            self._file_owners.pop(tab, None)


@dataclass(frozen=True)
class SessionContext:
    """The account, base URL and requested item of one session."""

    server_context: ServerContext = field(repr=False)
    account_id: str  # account id
    base_url: str  # the absolute URL of the page, for links
    requested_item_id: str  # the id of the saved analysis or draft to open; empty for the default example
    user_name: str = ""

    @cached_property
    def draft_manager(self) -> DraftManager:
        return DraftManager(self.server_context.create_repository(self.account_id), self.server_context.open_items)
