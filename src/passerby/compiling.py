"""How the hot loops are compiled. Only the methods that have such loops import this, and with it Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from passerby.progress import inform

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compiled on first use, cached on disk, and run without the GIL."""
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, numba.njit(**OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A piece of a kernel. It allocates nothing, so it can do without reference counts, which would dominate it."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, **OPTIONS)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("passerby."):
            self.announced = True
            inform("Compiling passerby's kernels for this processor. This takes some seconds, and is cached.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
