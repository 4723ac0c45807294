"""Arithmetic on a held verdict, for expectations, scores and the studies alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diagnosis.protocol import NO_VERDICT

Array = NDArray[Any]


def held(time: Array, values: Array, at: Array, before: float = NO_VERDICT) -> Array:
    """The latest value at each of those times."""
    return np.append(before, values)[np.searchsorted(time, at + 1e-9, "right")]


def delay_to_lasting(
    time: Array,
    right: Array,
    onset: float,
    end: float = math.inf,
    confirmed: Array | None = None,
    enough: float = math.inf,
) -> float:
    """To the first right verdict that stays to the end, or for `enough` seconds.

    With `confirmed`, to the moment at which that verdict is confirmed. Infinite if there is none.
    """
    first = max(int(np.searchsorted(time, onset + 1e-9, "right")) - 1, 0)
    rows = slice(first, int(np.searchsorted(time, end, "right")))
    times = np.append(np.maximum(time[rows], onset), math.inf)
    edges = np.diff(right[rows].astype(int), prepend=0, append=0)
    starts, stops = np.flatnonzero(edges > 0), np.flatnonzero(edges < 0)
    lasting = times[stops] - times[starts] >= enough
    for start, stop in zip(starts[lasting], stops[lasting], strict=True):
        sure = [0] if confirmed is None else np.flatnonzero(confirmed[rows][start:stop])
        if len(sure):
            return float(times[start + sure[0]]) - onset
    return math.inf


def alarm_rows(alarmed: Array) -> Array:
    """Where the verdict turns from healthy, or from none, to anything else."""
    return np.flatnonzero(np.diff(alarmed.astype(int), prepend=0) > 0)
