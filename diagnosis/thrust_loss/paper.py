"""The thrust-loss diagnosis as published: TFE of a sliding window, classified by TSVDD.

From "A Transferable Thruster Fault Diagnosis Approach for Autonomous Underwater Vehicle under
Different Working Conditions with Insufficient Labeled Training Data".
"""

from collections.abc import Mapping, Sequence

import numpy as np

from diagnosis.protocol import Arrays, Block, CalibrationError, Output
from diagnosis.streaming import CONFIRMED, Floats, SampleFilter, as_outputs, require_channels
from diagnosis.thrust_loss.grid import INPUTS, RATE, Resampler, signals
from diagnosis.thrust_loss.scaling import fit_scales, normalise
from diagnosis.thrust_loss.svdd import fit_svdd, svdd_distances
from diagnosis.thrust_loss.tfe import tfe
from diagnosis.thrust_loss.windows import (
    EARLIEST_ONSET,
    LATEST_ONSET,
    SETTLING,
    WINDOW,
    Example,
    training_windows,
)

STRIDE = 10

# Further than this outside every sphere, distances saturate and the widest class would win.
FAR = 0.5

_HOW_TO_RECORD = (
    f"At a steady set point, record {(SETTLING + WINDOW) / RATE:.0f} s or more of healthy running, "
    f"and for each loss {(SETTLING + LATEST_ONSET) / RATE:.0f} s healthy, then "
    f"{(WINDOW - EARLIEST_ONSET) / RATE:.0f} s with the loss."
)


class PaperThrustLossDiagnoser:
    """Gives a row every 2 s. Without a model it still gives the two features, but no class."""

    def __init__(self, model: Arrays | None = None) -> None:
        self.inputs: tuple[str, ...] = INPUTS
        self.outputs: Mapping[str, Output] = {
            **dict.fromkeys(("percent", "estimate", "low", "high"), Output("%")),
            "confirmed": CONFIRMED,
            "speed_energy": Output("m^2/s^2"),
            "voltage_energy": Output("V^2/s^2"),
        }
        self._model = model
        self._filter = SampleFilter(INPUTS)
        self._resampler = Resampler(len(INPUTS))
        self._recent = np.empty((0, len(INPUTS)))
        self._percent = np.nan

    def update(self, block: Block) -> Block:
        points = self._resampler.update(self._filter.update(block)[0])
        known = len(self._recent)
        values = np.vstack([self._recent, points.values])
        self._recent = values[-WINDOW:].copy()
        due = np.flatnonzero((points.age + 1) % STRIDE == 0)
        columns = {name: np.full(len(due), np.nan) for name in self.outputs}
        columns["confirmed"][:] = False
        for row, point in enumerate(due):
            if points.age[point] + 1 >= WINDOW:
                window = values[: known + point + 1][-WINDOW:]
                features = window_features(window)
                columns["speed_energy"][row], columns["voltage_energy"][row] = features
                percent = self._classify(features, speed=abs(window[-1, 0]))
                if percent is not None:
                    self._percent, columns["confirmed"][row] = percent, True
            columns["percent"][row] = columns["estimate"][row] = self._percent
        return as_outputs(points.time[due], columns, self.outputs)

    def _classify(self, features: Floats, speed: float) -> float | None:
        if self._model is None:
            return None
        return nearest_class(self._model, class_distances(self._model, features, speed))


def class_distances(model: Arrays, features: Floats, speed: float) -> Floats:
    return svdd_distances(model, normalise(model, features, speed)[None]).ravel()


def nearest_class(model: Arrays, distances: Floats) -> float | None:
    radii = model["svdd_radii"]
    if (distances - radii).min() > FAR:
        return None
    return float(model["svdd_classes"][(distances / radii).argmin()])


def window_features(window: Floats) -> Floats:
    return np.array([tfe(signal) for signal in signals(window)])


def fit(runs: Sequence[Block]) -> Arrays:
    """Train on runs whose `thrust_loss` column is each sample's fraction, or NaN to skip it.

    A run without that column is healthy throughout.
    """
    require_channels(runs, INPUTS)
    examples = _at_labelled_speeds([example for run in runs for example in training_windows(run)])
    features = np.array([window_features(example.window) for example in examples])
    scales = fit_scales(features, np.array([example.speed for example in examples]))
    if not scales["scale_ranges"].all():
        raise CalibrationError("Surge speed or control voltage does not respond to the losses.")
    normalised = np.array(
        [normalise(scales, f, example.speed) for f, example in zip(features, examples, strict=True)]
    )
    return {**scales, **fit_svdd(normalised, np.array([example.percent for example in examples]))}


def _at_labelled_speeds(examples: list[Example]) -> list[Example]:
    """Keep the speeds with a loss. Each needs both ends of the range, which set its scale."""
    speeds = {example.speed for example in examples if example.percent > 0}
    if not speeds:
        raise CalibrationError(f"No usable onset of a thrust loss was found. {_HOW_TO_RECORD}")
    found = {(example.speed, example.percent) for example in examples}
    largest = max(percent for _, percent in found)
    for speed in sorted(speeds):
        for percent, name in ((0, "healthy running"), (largest, f"{largest} % loss")):
            if (speed, percent) not in found:
                raise CalibrationError(f"No usable {name} at {speed:g} m/s. {_HOW_TO_RECORD}")
    return [example for example in examples if example.speed in speeds]
