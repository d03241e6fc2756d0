"""Logging configuration. By default the log records what failed and where in the code, and no user data."""

import logging
import traceback

from tornado.websocket import WebSocketClosedError

_CLOSED_TAB_MESSAGES = (
    "Failed sending message as connection was closed",
    "was scheduled to discard but came back to life",  # a callback is pending; Bokeh's next clean-up discards it
)


class RedactingFormatter(logging.Formatter):
    """Replaces library and exception messages, which may quote requests and cells, with their source locations."""

    def format(self, record: logging.LogRecord) -> str:
        is_app_record = record.name.partition(".")[0] == "app"
        text = (
            record.getMessage()
            if is_app_record
            else f"at {record.filename}:{record.lineno} (STEADFIT_DEBUG=1 shows more)"
        )
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {text}"
        if record.exc_info and (error := record.exc_info[1]):
            frames = "".join(traceback.format_tb(error.__traceback__))
            line += f"\nTraceback (most recent call last):\n{frames}{type(error).__name__}"
        return line


def _should_log_record(record: logging.LogRecord) -> bool:
    """Return False for the failures that libraries report when a tab closes during an update."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, WebSocketClosedError) and not str(record.msg).endswith(_CLOSED_TAB_MESSAGES)


def configure_logging(debug: bool) -> None:
    """Log to standard error. Messages are redacted unless `debug` is true."""
    handler = logging.StreamHandler()
    handler.addFilter(_should_log_record)
    handler.setFormatter(
        logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s") if debug else RedactingFormatter()
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("app").setLevel(logging.INFO)
    # These libraries install handlers that would print unredacted messages.
    for name in ("bokeh", "panel", "param"):
        library_logger = logging.getLogger(name)
        library_logger.handlers = [logging.NullHandler()]
        library_logger.propagate = True
        library_logger.setLevel(logging.WARNING)
