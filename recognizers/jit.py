"""The decorators for all compiled code, and its cache.

numba's own cache returns old code when a callee in another file changes. Here a kernel is filed
under a hash of its module and of every module of this project that it imports.
"""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event
from numba.core.runtime import rtsys
from numba.core.types import unliteral

from recognizers.linking import LinkOnly

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from ((?:inference|recognizers)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate or assign slices."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, is_cached=False, pipeline_class=LinkOnly)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It cannot allocate or assign slices."""
    return _compile(function, _nrt=False)


def _compile(function: Function, is_cached: bool = True, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if is_cached:
        dispatcher._cache = _Cache(function)
    # Otherwise numba compiles a function anew for each constant that a kernel passes it.
    find = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, named: find([unliteral(t) for t in types], named)
    return cast(Function, dispatcher)


@cache
def _read(module: str) -> tuple[str, set[str]]:
    """A module's text, and the names that it imports from this project."""
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    text = path.read_text(encoding="utf-8") if path.is_file() else ""
    imported = set()
    for package, names in _IMPORT.findall(text):
        imported |= {package, *(f"{package}.{name}" for name in re.findall(r"\b[a-z]\w*", names))}
    return text, imported


@cache
def _fingerprint(module: str) -> str:
    reached, pending = set(), {module}
    while pending:
        reached |= pending
        pending = {name for current in pending for name in _read(current)[1]} - reached
    texts = "".join(_read(name)[0] for name in sorted(reached))
    return hashlib.sha256(texts.encode()).hexdigest()[:16]


@cache
def _cache_folder() -> Path:
    folder = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("image-grammars"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    return Path(_scratch_folder().name)


@cache
def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


class _Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file
        self._module = function.__module__

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(_cache_folder() / f"{self._module}-{self.get_source_stamp()}")

    def get_source_stamp(self) -> str:
        return _fingerprint(self._module)

    def get_disambiguator(self) -> str:
        return numba.__version__


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        """As numba's, but without first importing the whole compiler, which takes 0.2 s."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Announcer(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    announced = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.announced and module.startswith(("inference.", "recognizers.")):
            self.announced = True
            print("Compiling kernels. This happens once, and takes under a minute.", file=sys.stderr)

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
