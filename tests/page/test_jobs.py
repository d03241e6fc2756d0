"""The order, cancellation and delivery of background jobs."""

from queue import Queue
from threading import Event, current_thread

import pytest

from app.scheduling.jobs import Job, JobRunner
from inference import Analysis
from inference.core.cancellation import raise_if_cancelled
from inference.pipeline import drop_unused_priors

TIMEOUT = 10


@pytest.fixture
def callbacks():
    return Queue()


@pytest.fixture
def runner(callbacks):
    return JobRunner(callbacks.put)


def create_job(generate_results, results):
    """Return a job that appends its results and its error to `results`."""
    return Job(generate_results, results.append, results.append)


class BlockingTask:
    """Blocks the worker until `release_event` is set. `has_completed` stays false if its job was cancelled."""

    def __init__(self):
        self.start_event, self.release_event, self.has_completed = Event(), Event(), False

    def __call__(self):
        self.start_event.set()
        self.release_event.wait(TIMEOUT)
        raise_if_cancelled()
        self.has_completed = True
        return []


def test_a_posted_result_is_not_delivered_after_a_newer_job_starts(runner, callbacks):
    results = []
    runner.start_job(create_job(lambda: ["old"], results))
    deliver_old_result = callbacks.get(timeout=TIMEOUT)
    runner.start_job(create_job(lambda: ["new"], results))
    deliver_old_result()
    while not results:
        callbacks.get(timeout=TIMEOUT)()
    assert results == ["new"]


def test_a_slow_page_receives_only_the_newest_result(runner, callbacks):
    results, end_event = [], Event()

    def generate_numbers():
        yield from range(100)
        end_event.set()

    runner.start_job(create_job(generate_numbers, results))
    assert end_event.wait(TIMEOUT)
    callbacks.get(timeout=TIMEOUT)()
    assert results == [99]
    assert callbacks.empty()


@pytest.mark.parametrize(
    ("submit_job", "completes_running_job"), [(JobRunner.start_job, False), (JobRunner.enqueue_job, True)]
)
def test_only_the_last_pending_job_runs(runner, callbacks, submit_job, completes_running_job):
    task, executed_indices = BlockingTask(), []
    submit_job(runner, create_job(task, []))
    assert task.start_event.wait(TIMEOUT)
    for index in range(100):
        submit_job(runner, create_job(lambda index=index: [executed_indices.append(index)], []))
    task.release_event.set()
    callbacks.get(timeout=TIMEOUT)
    assert executed_indices == [99]
    assert task.has_completed == completes_running_job


def test_the_generator_of_a_cancelled_job_is_closed_on_its_worker(runner, callbacks):
    thread_names = Queue()

    def generate_forever():
        try:
            while True:
                yield
        finally:
            thread_names.put(current_thread().name)

    runner.start_job(create_job(generate_forever, []))
    callbacks.get(timeout=TIMEOUT)
    runner.cancel_jobs()
    assert thread_names.get(timeout=TIMEOUT) == "steadfit-job"


def test_an_error_is_delivered_and_the_next_job_runs(runner, callbacks):
    results = []
    for generate_results in (lambda: [1 / 0], lambda: ["result"]):
        runner.start_job(create_job(generate_results, results))
        callbacks.get(timeout=TIMEOUT)()
    assert isinstance(results[0], ZeroDivisionError)
    assert results[1] == "result"


def test_only_the_priors_of_the_selected_model_are_passed_on():
    analysis = Analysis(y="v", likelihood="gaussian", priors={"mu": "normal(0,1)", "f_bad": "beta(1,9)"})
    assert drop_unused_priors(analysis).priors == {"mu": "normal(0,1)"}
