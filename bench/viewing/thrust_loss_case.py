"""The case for the thrust-loss verdict at one moment, as the method in use made it."""

import math
from dataclasses import dataclass

import numpy as np

from bench.analysis import methods
from bench.viewing.verdict_rows import NO_MODEL, THRUST_LOSS, is_anchored, row_at, standing
from bench.viewing.view import RunView
from diagnosis.protocol import Arrays
from diagnosis.thrust_loss import default, explanation
from diagnosis.thrust_loss.anchored import HALF
from diagnosis.thrust_loss.changes import SETTLING
from diagnosis.thrust_loss.explanation import Spheres
from diagnosis.thrust_loss.grid import INPUTS, RATE, Points
from diagnosis.thrust_loss.windows import WINDOW

_LEAST_SHOWN = 25  # points of a window


@dataclass(frozen=True)
class ThrustLossCase:
    time: float
    sentence: str
    window: Points | None
    is_used: bool = False  # whether the method took the TFE of that window
    spheres: Spheres | None = None
    no_spheres: str = ""  # why not


def thrust_loss_case(view: RunView, moment: float | None) -> ThrustLossCase:
    row = row_at(view, THRUST_LOSS, moment)
    model = methods.fitted("thrust_loss", view.context, view.model)
    if model and is_anchored(view):
        return _default_case(view, row, model)
    return _published_case(view, row, model)


def _window(view: RunView, end: float, count: int) -> Points | None:
    # With enough before it for the points' ages to show that it is settled.
    samples = view.samples("vehicle", end - (count + SETTLING + 5) / RATE, end, INPUTS)
    points = explanation.last_points(samples, count)
    return points if len(points.time) >= _LEAST_SHOWN else None


def _verdict(view: RunView, row: dict[str, float]) -> str:
    if math.isnan(row["percent"]):
        return "No verdict yet"
    return f"{row['percent']:g} % loss ({standing(view, THRUST_LOSS, row)})"


def _published_case(view: RunView, row: dict[str, float], model: Arrays | None) -> ThrustLossCase:
    time, span = row["time"], f"{WINDOW / RATE:g} s"
    window = _window(view, time, WINDOW)
    features = np.array([row["speed_energy"], row["voltage_energy"]])
    is_used = bool(np.isfinite(features).all())
    if not model:
        return ThrustLossCase(time, NO_MODEL, window, is_used, no_spheres="There is no model.")
    if not is_used or window is None:
        sentence = f"{_verdict(view, row)}: the published method needs {span} of unbroken surge."
        return ThrustLossCase(time, sentence, window, no_spheres="The window is not full yet.")
    spheres = explanation.published_spheres(model, features, abs(window.values[-1, 0]))
    found = "far outside every class's sphere"
    if spheres.chosen is not None:
        share = (spheres.distances / spheres.radii).min()
        found = f"nearest the {spheres.chosen:g} % class for its radius, at {share:.2f} radii"
    sentence = f"{_verdict(view, row)}: the two energies of the last {span} lie {found}."
    return ThrustLossCase(time, sentence, window, True, spheres)


def _default_case(view: RunView, row: dict[str, float], model: Arrays) -> ThrustLossCase:
    time, verdict = row["time"], _verdict(view, row)
    onset = time - row["onset_age"]

    def unused(sentence: str, why: str) -> ThrustLossCase:
        return ThrustLossCase(time, sentence, _window(view, time, 2 * HALF), no_spheres=why)

    if math.isnan(onset):
        unseen = min(row["high"], 100)
        found = f"shows no change, and a loss of up to {unseen:.0f} % could have gone unseen"
        found = "is still settling" if math.isnan(row["high"]) else found
        return unused(f"{verdict}: the speed residual {found}.", "No change has been found.")
    found = (
        f"{verdict}: the speed residual shows a change at {onset:.0f} s, to a loss of "
        f"{row['estimate']:.1f} % ({row['low']:.0f} to {row['high']:.0f} %)"
    )
    by_size = f"{found}, and the class follows from that size alone."
    if "svdd_classes" not in model:
        return unused(by_size, "The model has no SVDD. Calibrate with labelled losses for one.")
    rows = view.samples(
        THRUST_LOSS, onset - 2 * HALF / RATE, min(time, onset + default.HISTORY / RATE)
    )
    at = explanation.examined_row(rows)
    if at is None or (at == 0 and rows["time"][0] < onset):  # That was an earlier onset.
        return unused(by_size, f"It waits until {HALF / RATE:g} s after the onset.")
    anchor = float(rows["time"][at] - rows["onset_age"][at])
    window = _window(view, anchor + (HALF - 0.5) / RATE, 2 * HALF)
    if (
        window is None
        or len(window.time) < 2 * HALF
        or default.is_unlike_training(
            window.age.astype(float),
            window.values[:, 0],
            view.at(THRUST_LOSS, window.time[0]).get("estimate", math.nan),
        )
    ):
        return unused(by_size, "It knows only a step from health at a settled set point.")
    size, margin = float(rows["estimate"][at]), float(rows["high"][at] - rows["estimate"][at])
    spheres = explanation.anchored_spheres(model, window, size)
    proposal = f"at {rows['time'][at]:.0f} s the SVDD chose {spheres.chosen:g} %"
    if spheres.chosen is None or not default.size_allows(spheres.chosen, size, margin):
        proposal += ", which the size overruled"
    elif spheres.chosen != row["percent"]:
        proposal += ", and the size has since moved the class"
    return ThrustLossCase(time, f"{found}; {proposal}.", window, True, spheres)
