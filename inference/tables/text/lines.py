"""A line index over a text file. Operations on all lines use numpy; Python code handles only a sample."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

from inference.tables.cells import SPREADSHEET_ERROR_REGEX

type IndexArray = NDArray[np.intp]

MAX_BLOCK_COUNT = 2000  # the number of block boundaries that are inspected in a sampled file

_MAX_UNSAMPLED_BYTES = 100_000  # every line of a file up to this size is inspected
_CHUNK_BYTES = 1 << 18  # fits the CPU cache, which makes a scan several times faster
_MAX_LEADING_PADDING_BYTES = 20_000
_LINE_FEED, _CARRIAGE_RETURN, _QUOTE = b'\n\r"'
# Lookup tables by byte value. A line of only padding bytes is blank.
_IS_PADDING_BYTE = np.isin(np.arange(256), list(b' \t,;|"\r\x0c\xc2\xa0'))
_IS_COMMENT_BYTE = np.isin(np.arange(256), list(b"#%/\\!"))
_COMMENT_PATTERN = re.compile(
    rf"""[ \t"]*(?!{SPREADSHEET_ERROR_REGEX}|# *[,;\t"])(?:#|% |%%|//|\\[ A-Za-z]|! )""".encode()
)
_QUOTED_CELL_PATTERN = re.compile(rb'(?<![^,;\t| \n])"(?:[^"]++|"")*+"(?= *[,;\t|\r\n])')


def normalize_line_endings(data: bytes) -> bytes:
    """Return `data` with every line ending in LF or CRLF."""
    if b"\r" in data and any(
        ((chunk[:-1] == _CARRIAGE_RETURN) & (chunk[1:] != _LINE_FEED)).any() for _, chunk in _iterate_chunks(data, 1)
    ):
        return re.sub(rb"\r\r?\n", b"\n", data).replace(b"\r", b"\n")
    return data


class Lines:
    """The logical lines of UTF-8 text, indexed from 0. Physical lines that a quoted cell spans are one logical line.

    Attributes:
        data: The text, ending in a line feed.
        start_offsets: The byte offset of each line, shape (line_count,).
        end_offsets: The byte offset of each line's line feed, shape (line_count,).
        line_numbers: The physical line number, from 1, at which each line starts, shape (line_count,).
        is_blank: Whether each line has only whitespace, separators and quotation marks, shape (line_count,).
        is_comment: Whether each line is a comment, shape (line_count,).
        has_quotes: Whether `data` contains a quotation mark.
        has_unbalanced_quotes: Whether any physical line has an odd number of quotation marks.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data if data.endswith(b"\n") else data + b"\n"
        self._bytes = np.frombuffer(self.data, np.uint8)
        self.end_offsets = np.concatenate(
            [(chunk == _LINE_FEED).nonzero()[0] + offset for offset, chunk in _iterate_chunks(self.data)]
        )
        self.start_offsets = np.r_[-1, self.end_offsets[:-1]]
        self.start_offsets += 1
        self.line_numbers = np.arange(1, len(self.end_offsets) + 1, dtype=np.int32)
        self._cell_count_cache: dict[str, NDArray[np.int32]] = {}
        self.has_quotes = b'"' in self.data
        self.has_unbalanced_quotes = self.has_quotes and any(
            np.bitwise_xor.reduceat((chunk == _QUOTE).view(np.uint8), offsets).any()
            for chunk, offsets in self._iterate_line_chunks()
        )
        if self.has_unbalanced_quotes:
            self._join_multiline_cells()
        self._leading_bytes = self._find_leading_bytes()
        self.is_blank = self._leading_bytes == _LINE_FEED
        self.is_comment = _IS_COMMENT_BYTE.take(self._leading_bytes)
        for index in np.flatnonzero(self.is_comment):
            match = _COMMENT_PATTERN.match(self.data, self.start_offsets[index], self.end_offsets[index])
            self.is_comment[index] = bool(match)

    def __len__(self) -> int:
        return len(self.end_offsets)

    def __getitem__(self, index: int) -> str:
        return self.data[self.start_offsets[index] : self.end_offsets[index]].decode().removesuffix("\r")

    @cached_property
    def content_indices(self) -> IndexArray:
        """The indices of the lines that are neither blank nor comments."""
        return np.flatnonzero(~(self.is_blank | self.is_comment))

    def unmark_hash_labels(self) -> None:
        """Clear `is_comment` for lines that start with a label such as '#1' or '#ff0000'.

        If other lines start with numbers, these lines are commented-out data and stay comments. Call this before
        `content_indices` is cached.
        """
        comment_indices = np.flatnonzero(self.is_comment)
        second_bytes = self._bytes[self.start_offsets[comment_indices] + 1]
        is_label = (self._bytes[self.start_offsets[comment_indices]] == ord("#")) & (second_bytes > ord("/"))
        if not is_label.any():
            return
        texts = [self[index].lstrip(' "') for index in np.flatnonzero(~(self.is_blank | self.is_comment))[-20:]]
        if not any(character.isdigit() for text in texts for character in text):
            self.is_comment[comment_indices[is_label]] = False
        elif not any(text[:1] in "+-.0123456789" for text in texts):
            self.is_comment[comment_indices[is_label & (second_bytes <= ord("9"))]] = False

    def sample_positions(self, indices: IndexArray, required_indices: Sequence[int] = ()) -> IndexArray:
        """Return the sorted positions in `indices` of the lines to inspect.

        For a small file these are all positions. Otherwise they are both ends, evenly spaced positions, and a window
        around each gap in `indices` and each of `required_indices`.
        """
        if len(self.data) <= _MAX_UNSAMPLED_BYTES or not len(indices):
            return np.arange(len(indices))
        count = int(np.clip(8000 * len(self) // len(self.data), 4, 60))  # the lines in about 8 kB
        gaps = _find_gaps(indices)
        if len(gaps) > MAX_BLOCK_COUNT:  # double spacing is more probable than so many blocks
            gaps = np.r_[gaps[:count], gaps[-count:]]
        windows = np.r_[gaps, indices.searchsorted(required_indices)][:, None] + np.arange(-3, 6)
        grid = np.linspace(0, len(indices) - 1, count, dtype=int)
        positions = np.r_[: count + 1, len(indices) - count : len(indices), grid, windows.ravel()]
        return np.unique(positions.clip(0, len(indices) - 1))

    def open_stream(self, indices: IndexArray) -> BytesIO:
        """Return a stream that starts with the lines at the sorted `indices`. Other lines can follow them."""
        gaps = _find_gaps(indices)
        if not len(gaps) and not self.has_unbalanced_quotes:
            stream = BytesIO(self.data)  # does not copy
            stream.seek(self.start_offsets[indices[0]])
            return stream
        starts, ends = self.start_offsets[indices[np.r_[0, gaps + 1]]], self.end_offsets[indices[np.r_[gaps, -1]]] + 1
        return BytesIO(b"".join(map(self.data.__getitem__, map(slice, starts.tolist(), ends.tolist(), strict=False))))

    def find_equal_lines(self, index: int) -> list[int]:
        """Return the indices of all lines that equal line `index`, including `index`."""
        text = self.data[self.start_offsets[index] : self.end_offsets[index]].rstrip()
        candidates = np.flatnonzero(self._leading_bytes == self._leading_bytes[index])
        for offset in range(min(len(text), 40) if len(candidates) > 1 else 0):
            is_equal = self._bytes.take(self.start_offsets[candidates] + offset, mode="clip") == text[offset]
            candidates = candidates[is_equal]
        return [candidate for candidate in candidates.tolist() if self[candidate] == self[index]]

    def get_cell_counts(self, separator: str) -> NDArray[np.int32]:
        """Return an upper bound on the number of cells in each line, shape (line_count,)."""
        if separator not in self._cell_count_cache:
            self._cell_count_cache[separator] = self._count_cells(separator)
        return self._cell_count_cache[separator]

    def is_thousands_mark(self, mark: str, only_quoted: bool) -> bool:
        """Return whether every `mark` next to a digit separates thousands, as in 12,345.

        With `only_quoted`, marks outside quotation marks are ignored.
        """
        for chunk, _ in self._iterate_line_chunks():
            padded = np.pad(chunk, 4)
            is_padded_digit = padded - np.uint8(ord("0")) < 10
            is_digit = {offset: is_padded_digit[4 + offset : len(chunk) + 4 + offset] for offset in range(-4, 5)}
            has_valid_prefix = (  # one to three digits, other than a single 0
                is_digit[-1]
                & (is_digit[-2] | (padded[3:-5] != ord("0")))
                & ~(is_digit[-2] & is_digit[-3] & is_digit[-4])
            )
            has_valid_suffix = is_digit[1] & is_digit[2] & is_digit[3] & ~is_digit[4]
            is_invalid = (chunk == ord(mark)) & (is_digit[-1] | is_digit[1]) & ~(has_valid_prefix & has_valid_suffix)
            if (is_invalid & np.bitwise_xor.accumulate(chunk == _QUOTE) if only_quoted else is_invalid).any():
                return False
        return not (only_quoted and self.has_unbalanced_quotes)

    def _iterate_line_chunks(self) -> Iterator[tuple[NDArray[np.uint8], IndexArray]]:
        """Yield chunks of whole lines, each with the offsets of its lines within the chunk."""
        step = max(1, _CHUNK_BYTES * len(self) // len(self.data))
        for index in range(0, len(self), step):
            starts = self.start_offsets[index : index + step]
            yield self._bytes[starts[0] : self.end_offsets[index + len(starts) - 1] + 1], starts - starts[0]

    def _join_multiline_cells(self) -> None:
        spans = [match.span() for match in _QUOTED_CELL_PATTERN.finditer(self.data) if b"\n" in match[0]]
        is_end = np.searchsorted(np.ravel(spans), self.end_offsets, side="right") % 2 == 0
        is_start = np.r_[True, is_end[:-1]]
        self.start_offsets, self.line_numbers = self.start_offsets[is_start], self.line_numbers[is_start]
        self.end_offsets = self.end_offsets[is_end]

    def _find_leading_bytes(self) -> NDArray[np.uint8]:
        """Return the first byte of each line that is not padding."""
        leading_bytes = np.asarray(self._bytes.take(self.start_offsets))
        pending_indices = np.flatnonzero(_IS_PADDING_BYTE.take(leading_bytes))
        offsets = self.start_offsets[pending_indices]
        for _ in range(_MAX_LEADING_PADDING_BYTES):
            if not len(pending_indices):
                break
            offsets += 1
            leading_bytes[pending_indices] = next_bytes = self._bytes[offsets]
            if not (is_padding := _IS_PADDING_BYTE[next_bytes]).all():
                pending_indices, offsets = pending_indices[is_padding], offsets[is_padding]
        return leading_bytes

    def _count_cells(self, separator: str) -> NDArray[np.int32]:
        counts = []
        for chunk, offsets in self._iterate_line_chunks():
            if separator == " ":  # count the first byte of each cell
                is_boundary = chunk > ord(" ")
                is_boundary[1:] &= chunk[:-1] <= ord(" ")
            else:
                is_boundary = chunk == ord(separator)
            if self.has_quotes and not self.has_unbalanced_quotes:
                is_boundary &= np.bitwise_xor.accumulate(chunk == _QUOTE) == (chunk == _QUOTE)
            counts.append(np.diff(is_boundary.nonzero()[0].searchsorted(np.r_[offsets, len(chunk)])))
        return np.concatenate(counts, dtype=np.int32) + (separator != " ")


def _iterate_chunks(data: bytes, overlap: int = 0) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Yield the offset and bytes of each chunk. Consecutive chunks share `overlap` bytes."""
    array = np.frombuffer(data, np.uint8)
    return ((offset, array[offset : offset + _CHUNK_BYTES + overlap]) for offset in range(0, len(data), _CHUNK_BYTES))


def _find_gaps(indices: IndexArray) -> IndexArray:
    """Return the positions in the sorted `indices` after which an index is skipped."""
    return indices[:0] if indices[-1] - indices[0] < len(indices) else np.flatnonzero(np.diff(indices) > 1)
