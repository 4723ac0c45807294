"""The thrusterbench application, and its Python interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bench.version import VERSION as __version__

if TYPE_CHECKING:
    from bench.analysis.result import Result
    from bench.analysis.scores import pool
    from bench.api import analyze, calibrate, check, export, open_recording, report, run
    from bench.campaigns.entry import campaign
    from diagnosis.protocol import Output
    from scenarios.building import build_scenario
    from scenarios.errors import InputError
    from scenarios.scenario import load_scenario

__all__ = [
    "InputError",
    "Output",
    "Result",
    "__version__",
    "analyze",
    "build_scenario",
    "calibrate",
    "campaign",
    "check",
    "export",
    "load_scenario",
    "open_recording",
    "pool",
    "report",
    "run",
]
_OUTSIDE_API = {
    "InputError": "scenarios.errors",
    "Output": "diagnosis.protocol",
    "Result": "bench.analysis.result",
    "build_scenario": "scenarios.building",
    "campaign": "bench.campaigns.entry",
    "load_scenario": "scenarios.scenario",
    "pool": "bench.analysis.scores",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `--help` and the control process start quickly.
    if name not in __all__:
        raise AttributeError(f"module 'bench' has no attribute '{name}'")
    return getattr(import_module(_OUTSIDE_API.get(name, "bench.api")), name)
