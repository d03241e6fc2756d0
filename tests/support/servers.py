"""Real `steadfit serve` processes on loopback."""

import multiprocessing
import os
import re
import socket
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

_SERVER_MODULE = "support.server_process"


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(predicate, timeout=30):
    """Poll `predicate`, and return its first true value. Fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        assert time.monotonic() < deadline, f"{predicate} is still false after {timeout} s"
        time.sleep(0.02)
    return value


class Server:
    """A server process with its store and log in `directory`. `workers=1` sets STEADFIT_WORKERS, and so on."""

    def __init__(self, directory, **settings):
        self.settings = {"port": find_free_port(), "data_dir": Path(directory) / "data", "debug": True, **settings}
        self.port, self.data_dir = self.settings["port"], self.settings["data_dir"]
        self._log_path = Path(directory) / "server.log"

    def start_process(self, command=None):
        """Run `command`, by default `steadfit serve`, wait until it prints its URL, and return `self`."""
        variables = {f"STEADFIT_{name.upper()}": str(value) for name, value in self.settings.items()}
        self._log_path.write_text("")
        self.process = self._create_process(command, os.environ | variables)
        self.url = wait_until(self._find_announced_url, timeout=300)
        return self

    def _create_process(self, command, environment):
        with self._log_path.open("w") as log_file:
            command = command or (sys.executable, "-m", "app", "serve")
            return subprocess.Popen(command, env=environment, stdout=log_file, stderr=log_file)

    def _find_announced_url(self):
        assert self.process.poll() is None, self.read_log()
        match = re.search(r"ready at (\S+)\n", self.read_log())
        return match and match[1]

    def read_log(self):
        return self._log_path.read_text()

    def stop_process(self):
        """Send SIGTERM and return the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


class ForkedServer(Server):
    """A server that is forked from a process with the libraries loaded, which saves about four CPU seconds."""

    def _create_process(self, command, environment):
        if command or "forkserver" not in multiprocessing.get_all_start_methods():
            return super()._create_process(command, environment)
        return _ForkedProcess(environment, self._log_path)


class _ForkedProcess:
    """The part of the interface of `subprocess.Popen` that the tests use."""

    def __init__(self, environment, log_path):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([_SERVER_MODULE])
        self._process = context.Process(target=_run_forked_server, args=(environment, log_path))
        self._process.start()
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        return self._process.exitcode


def _run_forked_server(environment, log_path):
    import_module(_SERVER_MODULE).run_server(environment, log_path)
