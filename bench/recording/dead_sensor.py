"""Tells a speed sensor that reads zero from a shaft that stands still."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_CLEAR = 0.1  # of the log's largest speed or load
_RUN_UP = 5  # samples that show how the shaft ran before
_INSTANT = 0.0105  # s: no shaft is taken to stop from speed within this
_JAM_RAISES = 1.5  # the load, at least
_LOADED_FOR = 1.0  # s
_VARIES = 0.3


def dead_stretches(time: NDArray[Any], speed: NDArray[Any], effort: NDArray[Any]) -> list[slice]:
    """Where the speed reads exactly zero, and the current or torque shows that this is no stall."""
    edges = np.flatnonzero(np.diff(speed == 0, prepend=False, append=False))
    if not len(edges):
        return []
    starts, ends, load = edges[::2], edges[1::2], abs(effort)
    fast, loaded = (_CLEAR * np.quantile(values, 0.999) for values in (abs(speed), load))
    before = np.maximum(starts[:, None] - np.arange(1, _RUN_UP + 1), 0)
    sudden = (speed[before] * np.sign(speed[before[:, :1]]) > fast).all(axis=1)
    lasting = time[ends - 1] - time[starts] >= _LOADED_FOR
    found = []
    for index in np.flatnonzero(sudden | lasting):
        start, end = int(starts[index]), int(ends[index])
        earlier, later = np.median(load[before[index]]), np.median(load[start:end][:_RUN_UP])
        if sudden[index] and later > earlier / 2:
            instant = time[start] - time[start - 1] <= _INSTANT
            reverses = end < len(speed) and speed[end] * speed[start - 1] < 0 and end - start < 3
            if instant or (later < _JAM_RAISES * earlier and not reverses):
                found.append(slice(start, end))
        elif start == 0 or later <= loaded:  # Otherwise it was seen to slow down under load.
            rows = start + np.flatnonzero(load[start:end] > loaded)
            if _follows_a_throttle(load[rows], (time[end - 1] - time[start]) / (end - start)):
                found.append(slice(int(rows[0]), int(rows[-1]) + 1))
    return found


def _follows_a_throttle(load: NDArray[Any], interval: float) -> bool:
    """A drive holds a stalled shaft at its limit. A propeller's load comes and goes."""
    if len(load) < 10 or len(load) * interval < _LOADED_FOR:
        return False
    levels = np.sort([np.median(part) for part in np.array_split(load, 10)])
    return bool(levels[1] < (1 - _VARIES) * levels[-2])
