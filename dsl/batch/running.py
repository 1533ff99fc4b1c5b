"""Running a job over images, wherever the user asked, with progress on a terminal."""

import importlib.util
import os
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from attrs import frozen

from dsl.batch.job import Job, Outcome, Task
from dsl.batch.local import run_locally
from dsl.batch.naming import common_folder
from recognizers.errors import InputError
from recognizers.evidence.looks import Map


@frozen
class Batch:
    job: Job
    maps: Path | None = None
    jobs: int | None = None  # None for all cores
    scheduler: str | None = None

    def __attrs_post_init__(self) -> None:
        if self._mapped and not self.maps:
            raise InputError(f"`{self._mapped[0]}` takes its evidence from `Map()`, so --maps DIR is needed")
        for folder in (self.maps / terminal for terminal in self._mapped if self.maps):
            if not folder.is_dir():
                raise InputError(f"{folder}: there is no such folder of maps")

    @property
    def _mapped(self) -> list[str]:
        looks = self.job.program.looks
        return [look.terminal for look in looks if any(isinstance(term.source, Map) for term in look.terms)]

    def task(self, image: str, root: Path) -> Task:
        """Maps are filed like the images below `root`, or else all in one folder."""
        path, maps = Path(image).absolute(), {}
        for terminal in self._mapped:
            assert self.maps
            folder = self.maps.absolute() / terminal
            nested = folder / os.path.relpath(path.parent, root) / f"{path.stem}.png"
            maps[terminal] = nested if nested.is_file() else folder / nested.name
        return Task(image, path, maps)

    def run(self, images: Sequence[str], root: Path | None = None) -> Generator[Outcome, None, None]:
        """Outcomes in order. Each error is also told on standard error."""
        root = root or (common_folder(images) if self.maps else Path())
        tasks = (self.task(image, root) for image in images)
        with closing(self._outcomes(tasks, len(images))) as outcomes:
            for outcome in _with_progress(outcomes, len(images)):
                if outcome.error:
                    print(f"{outcome.image}: {outcome.error}", file=sys.stderr)
                yield outcome

    def _outcomes(self, tasks: Iterator[Task], count: int) -> Generator[Outcome, None, None]:
        if not self.scheduler:
            return run_locally(self.job, tasks, min(self.jobs or _cores(), count - 1))
        if not importlib.util.find_spec("distributed"):
            raise InputError("--scheduler needs the `dask` extra: pip install '.[dask]'")
        from dsl.batch.cluster import run_on_cluster

        return run_on_cluster(self.job, tasks, self.scheduler)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _with_progress(outcomes: Iterator[Outcome], total: int) -> Iterator[Outcome]:
    if total < 2 or not sys.stderr.isatty():
        yield from outcomes
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # it would start a thread
    with tqdm(total=total, unit="image", leave=False) as bar:
        for outcome in outcomes:
            bar.update()
            bar.clear()  # the caller may print
            yield outcome
            bar.refresh()
