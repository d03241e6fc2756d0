"""The bundle of a result (figures, tables, report, methods) and its reader. This package runs no fit."""

from typing import TYPE_CHECKING

from inference.core.cache_directories import configure_matplotlib_cache
from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.export.bundle import generate_bundle_files, save_bundle
    from inference.export.bundle_reader import Bundle, is_bundle, read_bundle
    from inference.export.output_directory import check_output_path, write_zip
    from inference.export.spreadsheets import to_csv
    from inference.export.status import format_status_warning, get_status

__all__ = [
    "Bundle",
    "check_output_path",
    "format_status_warning",
    "generate_bundle_files",
    "get_status",
    "is_bundle",
    "read_bundle",
    "save_bundle",
    "to_csv",
    "write_zip",
]

__getattr__ = create_lazy_getattr(__name__)

configure_matplotlib_cache()
