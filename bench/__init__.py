"""The thrusterbench application. Its Python interface has a function for each main command."""

from typing import TYPE_CHECKING, Any

from bench.version import VERSION as __version__

if TYPE_CHECKING:
    from bench.api import InputError, Output, Result, analyze, calibrate, check, export, report, run

__all__ = [
    "InputError",
    "Output",
    "Result",
    "__version__",
    "analyze",
    "calibrate",
    "check",
    "export",
    "report",
    "run",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `--help` and the control process start quickly.
    if name not in __all__:
        raise AttributeError(f"module 'bench' has no attribute '{name}'")
    from bench import api

    return getattr(api, name)
