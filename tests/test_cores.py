import os
import subprocess
import sys

import pytest

from inference.core import parallel
from inference.core.cancellation import cancellation_scope


@pytest.mark.parametrize(("count", "done_at_pauses"), [(1, [0, 1, 2, 3, 4, 5, 6]), (3, [0, 3, 6]), (64, [0])])
def test_results_keep_their_order_and_the_work_can_pause_between_rounds(monkeypatch, count, done_at_pauses):
    monkeypatch.setattr(parallel, "CORE_COUNT", count)
    done, pauses = [], []

    with cancellation_scope(lambda: pauses.append(len(done))):
        squares = parallel.map_parallel(lambda part: done.append(part) or part**2, range(7))
    assert squares == [0, 1, 4, 9, 16, 25, 36]
    assert pauses == done_at_pauses


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="The platform has no CPU affinity.")
def test_the_core_count_follows_cpu_affinity():
    script = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from inference.core.parallel import CORE_COUNT; print(CORE_COUNT)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
