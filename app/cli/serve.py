"""`steadfit serve`, and the data directory that it shares with `users` and `backup`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli.startup import suspend_garbage_collection
from app.store.database import FILE_NAME, Database
from inference import InputError

DataDirectoryOption = Annotated[
    Path | None, Option(metavar="DIR", help="Where accounts and saved work are kept.  [default: ~/.steadfit]")
]


def serve(
    address: Annotated[
        str | None, Option(help="Any address but loopback turns the login on.  [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, Option(help="0 picks a free port.  [default: 5006]")] = None,
    data_dir: DataDirectoryOption = None,
) -> None:
    """Start the dashboard."""
    from app.settings import Settings

    settings = Settings.load_from_environment(address=address, port=port, data_dir=data_dir)
    with suspend_garbage_collection():
        from app.server import run

    run.run_server(settings)


def find_store(data_dir: Path | None, must_exist: bool = True) -> Path:
    """Return the path of the database file in `data_dir`, or in the configured data directory."""
    from app.settings import Settings

    path = Settings.load_from_environment(data_dir=data_dir).data_dir.expanduser() / FILE_NAME
    if must_exist and not path.exists():
        raise InputError(f"There is no store in {path.parent}. Give the --data-dir that the server uses.")
    return path


def open_store(data_dir: Path | None, create: bool = False) -> closing[Database]:
    return closing(Database(find_store(data_dir, must_exist=not create).parent))
