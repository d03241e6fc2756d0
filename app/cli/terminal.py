"""Escaping of text from a user's file for a terminal."""

import re

# Control characters, and the marks that reverse the direction of the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Return `text` as one line, with each character that could act on a terminal replaced by its escape sequence."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
