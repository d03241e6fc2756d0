"""The files that ship with the package (examples, styles, scripts and templates), and their loaders."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def read_text(path: str) -> str:
    """Return the contents of `path`, which is relative to this package."""
    return files(__name__).joinpath(path).read_text("utf-8")


def create_template_environment(directory: str) -> Environment:
    """Return a Jinja environment for a `directory` of this package. It escapes HTML and raises on undefined names."""
    return Environment(
        loader=PackageLoader(__name__, directory),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
