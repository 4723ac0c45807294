"""The case for the load verdict at one moment: where the load lies among the classes."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from bench.analysis import methods
from bench.viewing.outline import Array
from bench.viewing.verdict_rows import LOAD, NO_MODEL, label, row_at, standing
from bench.viewing.view import RunView
from diagnosis.load.baseline import STANDSTILL
from diagnosis.load.regions import Extent, PriorRegions, Regions, SvmRegions

_TRACK_SECONDS = 10.0
_AVERAGED = 0.25  # s of torque and speed behind the line


@dataclass(frozen=True)
class LoadCase:
    """Laws are rows of k and B."""

    time: float
    reverse: bool
    regions: Regions | None
    extent: Extent
    track: Array
    point: Array | None
    errors: Array | None  # standard deviations of the point
    line: Array | None  # the ends of all the laws that fit one speed's torque
    sentence: str
    track_seconds: float = _TRACK_SECONDS


def load_case(view: RunView, moment: float | None) -> LoadCase:
    row = row_at(view, LOAD, moment)
    time, rated = row["time"], view.context.thruster.need("rated_speed")
    recent = view.samples(LOAD, time - _TRACK_SECONDS, time, ("k", "B", "torque"))
    torques = recent["torque"][recent["time"] > time - _AVERAGED]
    speeds = view.samples("drive", time - _AVERAGED, time, ["speed"])["speed"].astype(float)
    speeds = speeds[np.isfinite(speeds)]
    speed = float(speeds.mean()) if len(speeds) else math.nan
    regions = _regions(view, reverse := speed < -STANDSTILL * rated)
    extent = regions.extent if regions else _rated_extent(view)

    point, errors, line = _pair(row, "k", "B"), _pair(row, "k_error", "B_error"), None
    if point is not None:
        extent = _widened(extent, point)
        seen = f"the fitted k and B lie in {_places(view, regions, point[None])}"
    elif abs(speed) > STANDSTILL * rated and math.isfinite(torque := float(torques.mean())):
        k = np.linspace(*extent.k, 200)
        laws = np.column_stack([k, (torque - k * np.mean(speeds * abs(speeds))) / speed])
        extent, line = _widened(extent, laws[len(laws) // 2]), laws[[0, -1]]
        is_changing = label(view, LOAD, row, "doubt") == "changing"
        cause = "a changing load" if is_changing else "one speed"
        seen = (
            f"{cause} cannot separate k from B, and the line of all pairs that give "
            f"{torque:.3g} N·m at {speed * 30 / math.pi:.0f} rpm crosses "
            f"{_places(view, regions, laws[(laws[:, 1] >= extent.b[0]) & (k >= 0)])}"
        )
    elif not view.holds("drive", time - _AVERAGED):
        seen = "k and B were not separable, and only the recording has the speed of that time"
    else:
        seen = "the shaft is at rest or unobserved, so its torque says nothing of k and B"
    sentence = _sentence(view, row, seen, regions, point) if regions else NO_MODEL
    track = np.column_stack([recent["k"], recent["B"]])
    return LoadCase(time, reverse, regions, extent, track, point, errors, line, sentence)


def _regions(view: RunView, reverse: bool) -> Regions | None:
    arrays = methods.fitted("load", view.context, view.model)
    if not arrays:
        return None
    if view.context.method == "paper":
        return SvmRegions(arrays)
    motor = methods.motor_of(view.context, view.streams["drive"].channels)
    return PriorRegions(motor, arrays, reverse)


def _rated_extent(view: RunView) -> Extent:
    """Up to the laws that take the rated torque by k alone, or by B alone."""
    torque, speed = (view.context.thruster.need(name) for name in ("rated_torque", "rated_speed"))
    k, b = torque / speed**2, torque / speed
    return Extent((-0.1 * k, 1.3 * k), (-0.2 * b, 2 * b))


def _pair(row: dict[str, float], *names: str) -> Array | None:
    pair = np.array([row.get(name, math.nan) for name in names])
    return pair if np.isfinite(pair).all() else None


def _widened(extent: Extent, law: Array) -> Extent:
    """In whole widths, so that the plane does not breathe with the noise."""
    sides = []
    for (low, high), value in zip(extent, law, strict=True):
        widths = math.floor((value - low) / (high - low))
        sides.append((low + min(widths, 0) * (high - low), high + max(widths, 0) * (high - low)))
    return Extent(*sides)


def _names(view: RunView, regions: Regions | None, laws: Array) -> list[str]:
    labels = view.streams[LOAD].channels["verdict"].labels
    return [labels[code] for code, _ in groupby(regions.classes(laws))] if regions else []


def _places(view: RunView, regions: Regions | None, laws: Array) -> str:
    names = dict.fromkeys(name for name in _names(view, regions, laws) if name != "unknown")
    if not names:
        return "no known class"
    *others, last = (name.replace("_", " ") for name in names)
    return f"the regions of {', '.join(others)} and {last}" if others else f"the {last} region"


def _sentence(
    view: RunView, row: dict[str, float], seen: str, regions: Regions, point: Array | None
) -> str:
    verdict = label(view, LOAD, row, "verdict")
    if verdict is None:
        return f"No verdict yet: {seen}."
    chance = row.get("probability", math.nan)
    if view.context.method == "paper":
        why = (
            "" if point is not None else "; the SVM judges an arbitrary fit until the speed varies"
        )
    elif not math.isfinite(chance):
        why = "; the verdict is held from before"
    elif chance < 0.5:
        why = f"; the recent load gives this class only {100 * chance:.0f} %, but it is still held"
    elif point is None or _names(view, regions, point[None]) == [verdict]:
        why = f"; the recent load gives this class {100 * chance:.0f} %"
    else:
        why = f", but with their uncertainty the held class has {100 * chance:.0f} %"
    name = verdict.replace("_", " ")
    return f"{name[:1].upper()}{name[1:]} ({standing(view, LOAD, row)}): {seen}{why}."
