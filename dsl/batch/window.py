"""Keeping workers busy with a bounded number of tasks in flight."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dsl.batch.job import Task

TASKS_PER_WORKER = 4  # enough that one slow image does not idle the others


def in_order(
    tasks: Iterable[Task], submit: Callable[[Task], Any], workers: Callable[[], int]
) -> Iterator[tuple[Task, Any]]:
    """Each task with its future, while later ones are already running."""
    pending: deque[tuple[Task, Any]] = deque()
    for task in tasks:
        pending.append((task, submit(task)))
        while len(pending) >= TASKS_PER_WORKER * workers():
            yield pending.popleft()
    while pending:
        yield pending.popleft()
