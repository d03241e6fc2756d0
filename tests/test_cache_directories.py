"""A copy of the installation with one trivial kernel, run in a subprocess that permission bits apply to."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inference

pytestmark = pytest.mark.slow

# Root ignores permission bits unless it drops this capability.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
KERNEL_SOURCE = """
from inference.kernels.jit import compile_kernel

@compile_kernel
def increment(value):
    return value + 1
"""
KERNEL_SCRIPT = """
import json
from inference.kernels.example import increment

result, stats = increment(ARGUMENT), increment.stats
print(json.dumps({"result": result, "hit_count": stats.cache_hits.total(), "cache_path": stats.cache_path}))
"""


def run_script(root, script, **variables):
    environment = {"PATH": os.environ["PATH"], "HOME": root / "home", "TMPDIR": root / "temporary", **variables}
    command = [*UNPRIVILEGED, sys.executable, "-B", "-c", script]
    process = subprocess.run(command, cwd=root / "installation", env=environment, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def run_kernel(root, argument=1, **variables):
    return json.loads(run_script(root, KERNEL_SCRIPT.replace("ARGUMENT", repr(argument)), **variables))


def make_read_only(directory):
    for path in (directory, *directory.rglob("*")):
        path.chmod(0o555)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("read_only")
    package = root / "installation" / "inference"
    shutil.copytree(Path(inference.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernels" / "example.py").write_text(KERNEL_SOURCE)
    (root / "temporary").mkdir()
    (root / "home").mkdir(0o555)
    make_read_only(package.parent)
    run_kernel(root, NUMBA_CACHE_DIR=root / "precompiled")
    make_read_only(root / "precompiled")
    return root


def test_kernels_run_without_a_writable_installation_or_home_directory(root):
    output = run_kernel(root)
    assert output["result"] == 2
    assert Path(output["cache_path"]).is_relative_to(root / "temporary")
    assert list((root / "temporary").iterdir()) == []


def test_a_writable_home_directory_keeps_the_cache(root, tmp_path):
    assert Path(run_kernel(root, HOME=tmp_path)["cache_path"]).is_relative_to(tmp_path)


def test_a_read_only_precompiled_cache_is_loaded(root):
    assert run_kernel(root, NUMBA_CACHE_DIR=root / "precompiled")["hit_count"] == 1


def test_a_miss_in_a_read_only_cache_is_compiled(root):
    assert run_kernel(root, 1.5, NUMBA_CACHE_DIR=root / "precompiled")["result"] == 2.5


@pytest.mark.parametrize(("pattern", "mode"), [(".", 0o557), ("*/*.nbc", 0o464)])
def test_a_read_only_cache_that_other_users_can_modify_is_not_loaded(root, tmp_path, pattern, mode):
    cache_directory = shutil.copytree(root / "precompiled", tmp_path / "cache")
    next(tmp_path.glob(f"cache/{pattern}")).chmod(mode)
    assert run_kernel(root, NUMBA_CACHE_DIR=cache_directory)["hit_count"] == 0


def test_matplotlib_imports_without_warnings_when_the_home_directory_is_read_only(root):
    output = run_script(root, "import inference.export, matplotlib; print(matplotlib.get_cachedir())")
    assert Path(output.strip()).is_relative_to(root / "temporary")
