"""Decorators that compile kernels with shared numba options."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from inference.core.cache_directories import configure_numba_cache

# Walkers are processed in blocks of this size, which keeps a kernel's working arrays in the L1 cache.
BLOCK_SIZE = 256

_SOURCE_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))

configure_numba_cache(__file__)


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that is callable from Python, releases the GIL and is cached on disk."""
    return _compile_function(_append_source_checksum(function), cache=True, nogil=True)


def compile_reduction[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel whose floating-point sums may be reassociated, which lets reductions vectorise."""
    options = {"cache": True, "nogil": True, "fastmath": {"contract", "reassoc"}}
    return _compile_function(_append_source_checksum(function), **options)


def compile_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that is inlined into kernels. It has no reference counting, so it must not allocate."""
    return _compile_function(function, forceinline=True, _nrt=False)


def _append_source_checksum[Function: Callable[..., Any]](function: Function) -> Function:
    """Make the cache key depend on every kernel module; numba checks only the file that defines `function`."""
    function.__qualname__ += f"_{_SOURCE_CHECKSUM}"
    return function


def _compile_function[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    # Full fastmath would assume that no value is infinite, but log densities can be.
    options = {"error_model": "numpy", "fastmath": {"contract"}, **options}
    return cast(Function, numba.njit(**options)(function))
