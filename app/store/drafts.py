"""The drafts of one session: one for each data set that it has opened.

Drafts are copy-on-write. A session updates or deletes a draft only if it created that draft and no other session has
opened it, because the URL of another tab may refer to it, even while that tab is disconnected. Otherwise the session
writes a new draft, and marks the previous one as superseded, which hides it until a tab opens it again.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from threading import Lock
from typing import NamedTuple

from app.store.records import AnalysisInput, AnalysisRecord, Revision
from app.store.repository import AnalysisRepository
from inference import InputError


class OpenItemRegistry:
    """The id of the item that each session's URL refers to, and the drafts that only one session knows. Thread-safe."""

    def __init__(self) -> None:
        self._item_ids: dict[object, str] = {}
        self._exclusive_drafts: dict[str, object] = {}  # draft id -> key of the session that created it
        self._lock = Lock()

    def add_exclusive_draft(self, session_key: object, draft_id: str) -> None:
        with self._lock:
            self._exclusive_drafts[draft_id] = session_key

    def remove_exclusive_draft(self, draft_id: str) -> None:
        with self._lock:
            self._exclusive_drafts.pop(draft_id, None)

    def is_exclusive_draft(self, session_key: object, draft_id: str) -> bool:
        with self._lock:
            return self._exclusive_drafts.get(draft_id) is session_key

    def set_item_id(self, session_key: object, item_id: str) -> None:
        with self._lock:
            self._item_ids[session_key] = item_id

    def remove_session(self, session_key: object) -> None:
        with self._lock:
            self._item_ids.pop(session_key, None)
            self._exclusive_drafts = {
                draft_id: key for draft_id, key in self._exclusive_drafts.items() if key is not session_key
            }

    def get_item_ids(self, excluded_session_key: object = None) -> set[str]:
        with self._lock:
            return {item_id for key, item_id in self._item_ids.items() if key is not excluded_session_key}


class Snapshot(NamedTuple):
    """The state of a session. `sheet` and `block` are those that were read, even if the dialect leaves them unset."""

    input: AnalysisInput
    sheet: str | None = None
    block: int | None = None
    is_unedited_example: bool = False

    @property
    def settings(self) -> AnalysisInput:
        """`input` without the file content, so that keeping it does not keep the file in memory."""
        return replace(self.input, content=b"")

    def has_same_dataset(self, other: Snapshot) -> bool:
        return self.input.content is other.input.content and (self.sheet, self.block) == (other.sheet, other.block)


@dataclass
class _DatasetState:
    """The stored items and the settings of one data set in one session."""

    saved: AnalysisRecord | None = None
    base: Revision | None = None  # the revision of `saved` that the edits started from
    draft: Revision | None = None
    is_edited: bool = False
    has_unchecked_exclusions: bool = False
    settings: AnalysisInput | None = None  # of the latest snapshot
    clean_settings: AnalysisInput | None = None  # those of `base` or of an example, which need no draft
    last_save_request: tuple[object, ...] = ()


class DraftManager:
    """Track the saved analysis and the draft of each data set (file content, sheet and block). Not thread-safe."""

    def __init__(self, repository: AnalysisRepository, registry: OpenItemRegistry) -> None:
        self.repository, self._registry = repository, registry
        # Another user's item that the session has opened and not copied. The session must end if it is unshared.
        self.shared_item_id: str | None = None
        self._states: dict[tuple[object, ...], _DatasetState] = {}
        self._state = _DatasetState()
        self._snapshot: Snapshot | None = None
        # The content that `open_item` returned. It is compared by identity: an equal upload is the user's own file.
        self._opened_content: bytes | None = None
        self._is_opened_content_shared = False
        self._opened_state: _DatasetState | None = None  # until its sheet and block are known

    @property
    def saved(self) -> AnalysisRecord | None:
        return self._state.saved

    @property
    def item_id(self) -> str:
        """The id that reopens the current state; empty if none is stored."""
        item = self._state.draft or self._state.saved
        return item.id if item else ""

    @property
    def file_name(self) -> str:
        return self._state.settings.file_name if self._state.settings else ""

    @property
    def has_unsaved_changes(self) -> bool:
        return self._state.settings != self._state.clean_settings

    @property
    def is_read_only(self) -> bool:
        return self.saved is not None and self.saved.owner != self.repository.account_id

    @property
    def has_unchecked_exclusions(self) -> bool:
        """Whether the page must ask the user to check the excluded rows, whose numbers are from an earlier reader."""
        return self._state.has_unchecked_exclusions

    def open_item(self, item_id: str) -> AnalysisInput:
        """Load an item. The first snapshot of its content is taken to be its stored state."""
        self._registry.remove_exclusive_draft(item_id)
        record, analysis_input = self.repository.load_input(item_id)
        with suppress(InputError):  # the disk is full, or the item is another user's; neither prevents opening
            if record.is_superseded:
                self.repository.set_superseded(item_id, False)
            if record.has_unchecked_exclusions:
                self.repository.clear_unchecked_exclusions(record)
        if record.is_draft:
            state = _DatasetState(draft=record.revision, is_edited=record.is_edited)
            if record.base_id and record.base_version and (saved := self.repository.find_record(record.base_id)):
                state.saved, state.base = saved, Revision(record.base_id, record.base_version)
        else:
            state = _DatasetState(saved=record, base=record.revision)
        state.has_unchecked_exclusions = record.has_unchecked_exclusions
        self.shared_item_id = record.shared_item_id if record.owner == self.repository.account_id else record.id
        self._state = self._opened_state = state
        self._opened_content, self._is_opened_content_shared = analysis_input.content, bool(self.shared_item_id)
        self._register_item_id()
        return analysis_input

    def is_current_dataset(self, snapshot: Snapshot) -> bool:
        return self._snapshot is not None and self._snapshot.has_same_dataset(snapshot)

    def save_draft(self, snapshot: Snapshot) -> None:
        """Make `snapshot` the current state, and create, update or discard the draft of its data set."""
        has_switched = self._select_dataset(snapshot)
        state, settings = self._state, snapshot.settings
        if settings == state.settings and not has_switched:
            return
        state.is_edited |= settings != state.settings
        state.settings = settings
        try:
            self.refresh_saved_record()
            if self.has_unsaved_changes:
                record = self.repository.save_draft(
                    snapshot.input,
                    base=state.base,
                    replaces=self._get_exclusive_draft(),
                    shared_item_id=self._get_shared_item_id(snapshot),
                    is_edited=state.is_edited,
                )
                self._registry.add_exclusive_draft(self, record.id)
                self._replace_draft(record.revision)
                self._update_shared_item_id(snapshot, record)
            else:
                if draft := self._get_exclusive_draft():
                    self.repository.discard_draft(draft)
                self._replace_draft(None)
        finally:
            self._register_item_id()

    def save_analysis(self, name: str, snapshot: Snapshot, result: bytes | None, headline: str, as_copy: bool) -> None:
        """Update the saved analysis if `name` is its name, and otherwise create one. A repeated request updates."""
        self._select_dataset(snapshot)
        state, name = self._state, name.strip()
        request = name, snapshot.settings, as_copy
        is_repeated = request == state.last_save_request and not self.has_unsaved_changes
        has_same_name = state.saved is not None and state.saved.name == name
        is_update = has_same_name and not self.is_read_only and (is_repeated or not as_copy)
        state.saved = self.repository.save_analysis(
            name,
            snapshot.input,
            result,
            headline,
            replaces=state.base if is_update else None,
            draft=self._get_exclusive_draft(),
            shared_item_id=self._get_shared_item_id(snapshot),
        )
        self._replace_draft(None)
        state.base, state.last_save_request = state.saved.revision, request
        state.settings = state.clean_settings = snapshot.settings
        self._update_shared_item_id(snapshot, state.saved)
        self._register_item_id()

    def delete_item(self, item_id: str) -> None:
        self.repository.delete_item(item_id)
        if self._state.draft and self._state.draft.id == item_id:
            self._state.draft = None
        self.refresh_saved_record()

    def refresh_saved_record(self) -> None:
        """Reload `saved`, which any session can rename, update or delete."""
        state = self._state
        if state.saved:
            state.saved = self.repository.find_record(state.saved.id)
            if state.saved is None:
                state.base = None
            if state.saved is None or state.saved.revision != state.base:
                state.clean_settings, state.last_save_request = None, ()

    def close(self) -> None:
        self._registry.remove_session(self)

    def _select_dataset(self, snapshot: Snapshot) -> bool:
        """Make the data set of `snapshot` current. Return whether its stored state may differ from its settings."""
        was_current, self._snapshot = self.is_current_dataset(snapshot), snapshot
        if was_current:
            return False
        content = snapshot.input.content
        is_shared = self._is_opened_content_shared and content is self._opened_content
        key = sha256(content).digest(), snapshot.sheet, snapshot.block, is_shared
        if self._opened_state and content is self._opened_content:
            self._state = self._states[key] = self._opened_state
            self._state.settings, self._opened_state = snapshot.settings, None
            self._state.clean_settings = None if self._state.draft else snapshot.settings
            return False
        clean_settings = snapshot.settings if snapshot.is_unedited_example else None
        self._state = self._states.setdefault(
            key, _DatasetState(settings=snapshot.settings, clean_settings=clean_settings)
        )
        return True

    def _get_exclusive_draft(self) -> Revision | None:
        """Return the current draft, unless another tab may refer to it and so needs it unchanged."""
        draft = self._state.draft
        return draft if draft and self._registry.is_exclusive_draft(self, draft.id) else None

    def _replace_draft(self, draft: Revision | None) -> None:
        """Make `draft` current. Supersede a previous draft that is not exclusive, unless it is open in a session."""
        previous_draft, self._state.draft = self._state.draft, draft
        if previous_draft is None or self._registry.is_exclusive_draft(self, previous_draft.id):
            return
        if previous_draft.id not in self._registry.get_item_ids(self):
            with suppress(InputError):  # it was deleted, or it stays listed; the current state is stored in either case
                self.repository.set_superseded(previous_draft.id, True)

    def _get_shared_item_id(self, snapshot: Snapshot) -> str | None:
        return self.shared_item_id if snapshot.input.content is self._opened_content else None

    def _update_shared_item_id(self, snapshot: Snapshot, stored_record: AnalysisRecord) -> None:
        if snapshot.input.content is self._opened_content:
            self.shared_item_id = stored_record.shared_item_id  # None once the user has saved a copy

    def _register_item_id(self) -> None:
        self._registry.set_item_id(self, self.item_id)
