"""A progress bar, for a terminal only."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TaskProgressColumn, TimeElapsedColumn


@contextmanager
def show_progress_bar(*columns: str | ProgressColumn) -> Iterator[Callable[[float, float], None]]:
    """Show a progress bar on standard error, and yield a function that sets its (completed, total)."""
    console, is_disabled = Console(stderr=True), not sys.stderr.isatty()
    with Progress("Fitting", BarColumn(), *columns, console=console, transient=True, disable=is_disabled) as bar:
        task = bar.add_task("", total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total)


def consume_with_progress[T](items: Iterable[T], get_progress: Callable[[T], float] = attrgetter("progress")) -> T:
    """Exhaust `items` and return the last one. `get_progress` maps an item to the completed fraction."""
    with show_progress_bar(TaskProgressColumn(), TimeElapsedColumn()) as set_progress:
        for item in items:
            set_progress(get_progress(item), 1)
    return item
