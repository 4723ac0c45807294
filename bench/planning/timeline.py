"""The set points and faults of a scenario over time, as curves of bounded size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.viewing.outline import Array, outline
from scenarios import steps
from scenarios.steps import NORMAL, Step

_COLUMNS = 2000
_POINTS_PER_CYCLE = 24
_UNITS = {"speed": "rad/s", "surge": "m/s", "supply": "V", "thrust loss": "", "fault": ""}


@dataclass(frozen=True)
class Lane:
    name: str
    unit: str
    time: Array
    values: Array  # SI; NaN where the scenario does not set it
    labels: tuple[str, ...] = ()  # if the values are codes


class _Curve:
    def __init__(self, first: float) -> None:
        self.time, self.values, self.used = [0.0], [first], False

    def ramp(self, start: float, over: float, to: float) -> None:
        self.follow(start, [0.0, over], [self.values[-1], to])

    def follow(self, start: float, times: Sequence[float], values: Sequence[float]) -> None:
        self.time += [start, *(start + time for time in times)]
        self.values += [self.values[-1], *values]
        self.used = True

    def release(self, time: float) -> None:
        if not math.isnan(self.values[-1]):
            self.time += [time, time]
            self.values += [self.values[-1], math.nan]

    def until(self, end: float) -> tuple[Array, Array]:
        time, values = np.array([*self.time, end]), np.array([*self.values, self.values[-1]])
        if len(time) <= 4 * _COLUMNS or not end:
            return time[-4 * _COLUMNS :], values[-4 * _COLUMNS :]
        time, values = outline(time, values, values, end / _COLUMNS)
        return time, values


def timeline(all_steps: Sequence[Step], voltage: float = 0.0) -> list[Lane]:
    """With every `wait_until` at its longest. `voltage` is the supply's at the start."""
    end = sum(step.duration for step in all_steps)
    firsts = {"surge": math.nan, "supply": voltage}
    curves = {name: _Curve(firsts.get(name, 0.0)) for name in _UNITS}
    speed, surge, labels, now = curves["speed"], curves["surge"], {NORMAL: 0}, 0.0
    for step in all_steps:
        match step:
            case steps.Speed():
                speed.ramp(now, step.duration, step.to)
            case steps.Sine():
                speed.follow(now, *_swing(step, speed.values[-1], end / _COLUMNS))
            case steps.Profile():
                speed.follow(now, *_course(step, end / _COLUMNS))
            case steps.Prompt():
                speed.follow(now, [0.0], [0.0])
            case steps.Surge():
                if math.isnan(surge.values[-1]):
                    surge.follow(now, [0.0], [0.0])
                surge.ramp(now, step.duration, step.to)
                speed.release(now)
            case steps.Supply():
                curves["supply"].ramp(now, step.duration, step.to)
            case steps.ThrustLoss():
                curves["thrust loss"].ramp(now, step.duration, step.to)
            case steps.Fault() | steps.MarkFault():
                curves["fault"].follow(now, [0.0], [labels.setdefault(step.name, len(labels))])
        if isinstance(step, steps.Speed | steps.Sine | steps.Profile | steps.Prompt):
            surge.release(now)
        now += step.duration
    return [
        Lane(name, _UNITS[name], *curve.until(end), tuple(labels) if name == "fault" else ())
        for name, curve in curves.items()
        if curve.used
    ]


def _swing(step: steps.Sine, before: float, column: float) -> tuple[list[float], list[float]]:
    mean = float(np.nan_to_num(before)) if step.mean is None else step.mean
    if step.period > 4 * column:
        count = math.ceil(step.duration / step.period * _POINTS_PER_CYCLE) + 1
        times = np.linspace(0, step.duration, count)
        wave = np.sin(2 * math.pi * times / step.period)
    else:  # Too fast to draw, so a zigzag fills its band.
        times = np.linspace(0, step.duration, math.ceil(step.duration / column) + 1)
        wave = (-1.0) ** np.arange(len(times))
    return [*times.tolist(), step.duration], [*(mean + step.amplitude * wave).tolist(), mean]


def _course(step: steps.Profile, column: float) -> tuple[list[float], list[float]]:
    times, speeds = step.times, step.speeds
    if len(times) > 4 * step.duration / column:
        times, speeds = outline(times, speeds, speeds, column)
    return [*times.tolist(), step.duration], [*speeds.tolist(), float(step.speeds[-1])]
