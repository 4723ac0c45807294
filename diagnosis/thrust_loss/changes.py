"""Finds changes of thrust in the shadow's residual, by a likelihood ratio for each possible onset.

Each candidate keeps the error that a unit step or ramp, from its onset, would have left in the
filter. Once one is accepted, the filter takes it over and goes on refining its size.
"""

import math
from typing import NamedTuple

import numpy as np

from diagnosis.compiled import compiled
from diagnosis.streaming import Floats
from diagnosis.thrust_loss import shadow
from diagnosis.thrust_loss.grid import Points
from diagnosis.thrust_loss.shadow import LOSS, NOISE, SPEED, STATES, THRUST

# The alarm's threshold in standard deviations: as high as still lets the smallest class through.
_LOWEST, _HIGHEST = 4.05, 4.6
_YOUTH = 6.0
_AGAINST_RAMP = 1.15
# As shares of one thruster's thrust.
_WORTH_AN_ALARM = 0.07
_USUAL_SIZE = 0.15
_LARGE_SIZE = 0.4
_NO_CHANGE = 12.0  # its weight against one onset's, before the evidence
_AGAINST_GAIN = 1.25  # Thrust that was never lost is unlikely to be gained.
# In samples.
SETTLING = 50  # before this, a change cannot be told from the unit's own coefficients
_STEP_EVERY, _STEPS = 3, 100
_RAMP_EVERY, _RAMPS = 150, 20
_MATURE = 150
_ACCEPT_AFTER = 50  # an alarm, by when the onset is known well enough
_STAIRS_WITHIN = 225
_FOLLOW_RAMP = 1500
_ROUGHNESS_MEMORY = 1500
_ROUGHNESS_AGE = 8  # of the step candidate that measures it, in candidates
_OUTLIER = 6.0  # standard deviations of one residual

# A candidate's row: its error in each state, and then these.
_ONSET, _CORRELATION, _ENERGY = STATES, STATES + 1, STATES + 2
# The settings: the first and last onset searched and when, or -1, and the number of thrusters.
_FIRST, _LAST, _WHEN, _THRUSTERS = range(4)
_COUNT, _SHAFT, _VOLTAGE, _ALARMED, _LATEST_ONSET, _RAMPED, _RATE, _ROUGHNESS, _OUTLIERS = range(9)
_ACCEPTED, _SIZE = 9, 10  # of the change before


class Findings(NamedTuple):
    loss: Floats  # as a share of all thrust
    error: Floats
    onset: Floats  # of the latest change, as a count of samples; NaN before the first
    score: Floats  # the best candidate's, in standard deviations


class ChangeFinder:
    def __init__(
        self, vehicle: Floats, thrusters: float, search: tuple[int, int, int] | None = None
    ) -> None:
        """`search` replaces the alarm: at its third sample, take an onset between the others."""
        self._vehicle = np.array(vehicle, float).reshape(len(shadow.Vehicle._fields))
        self._settings = np.array([*(search or (-1, -1, -1)), thrusters])
        self._x, self._p = np.empty(STATES), np.empty((STATES, STATES))
        shadow.begin(self._vehicle, self._x, self._p)
        self._candidates = np.zeros((_STEPS + _RAMPS, STATES + 3))
        self._candidates[:, _ONSET] = math.nan
        self._state = np.array([0, 0, 0, math.inf, math.nan, -math.inf, 0, 1, 0, 0, 0])

    def update(self, points: Points) -> Findings:
        given = np.column_stack([points.age, points.values[:, 1:]])
        kept = self._x, self._p, self._candidates, self._state
        return Findings(*_find(given, self._vehicle, self._settings, *kept))


@compiled
def _find(
    given: Floats,
    vehicle: Floats,
    settings: Floats,
    x: Floats,
    p: Floats,
    candidates: Floats,
    state: Floats,
) -> Floats:
    out = np.empty((4, len(given)))
    jacobian, gain = np.empty((2, STATES)), np.empty(STATES)
    squares = np.empty(len(candidates))
    shift, spread = np.empty(STATES), np.empty((STATES, STATES))
    for i in range(len(given)):
        age, speed, voltage = given[i]
        count = int(state[_COUNT])
        if age == 0 or not math.isfinite(x.sum() + p[SPEED, SPEED]):
            _restart(vehicle, x, p, candidates, state, speed, voltage)
        else:
            if count >= SETTLING:
                _add_candidates(candidates, count)
            state[_SHAFT], mean = shadow.turn_shaft(state[_SHAFT], state[_VOLTAGE], vehicle[3])
            shadow.predict(vehicle, x, p, mean, 0.0, jacobian)
            if count < state[_RAMPED] + _FOLLOW_RAMP:
                p[LOSS, LOSS] += state[_RATE] ** 2 * _RAMP_EVERY
            _carry_candidates(candidates, jacobian)
        # A lone wild reading, as a Doppler log gives, is passed over. A lasting one is not.
        variance = p[SPEED, SPEED] + 2 * p[SPEED, NOISE] + p[NOISE, NOISE] + 0.01 * vehicle[4] ** 2
        wild = (speed - x[SPEED] - x[NOISE]) ** 2 > _OUTLIER**2 * variance * state[_ROUGHNESS]
        state[_OUTLIERS] = state[_OUTLIERS] + 1 if wild else 0
        if not 0 < state[_OUTLIERS] <= 2:
            residual, variance = shadow.correct(vehicle, x, p, speed, gain)
            _correct_candidates(candidates, gain, residual, variance)

        _squares(candidates, settings, x[LOSS] * settings[_THRUSTERS] > 0.04, squares)
        roughness = _roughness(candidates, state, count)
        for j in range(len(squares)):
            squares[j] /= roughness
        best, score = squares.argmax(), _score(candidates, squares, count)
        unseen = max(candidates[:_STEPS, _ENERGY].max(), 4.0) ** -0.5  # a step's least deviation
        threshold = min(max(_WORTH_AN_ALARM / settings[_THRUSTERS] / unseen, _LOWEST), _HIGHEST)
        if settings[_WHEN] < 0 and score > threshold:
            state[_ALARMED] = min(state[_ALARMED], count)
        elif count == settings[_WHEN]:
            state[_ALARMED] = count - _ACCEPT_AFTER
        shift[:], spread[:] = 0.0, 0.0
        if count >= state[_ALARMED]:
            onset = _blend(candidates, squares, settings[_THRUSTERS], shift, spread)
            # A small correction to a change is no new onset.
            if abs(shift[LOSS]) > 0.2 * abs(x[LOSS]):
                state[_LATEST_ONSET] = onset
        out[0, i], out[1, i] = _share_lost(vehicle, x, p, shift, spread)
        if not out[1, i]:  # No change has been seen, but one as small as this could not have been.
            out[1, i] = unseen
        if count >= state[_ALARMED] + _ACCEPT_AFTER:
            rate = candidates[best, _CORRELATION] / candidates[best, _ENERGY]
            _accept(x, p, state, shift, spread, rate if best >= _STEPS else 0.0)
            candidates[:, _ONSET], state[_ALARMED] = math.nan, math.inf
        out[2, i], out[3, i] = state[_LATEST_ONSET], score
        state[_COUNT], state[_VOLTAGE] = count + 1, voltage
    return out


@compiled
def _share_lost(
    vehicle: Floats, x: Floats, p: Floats, shift: Floats, spread: Floats
) -> tuple[float, float]:
    """Of this unit's own thrust, with its deviation, were the change accepted."""
    loss, thrust = x[LOSS] + shift[LOSS], x[THRUST] + shift[THRUST]
    ratio, gain = loss / thrust, vehicle[0] / thrust
    variance = p[LOSS, LOSS] + spread[LOSS, LOSS]
    variance -= 2 * ratio * (p[LOSS, THRUST] + spread[LOSS, THRUST])
    variance += ratio**2 * (p[THRUST, THRUST] + spread[THRUST, THRUST])
    return gain * loss, abs(gain) * math.sqrt(max(variance, 0.0))


@compiled
def _accept(
    x: Floats, p: Floats, state: Floats, shift: Floats, spread: Floats, rate: float
) -> None:
    """Hand a change to the filter. `rate` is its growth in one sample, if it is a ramp."""
    size, since = shift[LOSS], state[_COUNT] - state[_ACCEPTED]
    for a in range(STATES):
        x[a] += shift[a]
        for b in range(STATES):
            p[a, b] += spread[a, b]
    if not rate and since < _STAIRS_WITHIN and size * state[_SIZE] > 0:
        rate = size / since  # A quick ramp shows as one step after another.
        p[LOSS, LOSS] += size**2
    if rate:
        state[_RAMPED], state[_RATE] = state[_COUNT], rate
    state[_ACCEPTED], state[_SIZE] = state[_COUNT], size


@compiled
def _restart(
    vehicle: Floats,
    x: Floats,
    p: Floats,
    candidates: Floats,
    state: Floats,
    speed: float,
    voltage: float,
) -> None:
    if not math.isfinite(x.sum() + p.sum()):  # Absurd samples have ruined it.
        shadow.begin(vehicle, x, p)
    shadow.resume(vehicle, x, p, speed)
    state[_SHAFT] = shadow.first_shaft(vehicle, speed, voltage)
    # What a candidate has gathered stands. Its error in what has been forgotten does not.
    candidates[:, SPEED] = 0.0
    candidates[:, shadow.QUICK : STATES] = 0.0


@compiled
def _add_candidates(candidates: Floats, count: int) -> None:
    for every, first, size in ((_STEP_EVERY, 0, _STEPS), (_RAMP_EVERY, _STEPS, _RAMPS)):
        if count % every == 0:
            row = candidates[first + count // every % size]
            row[:] = 0.0
            row[_ONSET], row[LOSS] = count, 1.0


@compiled
def _carry_candidates(candidates: Floats, jacobian: Floats) -> None:
    for j in range(len(candidates)):
        if candidates[j, _ONSET] >= 0:
            shadow.carry(jacobian, candidates[j])
            candidates[j, LOSS] += j >= _STEPS


@compiled
def _correct_candidates(candidates: Floats, gain: Floats, residual: float, variance: float) -> None:
    for row in candidates:
        if row[_ONSET] >= 0:
            expected = row[SPEED] + row[NOISE]
            row[_CORRELATION] += expected * residual / variance
            row[_ENERGY] += expected * expected / variance
            for state in range(STATES):
                row[state] -= gain[state] * expected


@compiled
def _squares(candidates: Floats, settings: Floats, has_loss: bool, squares: Floats) -> None:
    """Twice the log of each candidate's likelihood ratio, or -inf if it is out of the question."""
    for j, row in enumerate(candidates):
        squares[j] = -math.inf
        sought = settings[_WHEN] < 0 or (
            j < _STEPS and settings[_FIRST] <= row[_ONSET] <= settings[_LAST]
        )
        # With less energy, it could not even tell a whole thruster from none.
        if row[_ONSET] >= 0 and sought and row[_ENERGY] > 4:
            squares[j] = row[_CORRELATION] ** 2 / row[_ENERGY]
            squares[j] /= _AGAINST_RAMP if j >= _STEPS else 1.0
            if row[_CORRELATION] < 0 and not has_loss:
                squares[j] /= _AGAINST_GAIN**2


@compiled
def _score(candidates: Floats, squares: Floats, count: int) -> float:
    """The strongest case for an alarm, in standard deviations less a handicap."""
    highest = 0.0
    for j, row in enumerate(candidates):
        if squares[j] > highest:
            # Noise gets a fresh chance every moment to look like a very recent step.
            young = _YOUTH * math.log(max(_MATURE / (count - row[_ONSET] + 1), 1.0))
            highest = max(highest, squares[j] - young)
    return math.sqrt(highest)


@compiled
def _roughness(candidates: Floats, state: Floats, count: int) -> float:
    """How much more the residual varies than in calibration: in rough water, or in a slow log."""
    row = candidates[(count // _STEP_EVERY - _ROUGHNESS_AGE) % _STEPS]
    if row[_ONSET] >= 0 and row[_ENERGY] > 4 and count < state[_ALARMED]:
        square = min(row[_CORRELATION] ** 2 / row[_ENERGY], 9 * state[_ROUGHNESS])
        state[_ROUGHNESS] += (square - state[_ROUGHNESS]) / _ROUGHNESS_MEMORY
    return float(max(state[_ROUGHNESS] - 0.15, 1.0))


@compiled
def _blend(
    candidates: Floats, squares: Floats, thrusters: float, shift: Floats, spread: Floats
) -> float:
    """The mean and covariance of the filter's error over the likely onsets, and their mean."""
    highest = squares.max()
    total = onset = 0.0
    for j in range(_STEPS) if squares.argmax() < _STEPS else range(_STEPS, len(candidates)):
        if squares[j] > highest - 20:
            row = candidates[j]
            variance = 1 / (row[_ENERGY] + (thrusters / _LARGE_SIZE) ** 2)
            size = row[_CORRELATION] * variance
            # A size that is known closely is, beforehand, an unlikely one.
            vagueness = math.sqrt(variance) * thrusters / _USUAL_SIZE if j < _STEPS else 1.0
            weight = math.exp((squares[j] - highest) / 2) * min(vagueness, 1.0)
            total, onset = total + weight, onset + weight * row[_ONSET]
            for a in range(STATES):
                shift[a] += weight * size * row[a]
                for b in range(STATES):
                    spread[a, b] += weight * (size * size + variance) * row[a] * row[b]
    if not total:
        return math.nan
    whole = total + _NO_CHANGE * math.exp(-highest / 2)
    for a in range(STATES):
        shift[a] /= whole
    for a in range(STATES):
        for b in range(STATES):
            spread[a, b] = spread[a, b] / whole - shift[a] * shift[b]
    return onset / total
