"""Classification and parsing of a single cell: number, detection limit, date or time, placeholder, or text."""

import re
from functools import lru_cache
from typing import NamedTuple

from inference.tables.units import PREFIX_REGEX, PREFIXABLE_UNIT_REGEX

# The kind of a cell is one character, so that the kinds of a row form a string.
NUMBER = "n"  # with or without the sign of a detection limit
QUANTITY = "q"  # a number with a unit
TIME = "d"  # a date, a time of day or a duration
PLACEHOLDER = "-"  # text that replaces a value, such as 'NA' or 'Undetermined'
TEXT = "t"
EMPTY = " "
NUMERIC_KINDS = NUMBER + QUANTITY
VALUE_KINDS = NUMERIC_KINDS + TIME

_MISSING_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "#n/a", "null", "none", ".", "-", "--", "---", "—"}
)
SPREADSHEET_ERROR_REGEX = r"#(?:N/A|NV|[A-Z/0]+[!?]|#+$)"
_NO_RESULT_PATTERN = re.compile(
    rf"{SPREADSHEET_ERROR_REGEX}|[?*]+|n\.?/?d\.?|[<>] ?[a-z]{{2,4}}|bdl|bl?o?q|lo[dq]|undet\w*\.?|no ?c[tq]"
    r"|ove?r(flo?w)?|(not|no) (detected|determined|measured|done|data|value|signal)|out of range|(below|above) .*"
    r"|too (low|high)|missing|failed|invalid|saturated|excluded|lost|dead|died|contaminated|tntc|masked|indef"
    r"|spill(ed|t)|broken|escaped|omitted|no amp\w*",
    re.IGNORECASE,
)

_UNIT_FACTOR_REGEX = (
    rf"(?:(?:{PREFIX_REGEX}(?:{PREFIXABLE_UNIT_REGEX})|sec|min|hrs?|[hd]|yr|deg|°[CF]?"
    r"|(?:second|minute|hour|day|week|year|count|cell|pixel)s?|m?mag|mas|arcsec|ppm|ppb|rpm|cp[ms]|px|mmHg|IU|R[FL]U"
    r"|CFU|OD|AU|a\.u\.|Å|%)(?:\^?-?\d|[²³])?)"
)
_UNIT_REGEX = rf"{_UNIT_FACTOR_REGEX}(?:[/·*]{_UNIT_FACTOR_REGEX})*"
UNIT_PATTERN = re.compile(rf"(?![A-Z]\d$)(?:1/)?{_UNIT_REGEX}|hh?:mm(?::ss)?|mm?:ss")  # 'A1' is a well, not a unit

_MONTH_REGEX = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK_REGEX = r"(\d+):(\d\d)(?::(\d\d))?(?:[.,](\d+))? ?([ap]m)?"
DATE_REGEX = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?(?P<separator>[-/.])\d\d?(?P=separator)(?:\d{4}|\d\d)"
    rf"|\d\d?[- ]{_MONTH_REGEX}[- ]\d{{2,4}}|(?:[a-z]{{3,6}}day, )?{_MONTH_REGEX} \d\d?,? \d{{4}}"
)
# Some instruments write 26 hours as 1.02:00:00.
DURATION_REGEX = rf"(-?)(?:(\d+)(?:\.(?=\d\d:\d\d:)| days?,? ))?{_CLOCK_REGEX}"
_TIME_PATTERN = re.compile(
    rf"(?:{DATE_REGEX})(?:(?:T|,? +){_CLOCK_REGEX} ?(?:Z|UTC|[-+]\d\d:?\d*)?)?|{DURATION_REGEX}", re.IGNORECASE
)

_FULL_WIDTH_CHARACTERS = "".join(map(chr, range(0xFF01, 0xFF5F)))
_TO_ASCII = str.maketrans(
    "−–‐‑\u00a0\u202f\u2009’≤≥" + _FULL_WIDTH_CHARACTERS, "----   '<>" + "".join(map(chr, range(0x21, 0x7F)))
)
_DIGIT_MASK = str.maketrans("0123456789", "1" * 10)
_IDENTIFIER_PATTERN = re.compile(r"0\d+|\d{15,}[1-9]0*")
_ANNOTATED_NUMBER_PATTERN = re.compile(  # group 1 is the first word of the annotation
    r"(?:ca\.? ?|[^\w#]{0,2})(?:\d+[.,]\d++(?!-\w)|\d++(?![\w/.,:-]))[ (\[]*([^\s)\]=]*).*"
)
_MAX_CLASSIFIED_LENGTH = 80


def _compile_number_pattern(decimal: str, thousands_marks: str) -> re.Pattern[str]:
    """The groups are the limit sign, the mantissa, the exponent, and the unit with and without a space before it."""
    grouped_digits = rf"[1-9]\d{{0,2}}(?:[{thousands_marks}]\d{{3}})+|" if thousands_marks else ""
    return re.compile(
        rf"(?:([<>])=? *)?([-+]?(?:(?:{grouped_digits}\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+|[Ii]nf(?:inity)?))"
        rf"(?:(?:[eE]|[dD](?=[-+])| ?[x×*] ?10\^)([-+]?\d+))?(?: +({_UNIT_REGEX})|(?![A-Z]$)({_UNIT_REGEX}))?"
    )


# Both are keyed by the decimal mark.
_NUMBER_PATTERNS = {
    ".": _compile_number_pattern(".", ", '"),
    ",": _compile_number_pattern(",", ". '"),
    None: _compile_number_pattern(".", ""),
}
_TO_FLOAT_SYNTAX = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '"), None: {}}


class Number(NamedTuple):
    """A parsed numeric cell."""

    value: float
    limit_sign: int  # -1 for "<", 1 for ">", else 0
    unit: str

    def __str__(self) -> str:
        return f"{('', '>', '<')[self.limit_sign]}{format_cell(self.value)} {self.unit}".rstrip()


def parse_number(text: str, decimal: str | None = None) -> Number | None:
    """Parse a number with an optional limit sign and unit, such as '<1,234.5 mg'.

    Args:
        text: The cell, without surrounding whitespace.
        decimal: The decimal mark. None means that it is unknown: a point is accepted, but no thousands mark.

    Returns:
        The number, or None if `text` is not a number in this format.
    """
    match = _NUMBER_PATTERNS[decimal].fullmatch(text if text.isascii() else text.translate(_TO_ASCII))
    if not match or (match[3] and match[2][-1].isalpha()):
        return None
    sign, mantissa, exponent, spaced_unit, attached_unit = match.groups("")
    value = float(mantissa.translate(_TO_FLOAT_SYNTAX[decimal]) + (exponent and f"e{exponent}"))
    return Number(value, (sign == ">") - (sign == "<"), spaced_unit or attached_unit)


def parse_number_in_any_format(text: str) -> Number | None:
    """Parse `text` with a decimal point or, if that fails, with a decimal comma."""
    return parse_number(text, ".") or parse_number(text, ",")


def format_cell(cell: object) -> str:
    """Return `cell` as text, with no fraction for a whole float: 2.0 gives '2'."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def remove_zero_fraction(text: str) -> str:
    """Return '2' for '2.0', which is the same label as written by another program. '1.10' is unchanged."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def is_missing(text: str) -> bool:
    """Return whether `text` is empty or a missing-value marker, such as 'NA'."""
    return text.lower().translate(_TO_ASCII) in _MISSING_MARKERS


def is_annotated_number(text: str) -> bool:
    """Return whether `text` is a measurement with an annotation, such as '173 (repeat)', '12.5*' or '~17'."""
    match = _ANNOTATED_NUMBER_PATTERN.fullmatch(text)
    return bool(match and classify_cell(text) == TEXT and not (match[1] == "n" or UNIT_PATTERN.fullmatch(match[1])))


def is_identifier(text: str) -> bool:
    """Return whether `text` is an integer whose leading zeros or last digits a float would lose."""
    return _IDENTIFIER_PATTERN.fullmatch(text) is not None


def mask_digits(text: str) -> str:
    """Return `text` with every digit replaced by 1."""
    return text.translate(_DIGIT_MASK)


def classify_cell(text: str) -> str:
    """Return the kind of `text`. Digits are masked first, so that a column needs only a few cache entries."""
    return _classify_masked_cell(mask_digits(text[:_MAX_CLASSIFIED_LENGTH]))


@lru_cache(maxsize=4096)
def _classify_masked_cell(text: str) -> str:
    if not text:
        return EMPTY
    if number := parse_number_in_any_format(text):
        return QUANTITY if number.unit else NUMBER
    if _TIME_PATTERN.fullmatch(text):
        return TIME
    unmasked_error = text.replace("/1!", "/0!")  # masking turns #DIV/0! into #DIV/1!
    return PLACEHOLDER if is_missing(text) or _NO_RESULT_PATTERN.fullmatch(unmasked_error) else TEXT
