"""Compilation of the per-sample recursions."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from numba import njit

P = ParamSpec("P")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with numba, keeping the signature. Division by zero follows numpy, not Python."""
    options = {"cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Callable[P, R], njit(**options)(function))


@compiled
def fill(target: Any, values: Any) -> None:
    """`target[:] = values`, for which numba would spend 2 s compiling an error message."""
    for i in range(len(values)):
        target[i] = values[i]
