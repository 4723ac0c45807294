"""The moments on which runs are laid over one another."""

from collections.abc import Callable

from bench.viewing.view import THRUST_LOSS, RunView

ONSETS: dict[str, Callable[[str], bool]] = {
    "first fault": lambda _: True,
    "first load fault": lambda label: label != THRUST_LOSS,
    "first thrust loss": lambda label: label == THRUST_LOSS,
}


def onset(view: RunView, kind: str) -> float | None:
    """None if the run has no such fault."""
    return next((fault.start for fault in view.faults if ONSETS[kind](fault.label)), None)
