import subprocess
import sys

import pytest


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"]])
def test_help_loads_nothing_slow(arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "app", *arguments], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "Usage: steadfit" in run.stdout
    assert "typer" in loaded
    assert loaded & {"numba", "pandas", "panel", "bokeh", "scipy.special", "scipy.fft"} == set()
