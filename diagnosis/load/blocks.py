"""Averages the observer's samples into blocks, with all that the error of each mean depends on."""

import math
from typing import NamedTuple

import numpy as np

from diagnosis.compiled import compiled, fill
from diagnosis.load.motor import Motor
from diagnosis.load.observer import LoadObserver
from diagnosis.load.rows import ROW_SECONDS
from diagnosis.streaming import Floats


class Blocks(NamedTuple):
    """Time-weighted means over the `span` that ends at `time`."""

    time: Floats
    span: Floats
    torque: Floats
    speed: Floats
    square: Floats
    """Of w^2 as the load follows it, with the sign of w."""
    linear: Floats
    """Of |w| likewise."""
    sign: Floats
    acceleration: Floats
    share: Floats
    """How much of one sample's noise variance is left in a mean."""
    bend: Floats
    """The sum of squares of how the drive's torque changed, weighted as in the mean."""
    longest: Floats
    """The longest interval between two samples."""
    age: Floats
    """The time since the samples began, or since the last gap."""


class BlockMaker:
    def __init__(
        self, motor: Motor, lags: tuple[float, float] = (0.0, 0.0), span: float = ROW_SECONDS
    ):
        """A load machine follows the speed through two first-order lags."""
        self._observer = LoadObserver(motor, reach=20.0)  # A jam at speed far exceeds the rating.
        self._torque_constant = motor.torque_constant or 1.0
        self._settings = np.array([*lags, span])
        self._state, self._sums = np.zeros(10), np.zeros(8)

    def update(self, samples: Floats) -> Blocks:
        time, speed, effort = samples
        torque = self._observer.update(time, speed, effort)
        drive = self._torque_constant * effort
        return Blocks(
            *_average(time, speed, drive, torque, self._settings, self._state, self._sums)
        )


@compiled
def _average(
    time: Floats,
    speed: Floats,
    drive: Floats,
    torque: Floats,
    settings: Floats,
    state: Floats,
    sums: Floats,
) -> Floats:
    first_lag, second_lag, least_span = settings
    began, start, start_speed, last_time, last_speed, last_drive, q1, q2, l1, l2 = state
    blocks = np.empty((12, len(time)))
    count = 0
    for i in range(len(time)):
        w, dt = speed[i], time[i] - last_time
        if math.isnan(torque[i]):
            began, start, start_speed = time[i], time[i], w
            q1 = q2 = w * w
            l1 = l2 = abs(w)
            sums[:] = 0.0
        else:
            q1, square = _follow(q1, (w * w + last_speed**2) / 2, dt, first_lag)
            q2, square = _follow(q2, square, dt, second_lag)
            l1, linear = _follow(l1, (abs(w) + abs(last_speed)) / 2, dt, first_lag)
            l2, linear = _follow(l2, linear, dt, second_lag)
            sign = np.sign(w + last_speed)
            sums[0] += dt * torque[i]
            sums[1] += dt * (w + last_speed) / 2
            sums[2] += dt * sign * square
            sums[3] += dt * sign * linear
            sums[4] += dt * sign
            sums[5] += dt * dt
            sums[6] += (dt * (drive[i] - last_drive)) ** 2
            sums[7] = max(sums[7], dt)
            span = time[i] - start
            if span >= least_span:
                blocks[0, count], blocks[1, count] = time[i], span
                for j in range(5):
                    blocks[2 + j, count] = sums[j] / span
                blocks[7, count] = (w - start_speed) / span
                blocks[8, count], blocks[9, count] = sums[5] / span**2, sums[6] / span**2
                blocks[10, count], blocks[11, count] = sums[7], time[i] - began
                count += 1
                start, start_speed = time[i], w
                sums[:] = 0.0
        last_time, last_speed, last_drive = time[i], w, drive[i]
    fill(state, (began, start, start_speed, last_time, last_speed, last_drive, q1, q2, l1, l2))
    return blocks[:, :count].copy()


@compiled
def _follow(value: float, target: float, dt: float, lag: float) -> tuple[float, float]:
    """A first-order lag's value at the end of an interval, and its mean over the interval."""
    if lag == 0:
        return target, target
    step = (target - value) * -math.expm1(-dt / lag)
    return value + step, target - step * lag / dt
