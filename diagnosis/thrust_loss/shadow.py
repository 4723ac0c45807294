"""A shadow of the vehicle that predicts its speed from the control voltage: a Kalman filter.

    du/dt = (a - a0 loss) n|n| - (b + c |u|) u + quick force + slow forces,   n = v, lagged

The coefficients are states, since units differ. a0 is the calibrated a, so that the model is linear
in them and in the loss. What the shadow fails to predict is the speed residual.
"""

import math
from typing import NamedTuple

import numpy as np

from diagnosis.compiled import compiled
from diagnosis.streaming import Floats
from diagnosis.thrust_loss.grid import RATE

STEP = 1 / RATE
# The state. The sensor's noise has two poles, and the two slow forces have deviations of one.
SPEED, THRUST, LINEAR, QUADRATIC, LOSS, QUICK, DRAG, CURRENT, NOISE_IN, NOISE = range(10)
STATES = 10
# How far a run's coefficients may lie from the calibrated ones. A log may begin with thrust lost.
_SPREAD = 0.08
_THRUST_SPREAD = 0.2
_WHITE = 0.01  # of the sensor's variance


class Vehicle(NamedTuple):
    """Per unit of mass, in SI. Disturbances are rms values."""

    thrust: float
    linear_drag: float
    quadratic_drag: float
    lag: float
    noise: float
    noise_time: float
    quick_force: float
    quick_time: float
    drag_variation: float
    current: float
    slow_time: float


@compiled
def begin(vehicle: Floats, x: Floats, p: Floats) -> None:
    x[:], p[:] = 0.0, 0.0
    for state in (THRUST, LINEAR, QUADRATIC):
        x[state] = vehicle[state - THRUST]
        p[state, state] = (x[state] * (_THRUST_SPREAD if state == THRUST else _SPREAD)) ** 2


@compiled
def resume(vehicle: Floats, x: Floats, p: Floats, speed: float) -> None:
    """At the start, and after a gap: only the coefficients and the loss are still known."""
    for state in (SPEED, QUICK, DRAG, CURRENT, NOISE_IN, NOISE):
        x[state], p[state, :], p[:, state] = 0.0, 0.0, 0.0
    x[SPEED] = speed
    p[SPEED, SPEED], p[QUICK, QUICK] = (10 * vehicle[4]) ** 2, vehicle[6] ** 2
    p[DRAG, DRAG] = p[CURRENT, CURRENT] = 1.0
    p[NOISE_IN, NOISE_IN] = p[NOISE, NOISE] = vehicle[4] ** 2


@compiled
def turn_shaft(shaft: float, voltage: float, lag: float) -> tuple[float, float]:
    """The lagged voltage after one step, and its mean over the step."""
    change = (voltage - shaft) * -math.expm1(-STEP / lag)
    return shaft + change, voltage - change * lag / STEP


@compiled
def predict(
    vehicle: Floats, x: Floats, p: Floats, shaft: float, known: float, jacobian: Floats
) -> None:
    """One step, with a `known` share of the thrust lost.

    The Jacobian's rows are that of the speed, and the diagonal for the other states.
    """
    noise, noise_time, quick_force, quick_time, variation, current, slow_time = vehicle[4:11]
    u, push = x[SPEED], shaft * abs(shaft)
    # From the calibrated drag, since a fault that is not yet accepted pulls the estimates astray.
    slope = vehicle[1] + 2 * vehicle[2] * abs(u)
    by_drag, by_current = variation * (vehicle[1] + vehicle[2] * abs(u)) * u, current * slope
    step = STEP / (1 + STEP * slope / 2)  # by the trapezoidal rule
    row, decay = jacobian[0], jacobian[1]
    row[:] = 0.0
    row[SPEED], row[QUICK] = 1 - step * slope, step
    row[DRAG], row[CURRENT] = step * by_drag, step * by_current
    row[THRUST], row[LOSS] = step * (1 - known) * push, -step * vehicle[0] * push
    row[LINEAR], row[QUADRATIC] = -step * u, -step * u * abs(u)
    decay[:] = 1.0
    decay[QUICK] = math.exp(-STEP / quick_time)
    decay[DRAG] = decay[CURRENT] = math.exp(-STEP / slow_time)
    decay[NOISE_IN] = decay[NOISE] = pole = math.exp(-STEP / noise_time)

    force = (x[THRUST] * (1 - known) - vehicle[0] * x[LOSS]) * push + x[QUICK]
    force += by_drag * x[DRAG] + by_current * x[CURRENT]
    force -= (x[LINEAR] + x[QUADRATIC] * abs(u)) * u
    carry(jacobian, x)
    x[SPEED] = u + step * force
    for state in range(STATES):
        carry(jacobian, p[state])
    for state in range(STATES):
        carry(jacobian, p[:, state])
    p[QUICK, QUICK] += quick_force**2 * (1 - decay[QUICK] ** 2)
    for state in (DRAG, CURRENT):
        p[state, state] += 1 - decay[state] ** 2
    for state in (NOISE_IN, NOISE):
        for other in (NOISE_IN, NOISE):
            p[state, other] += noise**2 * (1 - pole**2) ** 3 / (1 + pole**2)


@compiled
def carry(jacobian: Floats, deviation: Floats) -> None:
    """Take a small deviation of the state through one step."""
    speed = 0.0
    for state in range(NOISE_IN):
        speed += jacobian[0, state] * deviation[state]
    deviation[SPEED] = speed
    for state in range(QUICK, STATES):
        deviation[state] *= jacobian[1, state]
    deviation[NOISE] += deviation[NOISE_IN]


@compiled
def correct(
    vehicle: Floats, x: Floats, p: Floats, speed: float, gain: Floats
) -> tuple[float, float]:
    """Take a measured speed. Returns the residual and its variance, and fills in the gain."""
    for state in range(STATES):
        gain[state] = p[state, SPEED] + p[state, NOISE]
    variance = gain[SPEED] + gain[NOISE] + _WHITE * vehicle[4] ** 2
    residual = speed - x[SPEED] - x[NOISE]
    for i in range(STATES):
        for j in range(STATES):
            p[i, j] -= gain[i] * gain[j] / variance
    for state in range(STATES):
        gain[state] /= variance
        x[state] += gain[state] * residual
    return residual, variance


@compiled
def residuals(vehicle: Floats, runs: Floats) -> Floats:
    """Of labelled runs, with variances. A row: age, speed, voltage, loss, and 1 if a run starts."""
    x, p, gain = np.empty(STATES), np.empty((STATES, STATES)), np.empty(STATES)
    jacobian, out = np.empty((2, STATES)), np.empty((2, len(runs)))
    shaft = 0.0
    for i in range(len(runs)):
        age, speed, voltage, _, starts = runs[i]
        if starts:
            begin(vehicle, x, p)
        if age == 0:
            resume(vehicle, x, p, speed)
            shaft = first_shaft(vehicle, speed, voltage)
        else:
            shaft, mean = turn_shaft(shaft, runs[i - 1, 2], vehicle[3])
            predict(vehicle, x, p, mean, runs[i - 1, 3], jacobian)
        out[0, i], out[1, i] = correct(vehicle, x, p, speed, gain)
    return out


@compiled
def first_shaft(vehicle: Floats, speed: float, voltage: float) -> float:
    return 0.0 if is_at_rest(vehicle, speed) else voltage


@compiled
def is_at_rest(vehicle: Floats, speed: float) -> bool:
    return bool(abs(speed) < 0.02 + 4 * vehicle[4])
