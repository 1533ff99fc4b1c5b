"""A batch on this machine's cores.

Workers are processes: part of each parse is Python, and threads would queue for the interpreter.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager

from dsl.batch.job import Job, Outcome, Parser, Task
from dsl.batch.window import in_order
from recognizers.errors import InputError

_parser: Parser | None = None  # of a worker process


def run_locally(job: Job, tasks: Iterator[Task], workers: int) -> Generator[Outcome, None, None]:
    """Outcomes in the order of the tasks."""
    parser = Parser(job)
    # The first parse happens here, so that kernels compile or load once and forked workers inherit them.
    for task in tasks:
        with _ending_at_once_on_interrupt():
            outcome = parser(task)
        yield outcome
        if outcome.result:
            yield from _run_in_pool(parser, tasks, workers) if workers > 1 else map(parser, tasks)


@contextmanager
def _ending_at_once_on_interrupt() -> Iterator[None]:
    """The compiler runs for seconds without looking at signals, and may swallow a KeyboardInterrupt."""
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (is_usual and threading.current_thread() is threading.main_thread()):
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _run_in_pool(parser: Parser, tasks: Iterator[Task], workers: int) -> Iterator[Outcome]:
    can_fork = sys.platform == "linux"
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (parser if can_fork else parser.job,))
    is_finished = False
    try:
        for _, future in in_order(tasks, lambda task: pool.submit(_work, task), lambda: workers):
            yield future.result()
        is_finished = True
    except BrokenExecutor:
        raise InputError(
            "a worker process was killed, perhaps for lack of memory; try fewer --jobs"
        ) from None
    finally:
        pool.shutdown(wait=is_finished, cancel_futures=True)


def _start_worker(given: Parser | Job) -> None:
    global _parser
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _parser = given if isinstance(given, Parser) else Parser(given)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _work(task: Task) -> Outcome:
    assert _parser is not None
    return _parser(task)
