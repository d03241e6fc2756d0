"""The manifest of a bundle (analysis.json): the settings and versions with which its analysis can be repeated."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from inference.core.errors import InputError
from inference.options.analysis import Analysis, migrate_analysis
from inference.options.style import Style

FORMAT_VERSION = 2
_PACKAGES = ("steadfit", "numpy", "scipy", "numba", "emcee", "pandas")


@cache
def get_versions() -> dict[str, str]:
    """Return the installed versions of Python and of the packages that the results depend on."""
    return {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}


@dataclass(frozen=True)
class Manifest:
    analysis: Analysis
    style: Style
    status: str
    versions: dict[str, str]
    medians: dict[str, float]  # of the saved result, by parameter key
    files: tuple[str, ...]  # relative paths of the bundle's other files

    @property
    def version_note(self) -> str:
        """A sentence that lists the `versions` that differ from the installed ones, or "" if none does."""
        installed = get_versions()
        changes = [
            f"{name} {saved} (now {installed[name]})"
            for name, saved in self.versions.items()
            if installed.get(name, saved) != saved
        ]
        return f"This bundle was made with {', '.join(changes)}, so the numbers may differ a little." if changes else ""


def serialize_manifest(manifest: Manifest) -> dict[str, Any]:
    """Return the JSON form of `manifest`, in format `FORMAT_VERSION`.

    A bundle has both the folded and the unfolded figure, so its `folded` is a boolean: true puts the folded figure
    first, and false selects the order automatically, as None does in a `Style`.
    """
    return {
        "format": FORMAT_VERSION,
        "status": manifest.status,
        "versions": manifest.versions,
        "analysis": manifest.analysis.to_stored(),
        "style": manifest.style.model_dump(mode="json") | {"folded": bool(manifest.style.folded)},
        "medians": manifest.medians,
        "files": manifest.files,
    }


def deserialize_manifest(record: dict[str, Any]) -> Manifest:
    """Invert `serialize_manifest`, for every format up to `FORMAT_VERSION`."""
    if record["format"] > FORMAT_VERSION:
        raise InputError(
            f"This bundle has format version {record['format']}, and this Steadfit reads up to {FORMAT_VERSION}. "
            "Install a newer Steadfit."
        )
    return Manifest(
        Analysis(**migrate_analysis(record["analysis"], record["format"])),
        Style(**record["style"] | {"folded": record["style"].get("folded") or None}),
        str(record["status"]),
        {str(name): str(text) for name, text in record["versions"].items()},
        {str(key): float(median) for key, median in record["medians"].items()},
        tuple(map(str, record["files"])),
    )
