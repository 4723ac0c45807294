"""A diagnosis's rows as its explanations need them: one at a moment, or all as a band."""

import math
from typing import NamedTuple

import numpy as np

from bench.viewing.outline import Array
from bench.viewing.view import RunView

LOAD, THRUST_LOSS = "diagnosis/load", "diagnosis/thrust_loss"
NO_MODEL = (
    "There is no model for this thruster and method, so there is no verdict. "
    "Calibrate on the Bench page."
)


class NothingToShow(Exception):
    """The message says why, and what to do."""


class Band(NamedTuple):
    start: Array
    end: Array
    low: Array
    high: Array


def require_load(view: RunView) -> None:
    if LOAD not in view.streams:
        raise NothingToShow(
            "This run has no load diagnosis. That needs the drive's speed and current, and the "
            "thruster's constants from the Bench page."
        )


def require_thrust_loss(view: RunView) -> None:
    if THRUST_LOSS not in view.streams:
        raise NothingToShow(
            "This run has no surge, so there is no thrust-loss diagnosis. Run a scenario with a "
            "surge step, such as the demo, or give a surge set point in manual control."
        )


def is_anchored(view: RunView) -> bool:
    """Without a model the published chain runs, whichever method was asked for."""
    return view.has(THRUST_LOSS, "onset_age")


def row_at(view: RunView, stream: str, moment: float | None) -> dict[str, float]:
    time = math.inf if moment is None else moment
    if row := view.at(stream, time):
        return row
    if view.holds(stream, time):
        raise NothingToShow("The diagnosis has given nothing by this time. Wait, or look later on.")
    raise NothingToShow(
        "A live view keeps only recent detail. Open the recording after the run to see this time."
    )


def label(view: RunView, stream: str, row: dict[str, float], channel: str) -> str | None:
    code = row.get(channel, -1)
    return view.streams[stream].channels[channel].labels[int(code)] if code >= 0 else None


def standing(view: RunView, stream: str, row: dict[str, float]) -> str:
    if row["confirmed"]:
        return "confirmed"
    doubt = label(view, stream, row, "doubt")
    return f"not confirmed: {doubt}" if doubt else "not confirmed"


def band(view: RunView, stream: str, low: str, high: str, columns: int) -> Band:
    """The least of one channel and the most of another over the run, as adjoining boxes."""
    time, lows = view.outline(stream, low, view.start, view.end, columns)
    _, highs = view.outline(stream, high, view.start, view.end, columns)
    if not len(time):
        return Band(time, time, time, time)
    time, firsts = np.unique(time, return_index=True)
    sides = np.array([np.fmin.reduceat(lows, firsts), np.fmax.reduceat(highs, firsts)], float)
    changes = np.flatnonzero((np.diff(sides, prepend=np.nan) != 0).any(axis=0))
    ends = np.append(time[changes[1:]], view.at(stream)["time"])
    boxes = np.array([time[changes], ends, *sides[:, changes]])
    return Band(*boxes[:, np.isfinite(boxes).all(axis=0)])
