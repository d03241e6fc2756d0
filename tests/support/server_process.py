"""The entry point of forked test servers. The fork server imports this module once, which loads the libraries."""

import os

import app.server.run  # noqa: F401
from app.cli import main
from inference.pipeline import compile_kernels

compile_kernels()


def run_server(environment, log_path):
    """Run `steadfit serve` with `environment`, and redirect its standard output and error to `log_path`."""
    os.environ.clear()
    os.environ.update(environment)
    with open(log_path, "w") as log_file:
        for descriptor in (1, 2):
            os.dup2(log_file.fileno(), descriptor)
    main(["serve"])
