"""What only real processes show: workers, signals, pipes and a Dask cluster on loopback."""

import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.usefixtures("project"),
    pytest.mark.skipif(sys.platform != "linux", reason="signals"),
]
PARSE = ("parse", "tiles.grammar", "@list.txt", "--format", "jsonl", "--effort", 0.3)
IMAGES = ["photos/1.png", "photos/2.png", "gone.png", "photos/3.png"]
REPEATS = 25


@pytest.fixture
def expected(project, cli, records):
    """The results of one job in this process. It also leaves the kernels compiled."""
    Path("list.txt").write_text("\n".join(IMAGES))
    once = records(cli(*PARSE, "--jobs", 1).out)
    Path("list.txt").write_text("\n".join(IMAGES * REPEATS))
    return once * REPEATS


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_lines(name, count):
    return Path(name).exists() and Path(name).read_text().count("\n") >= count


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_run_resumes_to_the_same_results(start, cli, records, expected, stop, status):
    Path("list.txt").write_text("\n".join(IMAGES * 1000))
    process = start(*PARSE, "--jobs", 2, "-o", "out.jsonl")
    wait_for(lambda: has_lines("out.jsonl", 6))
    os.killpg(process.pid, signal.SIGSTOP)
    assert "another run is writing" in cli(*PARSE, "-o", "out.jsonl", "--resume").err
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)  # as a terminal does, and `kill`
    os.killpg(process.pid, signal.SIGCONT)
    _, errors = process.communicate()  # this returns only when the workers have gone too
    assert process.returncode == status
    assert "Traceback" not in errors
    repeats = Path("out.jsonl").read_text().count("\n") // len(IMAGES) + 3
    Path("list.txt").write_text("\n".join(IMAGES * repeats))
    assert cli(*PARSE, "--jobs", 1, "-o", "out.jsonl", "--resume").status == 1
    assert records(Path("out.jsonl").read_text()) == expected[: len(IMAGES)] * repeats


def test_a_closed_pipe_is_quiet_and_a_users_modules_are_not_imported(start, expected):
    for name in ("inference", "recognizers", "lark", "random"):
        Path(f"{name}.py").write_text("raise SystemExit('a file of the user ran')")
    Path("list.txt").write_text("photos/1.png\n" * 5000)
    process = start(*PARSE, "--jobs", 1)
    assert json.loads(process.stdout.readline())["image"] == "photos/1.png"
    assert len(list(Path(f"/proc/{process.pid}/task").iterdir())) == 1
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_a_full_disk_is_one_line(start):
    with Path("/dev/full").open("w") as full:
        process = start("check", "tiles.grammar", stdout=full)
    assert process.communicate()[1] == "cannot write the output: No space left on device\n"
    assert process.returncode == 1


def test_dask_gives_the_same_results_though_a_worker_is_killed(start, records, expected, tmp_path):
    pytest.importorskip("distributed")
    with (tmp_path / "dask.log").open("w") as log:
        common = ("--host", "127.0.0.1", "--scheduler-file", "dask.json", "--no-dashboard")
        common += ("--dashboard-address", "127.0.0.1:0")
        start(*common, "--port", 0, module="distributed.cli.dask_scheduler", stdout=log, stderr=log)
        wait_for(lambda: has_lines("dask.json", 3))
        options = (*common, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path / "workers")
        workers = [
            start(*options, module="distributed.cli.dask_worker", stdout=log, stderr=log) for _ in "ab"
        ]
    wait_for(lambda: (tmp_path / "dask.log").read_text().count("Registered to") == 2)
    process = start(*PARSE, "--scheduler", json.loads(Path("dask.json").read_text())["address"])
    first = [process.stdout.readline() for _ in range(10)]
    workers[0].kill()
    assert records("".join(first) + process.stdout.read()) == expected
    assert process.wait() == 1


def test_dask_workers_need_none_of_the_clients_files(cli, records, monkeypatch):
    distributed = pytest.importorskip("distributed")
    from dsl.batch import cluster
    from dsl.sources import SHIPPED

    shutil.copy(SHIPPED / "models/haar-windows.npz", "model.npz")
    Path("haar.grammar").write_text(
        Path("tiles.grammar").read_text().replace(")\n", ') + 0.1 * Haar("model.npz")\n', 1)
    )
    words = ("parse", "haar.grammar", *IMAGES[1:], "--format", "jsonl", "--effort", 0.3)
    expected = records(cli(*words, "--jobs", 1).out)

    def hiding_the_model(shipment, worker, setup=cluster._Shipment.setup):
        Path("model.npz").unlink()
        setup(shipment, worker)

    monkeypatch.setattr(cluster._Shipment, "setup", hiding_the_model)
    monkeypatch.setattr(cluster, "_parse_shared", lambda *_: None)
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as local:
        assert records(cli(*words, "--scheduler", local.scheduler_address).out) == expected
