"""`save_loop.py DIR [MAX_FILE_BYTES]`: for each input line, fork a process that saves until it is killed or fails.

A line holds the seconds after the first save at which SIGALRM terminates the process, with no handler and no cleanup;
0 sets no timer. The process prints its pid, then each confirmed id. The parent prints "ended" after it has exited.
Forking avoids repeating the imports.
"""

import os
import resource
import signal
import sys
from hashlib import sha256
from pathlib import Path

from app.store.database import Database
from app.store.records import AnalysisInput
from inference import Analysis, InputError
from inference.tables import Dialect
from support.store import create_repository


def write_line(line):
    os.write(1, f"{line}\n".encode())


def save_random_file(repository):
    content = os.urandom(100_000)
    digest = sha256(content).hexdigest()
    analysis_input = AnalysisInput("random", content, Dialect(), Analysis())
    write_line(repository.save_analysis(digest, analysis_input, digest.encode()).id)


def save_until_stopped(kill_delay, directory, max_file_bytes=None):
    write_line(os.getpid())
    repository = create_repository(Database(Path(directory)), "ada", quota_mb=500)
    if max_file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(max_file_bytes), int(max_file_bytes)))
    save_random_file(repository)
    signal.setitimer(signal.ITIMER_REAL, kill_delay)
    while True:
        save_random_file(repository)


for input_line in sys.stdin:
    if os.fork() == 0:
        try:
            save_until_stopped(float(input_line), *sys.argv[1:])
        except InputError as error:
            write_line(error)
        finally:
            os._exit(0)
    os.wait()
    write_line("ended")
