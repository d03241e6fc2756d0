"""Conversion of a file's bytes to UTF-8 text."""

import codecs
import re

import chardet

from inference.core.errors import AnalysisWarning, InputError
from inference.tables.text.lines import normalize_line_endings

_DETECTABLE_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "iso8859-1",
]
_NOT_TEXT_MESSAGE = "This is neither a text file nor a workbook. Export the data as CSV or xlsx, or set the encoding."
_ASCII_SAMPLE_BYTES = 16_384
_MARKUP_PATTERN = re.compile(rb'\s*(?:<(?:!doctype|\?xml|html|table|meta)\b|\[?\s*\{\s*")', re.IGNORECASE)
_CONTROL_BYTE_PATTERN = re.compile(rb"[\x00-\x08\x0e-\x19]")


def detect_encoding(data: bytes) -> str:
    """Return the name of the codec of `data`. Raise InputError if no detectable encoding fits."""
    max_bytes = _ASCII_SAMPLE_BYTES if data.isascii() else len(data)  # a non-ASCII byte can be anywhere
    result = chardet.detect(data, include_encodings=_DETECTABLE_ENCODINGS, max_bytes=max_bytes, compat_names=False)
    if result["encoding"] is None:
        raise InputError(_NOT_TEXT_MESSAGE)
    return result["encoding"]


def describe_encoding(encoding: str) -> tuple[AnalysisWarning, ...]:
    """Return a note if the detected `encoding` is an 8-bit one, which cannot be distinguished from the others."""
    message = f"The text was read as {encoding}. If names look garbled, set the encoding."
    return () if encoding.startswith(("utf", "ascii")) else (AnalysisWarning("encoding", message),)


def convert_to_utf8(data: bytes, encoding: str) -> bytes:
    """Return `data` as UTF-8 with LF or CRLF line endings. Raise InputError if it is binary data or markup."""
    try:
        data = data if encoding == "ascii" and data.isascii() else data.decode(encoding).encode()
    except UnicodeError as error:
        raise InputError(f"The file is not valid {encoding} ({error}). Set another encoding.") from None
    data = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\0\x1a")
    if b"\0" in data or len(_CONTROL_BYTE_PATTERN.findall(data, 0, 4096)) > 3 or data.startswith(b"%PDF"):
        raise InputError(_NOT_TEXT_MESSAGE)
    if _MARKUP_PATTERN.match(data):
        raise InputError(
            "The file holds HTML, XML or JSON, whatever its name. Save it as xlsx from a spreadsheet program."
        )
    return normalize_line_endings(data)
