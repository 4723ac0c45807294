"""The sliding-mode observer of load torque (Eq. 11 and 17), integrated implicitly."""

import math

import numpy as np

from diagnosis.compiled import compiled, fill
from diagnosis.load.motor import Motor
from diagnosis.streaming import Floats

# The paper's gain h and boundary layer H, and the ratings of the motor that it chose them for.
PAPER_GAIN = 4.0
PAPER_LAYER = 1.0
PAPER_SPEED = 3750 * math.pi / 30
PAPER_TORQUE = 2.1

# A gap is long both in seconds and against the usual interval, so a slow log is not all gaps.
GAP_SECONDS = 0.1
GAP_INTERVALS = 4.0


class LoadObserver:
    def __init__(self, motor: Motor, reach: float = 1.0) -> None:
        """`reach` widens the linear range, which as published ends at twice the rated torque."""
        layer = reach * PAPER_LAYER * motor.rated_speed / PAPER_SPEED
        limit = reach * PAPER_GAIN * PAPER_LAYER * motor.rated_torque / PAPER_TORQUE
        self._torque_constant = 1.0 if motor.torque_constant is None else motor.torque_constant
        self._constants = np.array(
            [motor.inertia, motor.viscous_friction, motor.static_friction, limit / layer, layer]
        )
        self._state = np.full(5, np.nan)

    def update(self, time: Floats, speed: Floats, effort: Floats) -> Floats:
        """The mean load over the interval before each sample; NaN at the start and after a gap.

        `effort` is the second of the motor's inputs. Samples must be finite and in time order.
        """
        return _observe(time, speed, self._torque_constant * effort, self._constants, self._state)


@compiled
def _observe(
    time: Floats, speed: Floats, drive: Floats, constants: Floats, state: Floats
) -> Floats:
    inertia, viscous, static, gain, layer = constants
    last_time, last_speed, last_drive, estimate, usual = state
    load = np.full(len(time), np.nan)
    for i in range(len(time)):
        dt = time[i] - last_time
        if math.isnan(usual):
            usual = dt
        if dt <= GAP_SECONDS or dt <= GAP_INTERVALS * usual:
            mean_speed = (speed[i] + last_speed) / 2
            net = (drive[i] + last_drive) / 2 - viscous * mean_speed - static * np.sign(mean_speed)
            unloaded = estimate + dt * net / inertia
            # Solving for the error at the end of the step is what makes every dt stable.
            error = (unloaded - speed[i]) / (1 + gain * dt / inertia)
            load[i] = gain * min(max(error, -layer), layer)
            estimate = unloaded - dt * load[i] / inertia
        else:
            estimate = speed[i]
        usual += (dt - usual) / 8
        last_time, last_speed, last_drive = time[i], speed[i], drive[i]
    fill(state, (last_time, last_speed, last_drive, estimate, usual))
    return load
