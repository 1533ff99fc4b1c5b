"""A batch on a Dask cluster.

A plugin carries the grammar and its models to each worker once, also to those that join later.
Workers read images from a shared file system if they have one; otherwise each image is sent.
"""

import tempfile
import time
import uuid
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import distributed
from attrs import evolve

from dsl.batch.job import Job, Outcome, Parser, Task
from dsl.batch.window import in_order
from recognizers.errors import InputError
from recognizers.evidence.looks import Model, Term

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 5


class _Shipment(distributed.WorkerPlugin):
    def __init__(self, job: Job) -> None:
        self.name = f"image-grammars-{uuid.uuid4().hex}"
        self.job = job
        self.models = {file: file.read_bytes() for file in job.model_files()}

    def setup(self, worker: Any) -> None:
        self.folder = tempfile.TemporaryDirectory(dir=worker.local_directory)
        moved = _unpacked(self.models, Path(self.folder.name))
        looks = tuple(
            evolve(look, terms=tuple(_relocated(term, moved) for term in look.terms))
            for look in self.job.program.looks
        )
        self.parser = Parser(evolve(self.job, program=evolve(self.job.program, looks=looks)))

    def teardown(self, worker: Any) -> None:
        self.folder.cleanup()


def _relocated(term: Term, moved: Mapping[Path, Path]) -> Term:
    if not isinstance(term.source, Model):
        return term
    return evolve(term, source=evolve(term.source, file=moved[term.source.file]))


def _unpacked(contents: Mapping[Path, bytes], folder: Path) -> dict[Path, Path]:
    moved = {path: folder / f"{number}{path.suffix}" for number, path in enumerate(contents)}
    for path, content in contents.items():
        moved[path].write_bytes(content)
    return moved


def _stamps(task: Task) -> dict[Path, tuple[int, int] | None]:
    """Tells whether a path names the same file on another machine."""
    stamps: dict[Path, tuple[int, int] | None] = dict.fromkeys((task.path, *task.maps.values()))
    for path in stamps:
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_size, int(status.st_mtime)
    return stamps


def _parse_shared(plugin: str, task: Task, stamps: Mapping[Path, object]) -> Outcome | None:
    """None if this worker does not see the client's files."""
    return _parser(plugin)(task) if _stamps(task) == stamps else None


def _parse_sent(plugin: str, task: Task, contents: Mapping[Path, bytes]) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        moved = _unpacked(contents, Path(folder))
        maps = {terminal: moved[path] for terminal, path in task.maps.items()}
        return _parser(plugin)(Task(task.image, moved[task.path], maps))


def _parser(plugin: str) -> Parser:
    return cast(_Shipment, distributed.get_worker().plugins[plugin]).parser


class _Dispatcher:
    def __init__(self, client: distributed.Client, plugin: str, own: Parser) -> None:
        self._client, self._plugin, self._own = client, plugin, own
        self._sends_files = False

    def submit(self, task: Task) -> distributed.Future | None:
        """None for a file that cannot be sent."""
        if not self._sends_files:
            return self._client.submit(_parse_shared, self._plugin, task, _stamps(task), pure=False)
        try:
            contents = {path: path.read_bytes() for path in _stamps(task)}
        except OSError:
            return None
        return self._client.submit(_parse_sent, self._plugin, task, contents, pure=False)

    def outcome(self, task: Task, future: distributed.Future | None) -> Outcome:
        if future is None:
            return self._own(task)  # which words the error
        try:
            outcome = future.result()
        except distributed.KilledWorker:
            return Outcome(task.image, error="every worker that tried this image died")
        if outcome is None:
            self._sends_files = True
        return outcome or self.outcome(task, self.submit(task))


def run_on_cluster(job: Job, tasks: Iterator[Task], address: str) -> Generator[Outcome, None, None]:
    """Outcomes in the order of the tasks."""
    own, shipment = Parser(job), _Shipment(job)  # a bad model is reported here, under its own name
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    @lru_cache(maxsize=1)
    def threads(period: float) -> int:
        return max(sum(client.nthreads().values()), 1)

    try:
        client.register_plugin(shipment)
        dispatcher = _Dispatcher(client, shipment.name, own)
        for task, future in in_order(
            tasks, dispatcher.submit, lambda: threads(time.monotonic() // _RECOUNT_SECONDS)
        ):
            yield dispatcher.outcome(task, future)
    except ImportError as error:
        raise InputError(f"the workers need this release of image-grammars installed: {error}") from None
    except Exception as error:  # Dask tells of a lost scheduler in several ways
        raise InputError(f"the cluster at {address} failed: {error}") from None
    finally:
        with suppress(Exception):
            client.unregister_worker_plugin(shipment.name)
        client.close()
