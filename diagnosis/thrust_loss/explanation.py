"""The steps between a window of signals and its class, worked out again for showing."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagnosis.protocol import Arrays, Block
from diagnosis.streaming import Floats, SampleFilter
from diagnosis.thrust_loss import anchored, default, paper, tfe
from diagnosis.thrust_loss.grid import INPUTS, RATE, Points, Resampler, signals
from diagnosis.thrust_loss.spwvd import spwvd
from diagnosis.thrust_loss.tfe import Span


@dataclass(frozen=True)
class EnergyMap:
    """One signal's distribution: a row for each of `time`, and a column for each `frequency`."""

    time: Floats
    frequency: Floats
    power: Floats
    entropy: Floats
    difference: Floats
    times: Span
    bins: Span

    @property
    def energy(self) -> float:
        return float(self.power[self.times.indices, self.bins.indices].sum())


class Spheres(NamedTuple):
    classes: Floats
    distances: Floats
    radii: Floats
    chosen: float | None


def last_points(samples: Block, count: int) -> Points:
    """The end of those samples on the method's grid. There may be fewer."""
    points = Resampler(len(INPUTS)).update(SampleFilter(INPUTS).update(samples)[0])
    return Points(points.time[-count:], points.age[-count:], points.values[-count:])


def energy_map(window: Points, signal: int, is_anchored: bool) -> EnergyMap:
    """Of speed (0) or the voltage's rate (1). An anchored box is fixed; another is searched for."""
    power = spwvd(signals(window.values)[signal])
    times, bins = (anchored.TIMES, anchored.BINS) if is_anchored else tfe.boundaries(power)
    shown = slice(tfe.SEARCHED_BINS + 1)
    return EnergyMap(
        window.time,
        np.arange(shown.stop) * RATE / (2 * power.shape[1]),
        power[:, shown],
        tfe.spectrum_entropy(power),
        tfe.energy_difference(power, times)[shown],
        times,
        bins,
    )


def examined_row(rows: Block) -> int | None:
    """The last of the default method's rows at which it turned to the SVDD."""
    ages = np.rint(RATE * rows["onset_age"])
    found, examined = None, -math.inf
    onsets = RATE * rows["time"] - ages
    for row, (age, onset) in enumerate(zip(ages.tolist(), onsets.tolist(), strict=True)):
        if default.is_due(age, onset, examined):
            found, examined = row, onset
    return found


def anchored_spheres(model: Arrays, window: Points, size: float) -> Spheres:
    energies, speed = anchored.anchored_energies(window.values), abs(window.values[0, 0])
    distances = anchored.class_distances(model, energies, speed, size)
    chosen = anchored.classify(model, energies, speed, size)
    return Spheres(model["svdd_classes"], distances, model["svdd_radii"], chosen)


def published_spheres(model: Arrays, features: Floats, speed: float) -> Spheres:
    distances = paper.class_distances(model, features, speed)
    chosen = paper.nearest_class(model, distances)
    return Spheres(model["svdd_classes"], distances, model["svdd_radii"], chosen)


def warm_up() -> None:
    """Load the compiled resampler and the FFT, which takes far longer than using them."""
    ramp = np.arange(8) / RATE
    energy_map(last_points(dict.fromkeys(("time", *INPUTS), ramp), len(ramp)), 0, False)
