"""Averages the observer's samples into rows of about 20 ms."""

import math
from typing import NamedTuple

import numpy as np

from diagnosis.compiled import compiled, fill
from diagnosis.streaming import Floats

# Just under 20 ms, so that rounding in the time stamps does not cost a whole sample more.
ROW_SECONDS = 0.0195


class Rows(NamedTuple):
    """Time-weighted means from `start` to `time`."""

    start: Floats
    time: Floats
    torque: Floats
    speed: Floats
    square: Floats
    """Of w|w|."""
    noise: Floats
    """The variance of the speed samples about the line through their neighbours."""


class RowAverager:
    def __init__(self) -> None:
        self._recent = np.zeros(4)
        self._sums = np.zeros(4)

    def update(self, time: Floats, speed: Floats, torque: Floats) -> Rows:
        """Return the rows that these samples close. A NaN torque drops the open row."""
        return Rows(*_average(time, speed, torque, self._recent, self._sums))


@compiled
def _average(time: Floats, speed: Floats, torque: Floats, recent: Floats, sums: Floats) -> Floats:
    start, last_time, last, before = recent
    rows = np.empty((6, len(time)))
    count = 0
    for i in range(len(time)):
        w = speed[i]
        if math.isnan(torque[i]):
            start, last = time[i], w
            sums[:] = 0.0
        else:
            dt = time[i] - last_time
            sums[0] += dt * torque[i]
            sums[1] += dt * (w + last) / 2
            sums[2] += dt * (w * abs(w) + last * abs(last)) / 2
            sums[3] += dt * (w - 2 * last + before) ** 2 / 6
            if time[i] - start >= ROW_SECONDS:
                rows[0, count], rows[1, count] = start, time[i]
                for j in range(4):
                    rows[2 + j, count] = sums[j] / (time[i] - start)
                count += 1
                start = time[i]
                sums[:] = 0.0
        last_time, last, before = time[i], w, last
    fill(recent, (start, last_time, last, before))
    return rows[:, :count].copy()
