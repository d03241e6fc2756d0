"""Calls on Dask workers, whose version of Steadfit may differ from the client's or be missing.

A task is `pickle.loads` applied to bytes, so Dask itself deserializes only the standard library. The scheduler then
needs no Steadfit, and a worker without it fails the task with an ImportError instead of dropping its connection.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

from inference.core.errors import InputError

INSTALL_COMMANDS = "`uv sync --extra dask` or `uv tool install --python 3.14 '.[dask]'`"


def serialize_call[Task](function: Callable[[Task], object], task: Task) -> bytes:
    """Unpickling the result checks the version of Steadfit and returns `function(task)`."""
    return pickle.dumps(_Call(_get_version(), pickle.dumps((function, task))))


def describe_worker_error(cause: str, client_version: str | None = None) -> str:
    return (
        f"A Dask worker {cause}. "
        f"Install Steadfit {client_version or _get_version()} on every worker, with {INSTALL_COMMANDS}."
    )


def run_call(client_version: str, payload: bytes) -> Any:
    """Clients of other versions call this function, so its module, name and signature must not change."""
    if _get_version() != client_version:
        raise InputError(describe_worker_error(f"has Steadfit {_get_version()}", client_version))
    function, task = pickle.loads(payload)
    return function(task)


@dataclass(frozen=True)
class _Call:
    client_version: str
    payload: bytes

    def __reduce__(self) -> tuple[Callable[[str, bytes], Any], tuple[str, bytes]]:
        return run_call, (self.client_version, self.payload)


@cache
def _get_version() -> str:
    return version("steadfit")
