"""How functions are compiled, and how their machine code is kept between processes."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any
"""One element of a structured array. Compiled code reads and writes its fields as attributes."""
Records = np.ndarray


def record_type(numbers: str, whole_numbers: str = "") -> np.dtype:
    """From the names of the fields, separated by spaces."""
    return np.dtype([(name, "f8") for name in numbers.split()] + [(name, "i8") for name in whole_numbers.split()])


def compiled(function: Function) -> Function:
    """For a function that only compiled code calls. As in numpy, a division by zero raises nothing."""
    return cast(Function, numba.njit(error_model="numpy")(function))


def compiled_and_cached(function: Function) -> Function:
    """For the function that Python calls. Its machine code includes that of all it calls.

    numba keeps it in NUMBA_CACHE_DIR, beside the source, or in the user's cache folder, whichever is first writable.
    It notices a change only in the function's own file, so the name that it goes by holds a digest of the package.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:12]
    dispatcher: Any = numba.njit(error_model="numpy", nogil=True)(function)
    with suppress(RuntimeError):  # With no folder to write to, each process compiles for itself.
        dispatcher.enable_caching()
    return cast(Function, dispatcher)
