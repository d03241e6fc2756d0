"""Atomic output of a set of files to a directory or a zip file. Existing files are overwritten only with `force`."""

import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from inference.core.errors import InputError

type Files = Iterable[tuple[str, bytes]]  # relative path with forward slashes, and content


def check_output_path(target: Path, force: bool) -> None:
    """Raise InputError if `write_files` would refuse `target`. Call it before a slow fit, to fail early."""
    with _convert_os_errors(target):
        if target.exists() and target.is_dir() == _is_zip_path(target):
            mismatch = "a directory, not a zip" if target.is_dir() else "a file, not a directory"
            raise InputError(f"{str(target)!r} is {mismatch}. Choose another name.")
        if not force and target.exists() and (target.is_file() or any(target.iterdir())):
            raise InputError(
                f"{str(target)!r} already holds something. Choose another name, "
                "or overwrite with --force (in Python, force=True)."
            )


def write_files(target: Path, files: Files, force: bool = False, stale_names: Iterable[str] = ()) -> None:
    """Write all of `files` or, on an error, change nothing.

    Args:
        target: A zip file if its name ends in ".zip", otherwise a directory.
        force: Whether `target` may be an existing zip file or a non-empty directory.
        stale_names: Relative paths of files to delete from the directory. Its other files are kept.
    """
    check_output_path(target, force)
    with _convert_os_errors(target):
        target = target.resolve()
        # Staging on the file system of `target` makes each move an atomic rename.
        existing_directory = next(path for path in (target, *target.parents) if path.is_dir())
        with TemporaryDirectory(prefix=".steadfit-", dir=existing_directory) as temporary_directory:
            staging_path = Path(temporary_directory, "new")
            (write_zip if _is_zip_path(target) else _write_directory)(files, staging_path)
            if target.is_dir():
                _merge_directory(staging_path, target, Path(temporary_directory), set(stale_names))
            else:
                check_output_path(target, force)  # another process may have created it since the first check
                target.parent.mkdir(parents=True, exist_ok=True)
                staging_path.replace(target)


def write_zip(files: Files, destination: Path | IO[bytes]) -> None:
    with zipfile.ZipFile(destination, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files:
            archive.writestr(name, content)


def _is_zip_path(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _write_directory(files: Files, destination: Path) -> None:
    for name, content in files:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (destination / name).write_bytes(content)


def _merge_directory(staging_directory: Path, target: Path, backup_directory: Path, stale_names: set[str]) -> None:
    """Move replaced and stale files to `backup_directory`, then staged files to `target`. Roll back if a move fails."""
    names = [path.relative_to(staging_directory) for path in staging_directory.rglob("*") if path.is_file()]
    # `stale_names` come from an untrusted manifest, so they only filter the listing of the directories being written.
    existing_paths = (path for parent in {name.parent for name in names} for path in (target / parent).glob("*"))
    old_paths = {
        path for path in existing_paths if path.relative_to(target).as_posix() in stale_names and path.is_file()
    }
    old_paths |= {target / name for name in names if os.path.lexists(target / name)}
    if directory := next((path for path in old_paths if path.is_dir()), None):
        raise InputError(
            f"The directory {str(directory)!r} has the name of a file in the export. Move it, or choose another name."
        )
    moves = [(path, backup_directory / str(index)) for index, path in enumerate(old_paths)]
    moves += [(staging_directory / name, target / name) for name in names]
    with ExitStack() as rollback:
        for source, destination in moves:
            if not destination.parent.exists():
                destination.parent.mkdir(parents=True)
                rollback.callback(destination.parent.rmdir)
            source.replace(destination)
            rollback.callback(destination.replace, source)
        rollback.pop_all()


@contextmanager
def _convert_os_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {str(target)!r}: {error.strerror}. Nothing was changed. "
            "Choose another path, or free some disk space."
        ) from None
