"""The values that the repository stores and returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inference import Analysis
from inference.tables import Dialect


class Revision(NamedTuple):
    """One version of an item, for optimistic concurrency control."""

    id: str
    version: int


@dataclass(frozen=True)
class AnalysisInput:
    """A file and everything that the user set for it. `view_settings` is JSON that only the page interprets."""

    file_name: str
    content: bytes
    dialect: Dialect
    analysis: Analysis
    view_settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class AnalysisRecord:
    """The metadata of a saved analysis or a draft. The fields are columns of the view `accessible_items`."""

    id: str
    owner: str  # account id
    owner_name: str
    version: int
    updated: float
    name: str
    is_draft: bool
    is_edited: bool  # false for a draft of a file that was only opened
    shared: bool
    headline: str
    base_id: str | None  # the saved analysis that a draft modifies
    base_version: int | None
    shared_item_id: str | None  # another user's item; the draft is accessible only while that item is shared
    is_superseded: bool  # an unlisted draft, retained for a disconnected tab whose URL may refer to it
    has_unchecked_exclusions: bool  # the row numbers in `exclude` are those of an earlier table reader

    @property
    def revision(self) -> Revision:
        return Revision(self.id, self.version)
