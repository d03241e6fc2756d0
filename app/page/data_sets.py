"""The data sets that one tab has opened, with the latest settings of each and a bounded cache of their files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from app.page.state import Source
from app.page.view_settings import StoredViewSettings
from inference import Analysis, Table
from inference.tables import MAX_BYTES, Dialect

MAX_DATA_SET_COUNT = 200
MAX_INACTIVE_BYTES = MAX_BYTES  # of cached files besides the open one, so the previous file always fits


class DataSetId(NamedTuple):
    digest: bytes  # SHA-256 of the file content
    sheet: str | None
    block: int | None


class TableKey(NamedTuple):
    """A data set as parsed. Settings refer to columns and row numbers, which can differ between two dialects."""

    data_set: DataSetId
    columns: tuple[str, ...]
    value_names: tuple[str, ...]  # the possible values of `y`
    row_count: int

    @classmethod
    def from_table(cls, digest: bytes, table: Table) -> Self:
        data_set = DataSetId(digest, table.dialect.sheet, table.dialect.block)
        return cls(data_set, tuple(table.frame.columns), list_value_names(table), len(table.frame))


def list_value_names(table: Table) -> tuple[str, ...]:
    """Return the numeric columns of `table`, then the names that several of them share, as under a stacked header."""
    return tuple(dict.fromkeys((*table.numeric_columns, *table.column_sets)))


@dataclass(frozen=True)
class Snapshot:
    """An analysis and the reference to its table. It does not keep the file content alive."""

    key: TableKey
    file_name: str
    credit: str
    dialect: Dialect
    analysis: Analysis


class DataSetSettings(NamedTuple):
    snapshot: Snapshot
    view_settings: StoredViewSettings


class DataSetCache:
    """Both dictionaries are ordered by last use. Settings outlive an evicted file, so a new upload restores them."""

    def __init__(self) -> None:
        self.settings: dict[TableKey, DataSetSettings] = {}
        self.byte_count = 0  # of the files; other tabs read it from their threads
        self._files: dict[bytes, bytes] = {}  # by digest

    def put_settings(self, snapshot: Snapshot, view_settings: StoredViewSettings) -> None:
        self.settings.pop(snapshot.key, None)
        self.settings[snapshot.key] = DataSetSettings(snapshot, view_settings)
        if len(self.settings) > MAX_DATA_SET_COUNT:
            del self.settings[next(iter(self.settings))]

    def put_file(self, key: TableKey, content: bytes, can_hold: Callable[[int], bool]) -> None:
        """Add `content`, then evict the least recently used other files until `can_hold(byte_count)` is true."""
        self._files.pop(key.data_set.digest, None)
        self._files[key.data_set.digest] = content
        self.byte_count = sum(map(len, self._files.values()))
        while len(self._files) > 1 and (len(self._files) > MAX_DATA_SET_COUNT or not can_hold(self.byte_count)):
            self.byte_count -= len(self._files.pop(next(iter(self._files))))

    def has_file(self, snapshot: Snapshot) -> bool:
        return snapshot.key.data_set.digest in self._files

    def get_source(self, snapshot: Snapshot) -> Source:
        return Source(snapshot.file_name, self._files[snapshot.key.data_set.digest], snapshot.dialect, snapshot.credit)


def find_last_dialect(settings: Iterable[DataSetSettings], digest: bytes, requested: Dialect) -> Dialect:
    """Return the dialect last used for the file with `digest`, else `requested`.

    `settings` is ordered oldest first. A `sheet` or `block` that is set in `requested` restricts the search.
    """
    dialect = requested
    for snapshot, _ in settings:
        data_set = snapshot.key.data_set
        if data_set == (digest, requested.sheet or data_set.sheet, requested.block or data_set.block):
            dialect = snapshot.dialect
    return dialect
