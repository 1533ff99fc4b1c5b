"""Imports run one way, and the quick commands stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ("dsl", "inference", "recognizers")  # each may import only those after it


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: the kernel cache follows absolute imports only"
            yield node.module


@pytest.mark.parametrize("layer", LAYERS)
def test_no_layer_imports_one_above_it(layer):
    forbidden = {*LAYERS[: LAYERS.index(layer)], "tests", "benchmarks"}
    paths = sorted((ROOT / layer).rglob("*.py"))
    assert paths
    assert [(p, name) for p in paths for name in imported_by(p) if name.split(".")[0] in forbidden] == []


def test_check_loads_no_heavy_library():
    code = (
        "import sys; from dsl.commands import main; assert main(['check', 'array.grammar']) == 0;"
        "print(*{'numba', 'numpy', 'scipy', 'PIL', 'onnxruntime'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == ""
