"""Detection of the number format of a file: 1,234.5 or 1.234,5."""

import re
from collections.abc import Sequence

from inference.core.errors import AnalysisWarning
from inference.core.formatting import quote_text
from inference.options.dialect import AmbiguousFileError
from inference.tables.cells import NUMBER, NUMERIC_KINDS, classify_cell, parse_number

OPPOSITE_MARKS = {".": ",", ",": "."}
POINT_GROUPED_PATTERN = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})*")
_MARK_NAMES = {".": "point", ",": "comma"}


def detect_decimal_mark(columns: Sequence[Sequence[str]], separator: str) -> tuple[str, list[AnalysisWarning]]:
    """Detect the decimal mark. Unambiguous cells, such as 0,435 or 2.87, determine it for cells such as 1,286.

    Args:
        columns: The sampled cells of each column.
        separator: The cell separator, which indicates the locale.

    Returns:
        The decimal mark, and a note if it was assumed from `separator`.

    Raises:
        AmbiguousFile: The cells use both marks, or are valid with either and `separator` does not decide.
    """
    unambiguous_cells: dict[str, list[str]] = {".": [], ",": []}  # by the decimal mark that they require
    ambiguous_cells: dict[str, list[str]] = {".": [], ",": []}  # by the mark that they contain
    may_be_counts = False  # as in a column of 987 and 1.234
    has_comma = any("," in "".join(column) for column in columns)
    if separator != ";" and not has_comma:
        if (separator == "," and len(columns) > 1) or not any(map(_suggests_thousands, columns)):
            return ".", []
        separator = ";"  # the locales with this separator use points between thousands
    for column in columns:
        numbers = [cell for cell in column if classify_cell(cell) in NUMERIC_KINDS]
        if 3 * len(numbers) < sum(map(bool, column)) and len(set(column)) > 2 * len(numbers):
            continue  # a text column
        marked_numbers = [cell for cell in numbers if "," in cell or "." in cell]
        may_be_counts |= 0 < len(marked_numbers) < len(numbers)
        for cell in marked_numbers:
            valid_marks = [mark for mark in ".," if parse_number(cell, mark)]
            if len(valid_marks) == 1:
                unambiguous_cells[valid_marks[0]].append(cell)
            elif valid_marks:
                ambiguous_cells["," if "," in cell else "."].append(cell)

    if any(unambiguous_cells.values()):
        return _select_majority_mark(unambiguous_cells, ambiguous_cells), []
    if not ambiguous_cells[","] and (separator != ";" or not ambiguous_cells["."]):
        return ".", []
    example = (ambiguous_cells[","] or ambiguous_cells["."])[0]
    if separator == ",":
        decimal = "."
    elif separator == ";" and not may_be_counts and not all(ambiguous_cells.values()):
        decimal = "," if ambiguous_cells[","] else "."
    else:
        raise _create_ambiguity_error(
            f"{quote_text(example)} could be {parse_number(example, '.')} or {parse_number(example, ',')}."
        )
    message = (
        f"{quote_text(example)} was read as {parse_number(example, decimal)}. "
        f"If that is wrong, set the decimal mark to a {_MARK_NAMES[OPPOSITE_MARKS[decimal]]}."
    )
    return decimal, [AnalysisWarning("assumed-decimal", message)]


def _select_majority_mark(unambiguous_cells: dict[str, list[str]], ambiguous_cells: dict[str, list[str]]) -> str:
    """Return the more frequent decimal mark. The other is tolerated in one cell for five, if no cell is ambiguous."""
    decimal = max(".,", key=lambda mark: len(unambiguous_cells[mark]))
    minority_mark = OPPOSITE_MARKS[decimal]
    minority_count = len(unambiguous_cells[minority_mark])
    if minority_count and (ambiguous_cells[minority_mark] or 5 * minority_count > len(unambiguous_cells[decimal])):
        point_example, comma_example = (quote_text(unambiguous_cells[mark][0]) for mark in ".,")
        raise _create_ambiguity_error(f"The file has decimal points ({point_example}) and commas ({comma_example}).")
    return decimal


def _suggests_thousands(cells: Sequence[str]) -> bool:
    """Return whether the numbers in `cells` are closer in magnitude if points separate thousands, as 980 and 1.250."""
    numbers = [cell for cell in cells if classify_cell(cell) == NUMBER and cell[0].isdigit() and cell != "0"]
    if not all(map(POINT_GROUPED_PATTERN.fullmatch, numbers)):
        return False
    ungrouped_values = [int(cell) for cell in numbers if "." not in cell]
    grouped_values = [int(cell.replace(".", "")) for cell in numbers if "." in cell]
    if any(cell.count(".") > 1 for cell in numbers):
        return True
    return bool(ungrouped_values and grouped_values) and max(ungrouped_values) > min(grouped_values) / 1000**0.5


def _create_ambiguity_error(cause: str) -> AmbiguousFileError:
    return AmbiguousFileError(
        f"{cause} Set the decimal mark.",
        "decimal",
        {".": "Decimal point (1,234.5)", ",": "Decimal comma (1.234,5)"},
    )
