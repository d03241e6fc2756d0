"""Writable cache directories for numba and matplotlib when the installation and the home directory are read-only."""

import atexit
import os
import shutil
import stat
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from inference.core.errors import InputError

_SHARED_MEMORY_DIRECTORY = "/dev/shm"  # still writable under `docker run --read-only`


def configure_numba_cache(source_file: str) -> None:
    """Make the kernels in the directory of `source_file` cacheable. Child processes inherit the setting.

    A read-only NUMBA_CACHE_DIR is copied, because numba writes on every cache miss, as on another CPU model.
    """
    from numba.core import caching, config

    def is_available(locator: Any) -> bool:
        return locator.from_function(configure_numba_cache, source_file) is not None

    if is_available(caching.UserProvidedCacheLocator):
        return
    subdirectory = caching.UserProvidedCacheLocator.get_suitable_cache_subpath(source_file)
    configured = os.getenv("NUMBA_CACHE_DIR")
    if configured and _is_trusted(precompiled := Path(configured, subdirectory).resolve(), source_file):
        destination = _create_private_directory() / "numba" / subdirectory
        destination.mkdir(parents=True)
        for path in precompiled.glob("*.nb[ic]"):
            shutil.copyfile(path, destination / path.name)
    elif is_available(caching.InTreeCacheLocator) or is_available(caching.UserWideCacheLocator):
        return
    os.environ["NUMBA_CACHE_DIR"] = str(_create_private_directory() / "numba")
    config.reload_config()


def configure_matplotlib_cache() -> None:
    """Call before importing matplotlib, whose own fallback logs warnings and fails on a read-only root file system."""
    directories = [
        os.getenv("MPLCONFIGDIR") or os.path.join(os.getenv(variable) or os.path.expanduser(default), "matplotlib")
        for variable, default in (("XDG_CONFIG_HOME", "~/.config"), ("XDG_CACHE_HOME", "~/.cache"))
    ]
    if not all(_is_writable(Path(directory).absolute()) for directory in directories):
        os.environ["MPLCONFIGDIR"] = str(_create_private_directory() / "matplotlib")


def _is_writable(directory: Path) -> bool:
    """Whether `directory` can be written to, or else created."""
    return os.access(next(filter(os.path.exists, (directory, *directory.parents)), directory), os.W_OK)


def _is_trusted(directory: Path, source_file: str) -> bool:
    """Numba unpickles its cache, so only root, this user and the owner of `source_file` may be able to modify it."""
    if os.name != "posix":
        return False
    owners = {0, os.geteuid(), os.stat(source_file).st_uid}
    try:
        contents = [path.stat() for path in (directory, *directory.iterdir())]
        parents = [path.stat() for path in directory.parents]
    except OSError:
        return False
    replaceable = contents + [status for status in parents if not status.st_mode & stat.S_ISVTX]
    return (
        all(status.st_uid in owners for status in contents + parents)
        and not any(status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) for status in replaceable)
        and all(os.access(path, os.R_OK) for path in directory.iterdir())
    )


@cache
def _create_private_directory() -> Path:
    """A directory with a random name and mode 0700, removed at exit."""
    try:
        tempfile.gettempdir()
    except FileNotFoundError:
        os.environ["TMPDIR"] = _SHARED_MEMORY_DIRECTORY  # also for libraries' temporary files, such as openpyxl's
    try:
        directory = tempfile.mkdtemp(prefix="steadfit-")
    except OSError:
        raise InputError("No temporary directory is writable. Set TMPDIR to a writable directory.") from None
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)
