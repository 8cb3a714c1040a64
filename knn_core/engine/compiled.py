"""How functions are compiled with numba."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from knn_core.support.arrays import Floats

# Kernels allocate nothing, so they need no reference counts, which threads would fight over.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_HERE = Path(__file__).parent
_SOURCES = [_HERE.parent / "distances.py", _HERE.parent / "voting.py", *sorted(_HERE.glob("*.py"))]
_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # numba only notices edits to the function's own file; the name makes it notice edits to its helpers.
    function.__qualname__ += f"_{_VERSION:08x}"
    try:
        compiled = njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # there is nowhere to write, so it is compiled in every run
        return njit(**_OPTIONS)(function)
    if cache := getattr(compiled, "_cache", None):
        # Before reading machine code, numba imports its whole compiler, and SciPy: a third of a short command's time.
        def load(signature: Any, context: Any) -> Any:
            with suppress(Exception):  # a damaged pickle can raise anything
                return cache._load_overload(signature, context)
            with suppress(OSError):
                cache.flush()
            return None

        def save(signature: Any, result: Any) -> None:
            with suppress(Exception):  # the cache only saves time
                cache._save_overload(signature, result)

        cache.load_overload, cache.save_overload = load, save
    return compiled


def helper[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def summing_helper[F: Callable[..., Any]](function: F) -> F:
    """A helper that may add its terms in any order, so that several are added at once."""
    return register_jitable(fastmath={"reassoc", "contract"}, **_OPTIONS)(function)


def read_only(array: Floats) -> Floats:
    """numba compiles again for every layout and for read-only arrays, so it is only ever given this one kind."""
    view = np.require(array, np.float64, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view
