"""The report's plots: of one run, of runs overlaid, and of scope captures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from bench.reporting.curves import TRUTH, Curve, Panels
from bench.reporting.page import drawing, image
from bench.reporting.run_summary import RunSummary

_COLOURS = ("#1f6fc0", "#c96a00", "#17753a", "#8447b8", "#c62828", "#00838f", "#7a5c2e", "#d0559a")
_ROLES: dict[str, dict[str, Any]] = {
    "measured": {"color": _COLOURS[0], "zorder": 2.1},
    "diagnosed": {"color": _COLOURS[1]},
    "wanted": {"color": "#b4bbc3", "linewidth": 2.6},  # Wide, so that it shows from behind.
}
_SHADE = "#e8a33d"
_SHADE_COLUMNS = 1500
_MOST_NAMED = 12
_LEAST_SPAN = 0.05  # of the values, so that a steady channel's noise does not fill its panel
_PANEL, _MARGIN = 1.2, 0.45  # inches


def run_colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def plot_runs(runs: Sequence[RunSummary], title: str) -> str | None:
    """Several runs are overlaid, each in its colour, from the onset of its first fault."""
    names = list(dict.fromkeys(name for run in runs for name in run.figures[title]))
    if not names:
        return None
    alone = len(runs) == 1
    shifts = [0.0 if alone else run.origin for run in runs]
    start = min(run.start - shift for run, shift in zip(runs, shifts, strict=True))
    end = max(run.end - shift for run, shift in zip(runs, shifts, strict=True))
    with drawing(_PANEL * len(names) + _MARGIN) as figure:
        axes = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
        for axis, name in zip(axes, names, strict=True):
            rows: dict[str, int] = {}
            for index, (run, shift) in enumerate(zip(runs, shifts, strict=True)):
                _shade(axis, run, shift, end - start, 0.2 / len(runs))
                curves = run.figures[title].get(name, [])
                for curve in curves:
                    if alone:
                        _draw(axis, curve, shift, rows, **_ROLES[curve.role])
                    elif curve.name == TRUTH:
                        _draw(axis, curve, shift, rows, color=run_colour(index), linestyle=":")
                    elif curve is curves[-1]:
                        _draw(axis, curve, shift, rows, color=run_colour(index), alpha=0.85)
            _finish(axis, name, rows, with_legend=alone)
        if alone:
            _name_faults(axes, runs[0])
        if end > start:
            axes[-1].set_xlim(start, end)
        aligned = not alone and any(run.faults for run in runs)
        axes[-1].set_xlabel("Time from the onset of the first fault (s)" if aligned else "Time (s)")
        return image(figure)


def plot_capture(panels: Panels) -> str:
    first = min(curve.time[0] for curves in panels.values() for curve in curves)
    with drawing(_PANEL * len(panels) + _MARGIN) as figure:
        axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
        for axis, (name, curves) in zip(axes, panels.items(), strict=True):
            for index, curve in enumerate(curves):
                milliseconds = 1e3 * (curve.time - first)
                axis.plot(milliseconds, curve.values, color=run_colour(index), label=curve.name)
            axis.margins(x=0)
            _finish(axis, name, {}, with_legend=True, least=1)
        axes[-1].set_xlabel("Time from the start of the capture (ms)")
        return image(figure)


def _draw(axis: Any, curve: Curve, shift: float, rows: dict[str, int], **style: Any) -> None:
    """`rows` gives each label that occurs a height, the same for every curve of the panel."""
    values = curve.values
    if curve.labels:
        values = np.full(len(values), np.nan)
        for code, label in enumerate(curve.labels):
            if (found := curve.values == code).any():
                values[found] = rows.setdefault(label, len(rows))
    # A line across a stretch without samples would show values that were never measured.
    steps = np.diff(curve.time)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    gaps = np.flatnonzero(steps > max(10 * usual, 1.0)) + 1
    time, values = np.insert(curve.time, gaps, np.nan), np.insert(values, gaps, np.nan)
    if curve.name == "verdict":
        style["zorder"] = 2.2
    axis.plot(time - shift, values, label=curve.name, **style)


def _shade(axis: Any, run: RunSummary, shift: float, width: float, alpha: float) -> None:
    bars: list[list[float]] = []
    for fault in run.faults:
        start, end = fault.start - shift, min(fault.end, run.end) - shift
        if bars and start - bars[-1][1] < width / _SHADE_COLUMNS:
            bars[-1][1] = end
        else:
            bars.append([start, end])
    corners = [[(start, 0), (end, 0), (end, 1), (start, 1)] for start, end in bars]
    style = {"transform": axis.get_xaxis_transform(), "color": _SHADE, "alpha": alpha, "lw": 0}
    axis.add_collection(PolyCollection(corners, **style), autolim=False)


def _name_faults(axes: Any, run: RunSummary) -> None:
    """Faults that follow each other share one shade, so a line and a name tell them apart."""
    for fault in run.faults if len(run.faults) <= _MOST_NAMED else ():
        for axis in axes:
            axis.axvline(fault.start, color=_SHADE, linewidth=0.8, zorder=1)
        letters = 130 * (min(fault.end, run.end) - fault.start) / (run.end - run.start or 1)
        if letters > len(fault.label):
            place = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
            axes[0].annotate(
                fault.label, (fault.start, 0), (3, 3), color="#7a5600", size=7, **place
            )


def _finish(axis: Any, name: str, rows: dict[str, int], with_legend: bool, least: int = 2) -> None:
    axis.set_title(name, loc="left", fontsize=8.5, fontweight="bold", pad=4)
    if rows:
        axis.set_yticks(list(rows.values()), list(rows))
        axis.set_ylim(-0.5, len(rows) - 0.5)
    else:
        low, high = axis.get_ylim()
        middle = (low + high) / 2
        half = max(high - low, _LEAST_SPAN * abs(middle)) / 2
        axis.set_ylim(middle - half, middle + half)
    if with_legend and len(lines := axis.get_lines()) >= least:
        axis.legend(
            lines,
            [line.get_label() for line in lines],
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(lines),
            borderaxespad=0,
            borderpad=0.2,
        )
