"""Replacement of the characters that XML cannot encode, for workbooks, figures and netCDF files."""

import re

_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def replace_invalid_characters(text: str) -> str:
    """Replace control characters, surrogates and noncharacters with U+FFFD."""
    return _INVALID_XML_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)
