"""Reads the manifest and the data of a bundle. Only JSON is parsed, and no plotting library is imported."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from inference.core.errors import InputError
from inference.export.manifest import Manifest, deserialize_manifest
from inference.export.table_json import deserialize_table
from inference.tables import Table
from inference.tables.limits import MAX_BYTES

MANIFEST_FILE, DATA_FILE = "analysis.json", "data.json"
MAX_UNCOMPRESSED_BYTES = {MANIFEST_FILE: 32 * 1024**2, DATA_FILE: 2 * MAX_BYTES}

type BundleSource = str | Path | bytes  # the path of a directory or a zip file, or the contents of a zip file
_CORRUPTION_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    EOFError,
    ImportError,
)


@dataclass(frozen=True)
class Bundle(Manifest):
    table: Table


def is_bundle(data: bytes) -> bool:
    """Return whether `data` is a zip file with a manifest, as opposed to a table or a workbook."""
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return _find_member(archive, MANIFEST_FILE) is not None
    except (zipfile.BadZipFile, *_CORRUPTION_ERRORS):
        return False


def read_manifest(source: BundleSource) -> Manifest:
    """Return the manifest of a bundle without reading its data. `source` is as for `read_bundle`."""
    with _load_json(source, MANIFEST_FILE) as record:
        return deserialize_manifest(record)


def read_bundle(source: BundleSource) -> Bundle:
    """Return the settings (`analysis`, `style`) and the data (`table`) of a bundle.

    Args:
        source: The path of the bundle's directory or zip file, or the contents of the zip file.

    Raises:
        InputError: If the bundle is incomplete, corrupt, too large or of a newer format.
    """
    manifest = read_manifest(source)
    with _load_json(source, DATA_FILE) as record:
        return Bundle(**vars(manifest), table=deserialize_table(record))


@contextmanager
def _load_json(source: BundleSource, name: str) -> Iterator[Any]:
    """Yield the parsed file `name`. Errors in reading it, and errors in the `with` block, become InputError."""
    source_label = "The zip" if isinstance(source, bytes) else repr(str(source))
    max_bytes = MAX_UNCOMPRESSED_BYTES[name]
    try:
        with _open_file(source, name) as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise InputError(f"The bundle's {name} is larger than the limit of {max_bytes // 1024**2} MB.")
        yield json.loads(content)
    except InputError:
        raise
    except (OSError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{source_label} is not a whole bundle: its {name} cannot be read ({cause}). "
            "Give the directory or the zip that an export wrote."
        ) from None
    except (zlib.error, *_CORRUPTION_ERRORS) as error:
        raise InputError(
            f"The bundle's {name} is damaged ({error!s:.100}). Use another copy, or export again."
        ) from None


@contextmanager
def _open_file(source: BundleSource, name: str) -> Iterator[IO[bytes]]:
    container = BytesIO(source) if isinstance(source, bytes) else Path(source).expanduser()
    if isinstance(container, Path) and container.is_dir():
        with (container / name).open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(container) as archive:
        member = _find_member(archive, name)
        # Other compression methods decompress a whole block at once, which would bypass the size limit.
        if member is None or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("missing, or not packed as an ordinary zip")
        with archive.open(member) as member_file:
            yield member_file


def _find_member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo | None:
    """Search the root and the top-level directories, because a user may have zipped the bundle's directory."""
    return next((member for member in archive.infolist() if member.filename.split("/", 1)[-1] == name), None)
