"""Conversion of fixed-width columns to tab-separated ones. Only position shows their empty cells and spaced names."""

import re
from itertools import pairwise

import numpy as np

from inference.options.dialect import Dialect
from inference.tables.cells import TEXT, TIME, classify_cell
from inference.tables.text.layout.detection import Layout, detect_layout
from inference.tables.text.lines import IndexArray, Lines
from inference.tables.text.rows import is_decoration

type _Span = tuple[int, int]  # the start and stop character offsets of a column

_MAX_LINE_LENGTH = 20_000
_SAMPLE_SIZE = 200
_TRAILING_COMMENT_PATTERN = re.compile(rb"(?<=\d)[ \t]+# [^\n]*")
_IPAC_HEADER_PATTERN = re.compile(rb"(?:\|[^\n]*\n){1,4}")  # names, types, units and null values


def detect_layout_with_alignment(lines: Lines, separator: str, dialect: Dialect) -> Layout:
    """Like `detect_layout`, but columns that are aligned with spaces or repeated tabs get one tab between them."""
    if separator == " ":
        return _detect_space_separated_layout(_strip_annotations(lines), dialect)
    layout = detect_layout(lines, separator, dialect)
    if separator == "\t" and layout.header.name_rows and _has_repeated_tabs(layout):
        return detect_layout(Lines(re.sub(rb"\t\t+", b"\t", lines.data)), separator, dialect)
    return layout


def _has_repeated_tabs(layout: Layout) -> bool:
    """Return whether the rows have equally many non-empty cells, but differ in the number of empty ones."""
    rows = layout.header.name_rows + layout.sampled_rows
    return (
        len({len(row.nonempty_cells) for row in rows}) == 1
        and len({len(row.cells) for row in rows}) > 1
        and len({len(row.kinds) for row in rows}) > 1
    )


def _strip_annotations(lines: Lines) -> Lines:
    """Remove trailing comments, and reduce an IPAC header to its names and units."""
    if not len(lines.content_indices):
        return lines
    data, start = lines.data, lines.start_offsets[lines.content_indices[0]]
    if match := _IPAC_HEADER_PATTERN.match(data, start):
        header_lines = match[0].replace(b"|", b" ").splitlines(keepends=True)
        header = b"".join(line if index in (0, 2) else b"#\n" for index, line in enumerate(header_lines))
        data = data[:start] + header + data[match.end() :]
    if data.find(b"#", start) > 0:
        data = _TRAILING_COMMENT_PATTERN.sub(b"", data)
    return lines if data is lines.data else Lines(data)


def _detect_space_separated_layout(lines: Lines, dialect: Dialect) -> Layout:
    """Fixed-width conversion is slow, so it runs only if splitting at spaces gives uneven rows or skips a header."""
    layout = detect_layout(lines, " ", dialect)
    indices = layout.data_indices
    cell_counts = lines.get_cell_counts(" ")[indices]
    is_uneven = len({cell_counts.min(), cell_counts.max(), *(len(row.cells) for row in layout.header.all_rows)}) > 1
    may_skip_header = not layout.header.name_rows and indices[0] > lines.content_indices[0] and len(indices) < 10_000
    if (is_uneven or may_skip_header) and not lines.has_quotes and (tabbed_lines := _insert_tabs(lines, indices)):
        return detect_layout(tabbed_lines, "\t", dialect)
    return layout


def _insert_tabs(lines: Lines, data_indices: IndexArray) -> Lines | None:
    """Return `lines` with tabs between the fixed-width columns of the data lines, or None if they have none."""
    texts = [lines[index].expandtabs() for index in range(len(lines))]
    data_texts = [texts[index] for index in data_indices]
    spans = _find_column_spans(data_texts, len(lines.data))
    if not spans:
        return None
    for index, text in zip(data_indices, data_texts, strict=True):
        texts[index] = "\t".join([text[start:stop].strip() for start, stop in spans])
    preceding_indices = range(data_indices[0] - 1, max(data_indices[0] - 8, -1), -1)
    header_indices = [
        index for index in preceding_indices if not is_decoration(texts[index]) and texts[index].strip("# ")
    ]
    for index in header_indices[:2]:
        texts[index] = _align_header(texts[index], spans, bool(lines.is_comment[index]))
    return Lines("\n".join(texts).encode())


def _find_column_spans(texts: list[str], file_size: int) -> list[_Span]:
    """Return the spans between the offsets at which all `texts` have a space, or [] if they are not columns."""
    width = max(map(len, texts))
    if width > _MAX_LINE_LENGTH or width * len(texts) > 4 * file_size + _MAX_LINE_LENGTH:  # bounds the grid's memory
        return []
    grid = np.frombuffer("".join(text.ljust(width) for text in texts).encode("latin-1", "replace"), np.uint8)
    is_occupied = (grid.reshape(-1, width) != ord(" ")).any(axis=0)
    sample = texts[:_SAMPLE_SIZE]
    spans = _merge_label_spans([match.span() for match in re.finditer(b"\1+", is_occupied.tobytes())], sample)
    spaced_cells = [cell for text in sample for start, stop in spans if " " in (cell := text[start:stop].strip())]
    has_unsplit_values = any(
        classify_cell(cell.split()[0]) != TEXT and classify_cell(cell) == TEXT for cell in spaced_cells
    )
    if len(spans) < 2 or has_unsplit_values or (spaced_cells and not any("  " in text for text in sample)):
        return []
    return spans


def _merge_label_spans(spans: list[_Span], texts: list[str]) -> list[_Span]:
    """Merge the spans on both sides of the single space in labels such as 'Sample 1', if other gaps are wider."""
    has_wide_gaps = any(start - stop > 1 for (_, stop), (start, _) in pairwise(spans))
    merged_spans = spans[:1]
    for start, stop in spans[1:]:
        previous_start, previous_stop = merged_spans[-1]
        if (
            has_wide_gaps
            and start - previous_stop == 1
            and all(text[previous_stop - 1 : start + 1].count(" ") == 1 for text in texts if text[start:stop].strip())
            and classify_cell(texts[0][previous_start:previous_stop].strip()) in (TEXT, TIME)
        ):
            merged_spans[-1] = previous_start, stop
        else:
            merged_spans.append((start, stop))
    return merged_spans


def _align_header(text: str, spans: list[_Span], is_comment: bool) -> str:
    """Return the header line `text` with tabs, assigning each phrase or word to the nearest of `spans`."""
    content = re.sub(r"^\s*\W+", lambda prefix: " " * len(prefix[0]), text) if is_comment else text
    phrases = list(re.finditer(r"\S+(?: \S+)*", content))
    if len(phrases) == len(spans):
        cells = [phrase[0] for phrase in phrases]
    elif len(words := content.split()) == len(spans):
        cells = words
    elif len(phrases) == 1 and phrases[0].start() <= spans[0][1]:
        return text  # a title
    else:
        cells = [""] * len(spans)
        for word in re.finditer(r"\S+", content):
            overlaps = [min(stop, word.end()) - max(start, word.start()) for start, stop in spans]
            cells[int(np.argmax(overlaps))] += f" {word[0]}"
    return "# " * is_comment + "\t".join(cell.strip() for cell in cells)
