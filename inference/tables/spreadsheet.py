"""Protection of exported cells against formula injection."""

import re

_FORMULA_PATTERN = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER_PATTERN = re.compile(r"[+-]?[0-9]*\.?[0-9]+(e[+-]?[0-9]+)?", re.IGNORECASE)


def escape_formula(text: str) -> str:
    """Return `text` with a leading apostrophe if a spreadsheet program would evaluate it as a formula."""
    return f"'{text}" if _FORMULA_PATTERN.match(text) and not _NUMBER_PATTERN.fullmatch(text) else text
