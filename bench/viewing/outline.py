"""A curve reduced to what a row of pixels can show, with no spike lost."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Outline = tuple[Array, Array]  # times and values


def around(time: Array, start: float, end: float) -> slice:
    """The rows in that time and one to each side, so that a curve reaches the plot's edges."""
    return slice(max(int(time.searchsorted(start)) - 1, 0), int(time.searchsorted(end)) + 1)


def outline(time: Array, low: Array, high: Array, width: float) -> Outline:
    """The lowest and highest value in each `width` of time. Single samples have `low is high`."""
    if len(time) < 2 or (low is high and (len(time) - 1) * width <= 2 * (time[-1] - time[0])):
        return time, low
    # On a fixed grid, so that a scrolling curve does not shimmer.
    columns = np.floor(time / width) if 0 < width < math.inf else time
    starts = np.flatnonzero(np.diff(columns, prepend=-math.inf))
    pairs = np.column_stack([np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)])
    pairs[1::2] = pairs[1::2, ::-1]  # Up one column and down the next: half as much to draw.
    return np.repeat(time[starts], 2), pairs.ravel()
