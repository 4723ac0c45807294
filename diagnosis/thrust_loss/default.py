"""The default thrust-loss diagnosis: the residual finds onset and size, and SVDD the class."""

import math
from collections.abc import Mapping

import numpy as np

from diagnosis.protocol import Arrays, Block, Output
from diagnosis.streaming import CONFIRMED, Floats, SampleFilter, as_outputs
from diagnosis.thrust_loss import anchored, shadow
from diagnosis.thrust_loss.changes import SETTLING, ChangeFinder
from diagnosis.thrust_loss.grid import INPUTS, Resampler

DOUBTS = (
    "none",
    "no reference",
    "too slow",
    "changing",
    "between classes",
    "outside the trained range",
)
_UNEQUAL_THRUSTERS = 0.025  # of the loss: how far the faulty one's share of the thrust is in doubt
HISTORY = 3500  # samples: back to the earliest onset that can be found, and half a window more
_CHANGING_FOR = 50  # samples after an onset
_HYSTERESIS = 1.5  # points
_NEAR = 3.5  # points from a class, within which it is confirmed if the interval is narrower
_SPEED_MARGIN = 1.7  # beyond the calibrated speeds, as far as the scaling has been tested


def is_due(age: float, onset: float, examined: float) -> bool:
    """Whether the SVDD now looks at an onset, given the one that it last did. All in samples."""
    return age >= anchored.HALF and onset > examined + _CHANGING_FOR


def is_unlike_training(ages: Floats, setpoints: Floats, loss_before: float) -> bool:
    """The SVDD's windows are settled, unbroken, at one set point, and start healthy."""
    broken = ages[0] < SETTLING or ages[-1] < ages[0]
    return bool(broken or np.ptp(setpoints) > 1e-3 or abs(loss_before) > 4)


def size_allows(proposed: float, size: float, margin: float) -> bool:
    """The SVDD knows only steps from health, so the size has a veto."""
    return abs(proposed - size) <= max(margin, 5)


class ThrustLossDiagnoser:
    """Up to five rows a second. Losses are in % of one thruster's thrust, since a stated time."""

    def __init__(self, model: Arrays, search: tuple[int, int, int] | None = None) -> None:
        self.inputs: tuple[str, ...] = INPUTS
        self.outputs: Mapping[str, Output] = {
            **dict.fromkeys(("percent", "estimate", "low", "high"), Output("%")),
            **dict.fromkeys(("onset_age", "reference_age"), Output("s")),
            "score": Output(""),
            "confirmed": CONFIRMED,
            "doubt": Output(labels=DOUBTS),
        }
        self._model, self._classes = model, model["classes"].astype(float).tolist()
        self._scale = 100 * float(model["thrusters"])
        self._slowest, self._fastest = model["speed_range"].tolist()
        self._filter, self._resampler = SampleFilter(INPUTS), Resampler(len(INPUTS))
        self._finder = ChangeFinder(model["vehicle"], float(model["thrusters"]), search)
        self._history = np.empty((0, 3 + len(INPUTS)))  # time, age, estimate, and the inputs
        self._count = 0
        self._since, self._from_rest = math.nan, False
        self._percent, self._examined = math.nan, -math.inf

    @np.errstate(all="ignore")
    def update(self, block: Block) -> Block:
        points = self._resampler.update(self._filter.update(block)[0])
        found = self._finder.update(points)
        estimate = self._scale * found.loss
        margin = 1.96 * np.hypot(self._scale * found.error, _UNEQUAL_THRUSTERS * estimate)
        counts = self._count + np.arange(len(points.time))
        new = np.column_stack([points.time, points.age, estimate, points.values])
        history = np.vstack([self._history, new])
        first = self._count - len(self._history)
        if not self._count and len(counts):
            self._from_rest = shadow.is_at_rest(self._model["vehicle"], points.values[0, 1])
        if SETTLING in counts:
            self._since = points.time[SETTLING - self._count]
        self._history, self._count = history[-HISTORY:].copy(), self._count + len(counts)

        percent = np.array(
            [
                self._hold(count, onset, size, half, history[: count - first + 1])
                for count, onset, size, half in zip(
                    *(c.tolist() for c in (counts, found.onset, estimate, margin)), strict=True
                )
            ]
        )
        settled = np.where(counts >= SETTLING, 1.0, np.nan)
        speed = abs(points.values[:, 0])
        in_range = (speed * _SPEED_MARGIN >= self._slowest) & (
            speed <= _SPEED_MARGIN * self._fastest
        )
        in_range &= (estimate > -5) & (estimate < self._classes[-1] + 5)
        reasons = (
            np.isnan(percent),
            (speed == 0) | (points.age < SETTLING),
            counts - found.onset < _CHANGING_FOR,
            ~in_range,
            abs(estimate - percent) > np.maximum(margin, _NEAR),
        )
        doubt = np.select(reasons, (1, 2, 3, 5, 4), 0)
        onset_rows = np.clip(np.nan_to_num(found.onset) - first, 0, None).astype(int)
        # Counted in samples once the onset has left the history, and so without any gap.
        onset_age = np.where(
            counts - found.onset < HISTORY,
            points.time - history[np.minimum(onset_rows, len(history) - 1), 0],
            (counts - found.onset) * shadow.STEP,
        )
        columns = {
            "percent": percent,
            "estimate": settled * estimate,
            "low": settled * (estimate - margin),
            "high": settled * (estimate + margin),
            "onset_age": onset_age,
            "reference_age": settled * (points.time - self._since),
            "score": found.score,
            "confirmed": doubt == 0,
            "doubt": doubt,
        }
        # One sample of a slow log completes several points.
        last = np.diff(points.time, append=np.inf) > 0
        return as_outputs(points.time[last], {n: c[last] for n, c in columns.items()}, self.outputs)

    def _hold(self, count: int, onset: float, size: float, margin: float, past: Floats) -> float:
        """The class after this sample, which is the last of `past`."""
        if math.isnan(onset):
            # A log that begins under way may begin with a loss, so it is never called healthy.
            return 0.0 if self._from_rest and count >= SETTLING else math.nan
        nearest = min(self._classes, key=lambda percent: abs(percent - size))
        age = count - round(onset)
        if is_due(age, onset, self._examined):
            self._examined = onset
            proposed = self._classify(past, age, size)
            self._percent = proposed if size_allows(proposed, size, margin) else nearest
        elif not abs(self._percent - size) <= abs(nearest - size) + 2 * _HYSTERESIS:
            self._percent = nearest
        return self._percent if self._percent or self._from_rest else math.nan

    def _classify(self, past: Floats, age: int, size: float) -> float:
        """NaN unless the window around the onset is like those that the SVDD was trained on."""
        start = len(past) - 1 - age - anchored.HALF
        if "svdd_classes" not in self._model or start < 0 or age + anchored.HALF >= HISTORY:
            return math.nan
        window = past[start : start + 2 * anchored.HALF]
        _, ages, estimates, setpoints = window.T[:4]
        if is_unlike_training(ages, setpoints, estimates[0]):
            return math.nan
        energies = anchored.anchored_energies(window[:, 3:])
        return anchored.classify(self._model, energies, abs(setpoints[0]), size)
