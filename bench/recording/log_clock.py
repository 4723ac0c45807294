"""Mends the time stamps of a log."""

import numpy as np
from numpy.typing import NDArray

_CLOCK_JUMP = 1.0  # s


def runs_backwards(time: NDArray[np.float64]) -> bool:
    """Some programs put the newest row first."""
    steps = np.diff(time[np.isfinite(time)])
    return bool((steps < 0).sum() > max(10 * (steps > 0).sum(), 1))


def mend_clock(time: NDArray[np.float64]) -> tuple[NDArray[np.float64], list[str]]:
    """Diagnosers skip samples that are not the latest, so one bad stamp could hide all the rest."""
    known = np.flatnonzero(np.isfinite(time))
    notes: list[str] = []
    stamps = time[known]
    if len(stamps) < 3:
        return time, notes
    steps = np.diff(stamps)
    jump = max(_CLOCK_JUMP, 10 * float(np.median(abs(steps))))
    # A stamp is wild if it jumps away from its neighbours, which agree with each other.
    wild = (
        (abs(steps[1:]) > jump) & (abs(steps[:-1]) > jump) & (abs(steps[1:] + steps[:-1]) <= jump)
    )
    wild = np.concatenate([[steps[0] < -jump], wild, [steps[-1] < -jump]])
    time[known[wild]] = np.nan
    known, steps = known[~wild], np.diff(stamps[~wild])
    if restarts := int((back := steps < -jump).sum()):
        time[known[1:]] += np.cumsum(np.where(back, jump - steps, 0.0))
        notes.append(f"the clock goes back {restarts} times; each later part is moved to follow on")
    stamps = time[known]
    if early := int((stamps[1:] <= np.maximum.accumulate(stamps)[:-1]).sum()):
        notes.append(f"{early} of {len(time)} rows repeat an earlier time, and are not diagnosed")
    return time, notes
