"""Redaction of log records."""

import logging
import sys

import pytest

from app.server.logs import RedactingFormatter

CELL_TEXT = "patient 17"


@pytest.fixture
def formatted_record():
    """A library's record that quotes `CELL_TEXT` in both its message and its exception."""
    try:
        float(CELL_TEXT)
    except ValueError:
        record = logging.LogRecord("bokeh.server", logging.ERROR, "ws.py", 9, "bad %r", (CELL_TEXT,), sys.exc_info())
    return RedactingFormatter().format(record)


def test_user_data_is_redacted(formatted_record):
    assert CELL_TEXT not in formatted_record


@pytest.mark.parametrize("expected", ["ws.py:9", "float(CELL_TEXT)", "ValueError"])
def test_source_location_and_exception_type_are_logged(formatted_record, expected):
    assert expected in formatted_record
