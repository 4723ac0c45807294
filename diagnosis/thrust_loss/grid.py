"""Brings a vehicle's samples onto the 5 Hz grid that the method is defined on."""

from typing import NamedTuple

import numpy as np

from diagnosis.compiled import compiled, fill
from diagnosis.streaming import Floats, Integers

INPUTS = ("surge_setpoint", "surge_speed", "control_voltage")
RATE = 5.0
GAP_SECONDS = 2.0

# Jitter alone puts up to two samples of a 5 Hz log between grid points. More is a faster log,
# which is averaged so that its noise does not alias.
AVERAGED_FROM = 3

# A sample this much early, in seconds, still completes its grid point.
TOLERANCE = 1e-4


class Points(NamedTuple):
    time: Floats
    """Of the sample that completed each point."""
    age: Integers
    """The number of points before this one since the start or the last gap."""
    values: Floats
    """A row per point and a column per channel."""


class Resampler:
    """Causal. The grid starts at the first sample, and again after each gap."""

    def __init__(self, channels: int) -> None:
        self._clock = np.array([-np.inf, 0.0, 0.0, 0.0])
        self._last = np.zeros(channels)
        self._sums = np.zeros(channels)

    def update(self, samples: Floats) -> Points:
        """Take a row of rising times and a row of finite values for each channel."""
        intervals = np.diff(samples[0], prepend=self._clock[0])
        room = int(RATE * intervals[intervals < GAP_SECONDS].sum()) + len(intervals) + 2
        table = _resample(samples, room, self._clock, self._last, self._sums)
        return Points(table[:, 0].copy(), table[:, 1].astype(np.int64), table[:, 2:])


@compiled
def _resample(samples: Floats, room: int, clock: Floats, last: Floats, sums: Floats) -> Floats:
    last_time, origin, age, summed = clock
    table = np.empty((room, 2 + len(last)))
    count = 0
    for i in range(samples.shape[1]):
        time, values = samples[0, i], samples[1:, i]
        if time - last_time >= GAP_SECONDS:
            origin, age, summed = time, 0.0, 0.0
            sums[:] = 0.0
        for j in range(len(last)):
            sums[j] += values[j]
        summed += 1
        while age / RATE <= time - origin + TOLERANCE:
            late = time - origin - age / RATE
            table[count, 0], table[count, 1] = time, age
            for j in range(len(last)):
                value = values[j]
                if summed >= AVERAGED_FROM:
                    value = sums[j] / summed
                elif late > TOLERANCE:
                    value += (last[j] - value) * late / (time - last_time)
                table[count, 2 + j] = value
            count, age, summed = count + 1, age + 1, 0.0
            sums[:] = 0.0
        last_time = time
        fill(last, values)
    fill(clock, (last_time, origin, age, summed))
    return table[:count]


def signals(window: Floats) -> tuple[Floats, Floats]:
    """What TFE is taken of: surge speed, and the control voltage's rate of change."""
    _, speed, voltage = window.T
    return speed, RATE * np.diff(voltage, prepend=voltage[0])
