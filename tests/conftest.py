"""What all tests share: quick seeded property tests, the real data if present, and the command line."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")

# No deadlines: an example may have to wait for a kernel to compile.
settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds `data/` and `bench/`."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the annotated photographs in ../shared")
    return folder


@pytest.fixture
def cli(capsys):
    """Runs a command in this process: `cli("check", path)` has `.status`, `.out` and `.err`."""
    from dsl.commands import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
