"""`steadfit backup`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli.serve import DataDirectoryOption, find_store
from app.cli.terminal import escape_control_characters
from app.store.backup import stream_backup, write_backup
from inference import InputError


def backup(
    file: Annotated[Path, Argument(help="A new file to write, or - for standard output.")],
    data_dir: DataDirectoryOption = None,
) -> None:
    """Copy all accounts and saved work to one file, even while serving."""
    store_path = find_store(data_dir)
    if file != Path("-"):
        write_backup(store_path, file)
        print(f"Backed up to {escape_control_characters(str(file))}.")
    elif sys.stdout.isatty():
        raise InputError("Standard output is a terminal. Redirect it to a file, and give `docker compose exec` -T.")
    else:
        stream_backup(store_path, sys.stdout.buffer)
