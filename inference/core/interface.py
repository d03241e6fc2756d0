"""Lazy package interfaces (PEP 562), so that `steadfit --help` imports neither numba, pandas nor matplotlib."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from inspect import getsource
from typing import Any


def create_lazy_getattr(package_name: str) -> Callable[[str], Any]:
    """Return a module `__getattr__` that performs a package's `if TYPE_CHECKING:` imports on first use."""

    @cache
    def find_source_modules() -> dict[str, str]:
        nodes = ast.walk(ast.parse(getsource(sys.modules[package_name])))
        imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
        return {alias.name: str(node.module) for node in imports for alias in node.names}

    def get_attribute(name: str) -> Any:
        if name not in sys.modules[package_name].__all__:
            raise AttributeError(f"module {package_name!r} has no attribute {name!r}")
        return getattr(import_module(find_source_modules()[name]), name)

    return get_attribute
