"""From block to block: the window, the SVM's proposal, and the gate that holds the verdict."""

import math
from typing import Any, NamedTuple

import numpy as np

from diagnosis.compiled import compiled, fill
from diagnosis.load import classes as c
from diagnosis.load import window as w
from diagnosis.load.baseline import Equations
from diagnosis.load.classes import BREAKING, FALLING_OFF, JAMMING, NORMAL, UNKNOWN
from diagnosis.load.kernel_svm import predict_kernel_svm
from diagnosis.protocol import NO_VERDICT, Arrays
from diagnosis.streaming import Floats, Integers

AGREEING_BLOCKS = 3
SURE = 0.9
_ALARM = 0.7  # the faults together, against a healthy verdict
_PLAUSIBLE = 0.3
_MEMORY = 10.0  # odds in favour of a held fault, for the evidence that has left the window
_PATIENCE = 3.0  # s: for an alarm that fluctuation could explain, and for a doubtful all-clear
_WEAK_ALARM_WAITS = 1.0  # s
_OVERRULE_AFTER = 1.0  # s in which the SVM clings to a class that the evidence has left
# The healthy load differs from day to day. It is taken once, from a run's first healthy blocks, so
# that a fault which grows slowly is never learnt.
_LEVEL_AFTER = 250
_LEVEL_WITHIN = 0.1
_STALL_FOR = 0.15  # s

# The state between blocks.
_NEWEST, _COUNT, _SETTLED, _HELD, _WANTED, _AGREEING, _WANTED_SINCE, _DOUBTED, _STALLED = range(9)
_CLEAN = 9  # when the latest change has wholly passed
_LEVEL, _LEVEL_BLOCKS, _LEVEL_PRODUCT, _LEVEL_POWER = range(10, 14)


class Track(NamedTuple):
    verdict: Floats
    probability: Floats  # of that verdict; NaN where the block says nothing
    kappa: Floats
    beta: Floats
    kappa_error: Floats
    beta_error: Floats
    spread: Floats  # of the window's speeds, in the unit of `linear`


class Tracker:
    def __init__(self, model: Arrays, least_spread: float, lag: float, fluctuation: float) -> None:
        self._priors, self._vague = model["priors"], model["vague_prior"]
        self._svm: Any = tuple(
            model[f"svm_{name}"] for name in ("vectors", "owners", "weights", "offsets", "classes")
        )
        self._settings = np.array([least_spread, lag, fluctuation, len(model["labels"])])
        self._ring = np.zeros((w.LONGEST, 5))
        self._state = np.zeros(14)
        self._state[_LEVEL] = 1.0
        self._state[[_HELD, _WANTED]] = NO_VERDICT
        self._state[[_SETTLED, _CLEAN]] = -math.inf
        self._state[[_DOUBTED, _STALLED]] = math.inf
        vectors, owners, weights, offsets, classes = self._svm
        count, labels = len(classes), len(model["labels"])
        # The compiled code checks no index, so a damaged model must never reach it.
        shapes = (
            vectors.shape,
            weights.shape,
            offsets.shape,
            self._priors.shape[1:],
            self._vague.shape,
        )
        wanted = (
            (len(owners), 4),
            (len(owners), count - 1),
            (count * (count - 1) // 2,),
            (11,),
            (11,),
        )
        codes = np.append(classes, self._priors[:, 0])
        in_range = np.isin(owners, range(count)).all() and np.isin(codes, range(labels)).all()
        if shapes != wanted or not in_range or labels <= UNKNOWN:
            raise ValueError("its arrays do not fit together")

    def update(self, time: Floats, equations: Equations) -> Track:
        given = np.array([time, *equations])
        fixed = self._settings, self._priors, self._vague, self._svm
        return Track(*_track(given, self._ring, self._state, *fixed))


@compiled
def _track(
    given: Floats,
    ring: Floats,
    state: Floats,
    settings: Floats,
    priors: Floats,
    vague: Floats,
    svm: tuple[Floats, Integers, Floats, Floats, Integers],
) -> Floats:
    least_spread, lag, fluctuation, labels = settings
    out = np.full((7, given.shape[1]), np.nan)
    sums, point = np.empty(c.SUMS), np.empty(4)
    plain, chances = np.empty(int(labels)), np.empty(int(labels))
    for i in range(given.shape[1]):
        time, square, _, load, variance, healthy, usable, stalled, unloaded = given[:, i]
        for row in (1, 2):
            given[row, i] *= state[_LEVEL]
        if unloaded and state[_HELD] in (BREAKING, FALLING_OFF):
            usable = False
        state[_STALLED] = min(state[_STALLED], time) if stalled else math.inf
        if time - state[_STALLED] >= _STALL_FOR:
            state[_HELD], state[_COUNT], out[1, i] = JAMMING, 0, 1.0
        elif usable and _extend(ring, state, given[:, i], priors, least_spread, lag, sums):
            w.free_estimate(sums, out[2:6, i])
            for row in range(2, 6):
                out[row, i] *= state[_LEVEL]
            out[6, i] = c.spread(sums) / state[_LEVEL]
            c.level_if_steady(sums, least_spread)
            wanted = int(state[_HELD])
            _weigh(sums, priors, plain)
            fill(chances, plain)
            if NORMAL < wanted != UNKNOWN:
                chances[wanted] *= _MEMORY
                _normalise(chances)
            if _is_in_doubt(wanted, chances):
                state[_DOUBTED] = min(state[_DOUBTED], time)
                c.features(sums, vague, point)
                proposed = predict_kernel_svm(point, *svm)
                if chances[UNKNOWN] > 0.99 or time - state[_DOUBTED] > _OVERRULE_AFTER:
                    proposed = int(np.argmax(chances))
                if chances[proposed] > (0.99 if proposed == UNKNOWN else _PLAUSIBLE):
                    wanted = proposed
            else:
                state[_DOUBTED] = math.inf
            explained = abs(load - state[_LEVEL] * healthy) < 10 * fluctuation * square
            _hold(state, time, wanted, chances, 2 * lag, explained)
            out[1, i] = plain[int(state[_HELD])] if state[_HELD] != NO_VERDICT else 0.0
            if state[_HELD] == NORMAL and plain[NORMAL] > SURE:
                _learn_level(state, load, healthy, variance)
        out[0, i] = state[_HELD]
    return out


@compiled
def _extend(
    ring: Floats,
    state: Floats,
    block: Floats,
    priors: Floats,
    least_spread: float,
    lag: float,
    sums: Floats,
) -> bool:
    """Take a block into the window, and sum that. False while the load is still changing."""
    if block[0] < state[_SETTLED]:
        return False
    newest, count = int(state[_NEWEST] + 1) % w.LONGEST, min(int(state[_COUNT]) + 1, w.LONGEST)
    # The first blocks after a change still hold some of the old law. They go once others suffice.
    if count > 1 and ring[(newest - 1) % w.LONGEST, w.TIME] > state[_CLEAN]:
        while ring[(newest - count + 1) % w.LONGEST, w.TIME] <= state[_CLEAN]:
            count -= 1
    fill(ring[newest], (block[0], block[1], block[2], block[3], 1 / block[4]))
    length = w.find_change(ring, newest, count, priors, least_spread, sums)
    if length > 0:
        # A load machine passes through other classes on its way to the new law.
        state[_SETTLED] = ring[(newest - length) % w.LONGEST, w.TIME] + 2 * lag
        state[_CLEAN] = ring[(newest - length + 1) % w.LONGEST, w.TIME] + 4 * lag
        count = length
        while count > 0 and ring[(newest - count + 1) % w.LONGEST, w.TIME] < state[_SETTLED]:
            count -= 1
        w.sum_newest(ring, newest, count, sums)
    state[_NEWEST], state[_COUNT] = newest, count
    return count > 0


@compiled
def _learn_level(state: Floats, load: float, healthy: float, variance: float) -> None:
    state[_LEVEL_BLOCKS] += 1
    state[_LEVEL_PRODUCT] += load * healthy / variance
    state[_LEVEL_POWER] += healthy * healthy / variance
    if state[_LEVEL_BLOCKS] == _LEVEL_AFTER:
        level = state[_LEVEL_PRODUCT] / state[_LEVEL_POWER]
        state[_LEVEL] = min(max(level, 1 - _LEVEL_WITHIN), 1 + _LEVEL_WITHIN)
        state[_COUNT] = 0  # The window's blocks are on the old scale.


@compiled
def _weigh(sums: Floats, priors: Floats, chances: Floats) -> None:
    evidence = np.empty(len(priors))
    for j in range(len(priors)):
        evidence[j] = c.posterior(sums, priors[j])[0]
    best = evidence.max()
    chances[:] = 0.0
    for j in range(len(priors)):
        chances[int(priors[j, 0])] += math.exp(evidence[j] - best)
    _normalise(chances)


@compiled
def _normalise(chances: Floats) -> None:
    total = chances.sum()
    for j in range(len(chances)):
        chances[j] /= total


@compiled
def _is_in_doubt(held: int, chances: Floats) -> bool:
    if held == NO_VERDICT:
        return bool(chances[NORMAL] > 0.5 or chances[NORMAL] < 1 - _ALARM)
    return bool(chances[held] < (1 - _ALARM if held == NORMAL else _PLAUSIBLE))


@compiled
def _hold(
    state: Floats, time: float, wanted: int, chances: Floats, wait: float, explained: bool
) -> None:
    if wanted != state[_WANTED]:
        state[_WANTED], state[_AGREEING], state[_WANTED_SINCE] = wanted, 0, time
    state[_AGREEING] += 1
    held = int(state[_HELD])
    if wanted == held or state[_AGREEING] < AGREEING_BLOCKS:
        return
    if wanted in (JAMMING, FALLING_OFF):
        wait = 0.0  # A lagging load passes through the milder classes, but never through these.
    if held <= NORMAL:
        wait += _PATIENCE if explained else _WEAK_ALARM_WAITS * (chances[NORMAL] > 0.03)
        wait *= wanted != NORMAL
    elif wanted == NORMAL and not (chances[NORMAL] > SURE and chances[held] < 0.05):
        wait = _PATIENCE
    if time - state[_WANTED_SINCE] >= wait:
        state[_HELD], state[_DOUBTED] = wanted, math.inf
