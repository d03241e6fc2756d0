"""`steadfit table`."""

import sys

from app.cli.options import FileArgument, add_option_groups
from app.cli.terminal import escape_control_characters
from inference.options import Dialect


@add_option_groups(dialect=Dialect)
def table(file: FileArgument, dialect: Dialect) -> None:
    """Print a file's table as it is understood, as plain CSV."""
    from inference import load_table
    from inference.export import to_csv

    parsed_table = load_table(file, dialect)
    text = to_csv(parsed_table.frame).decode()
    if sys.stdout.isatty():
        print(*map(escape_control_characters, text.splitlines()), sep="\n")
    else:
        sys.stdout.buffer.write(text.encode())
    for note in parsed_table.notes:
        print(f"Note: {escape_control_characters(note.message)}", file=sys.stderr)
