"""Counts the compilations of a new process, which the disk cache should make zero."""

import subprocess
import sys

from inference.pipeline import compile_kernels

_SCRIPT = """
from numba.core import event
from inference.pipeline import compile_kernels
with event.install_recorder("numba:compile") as recorder:
    compile_kernels()
print(len(recorder.buffer))
"""


def count_compilations_in_second_process() -> int:
    compile_kernels()
    return int(subprocess.check_output([sys.executable, "-c", _SCRIPT], text=True))
