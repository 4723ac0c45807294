"""Which curves a report shows, each reduced to what a page can hold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bench.analysis import methods, score_texts
from bench.analysis.verdict_times import Array
from bench.viewing.view import RunView
from scenarios.units import shown_unit


class Curve(NamedTuple):
    role: str  # "measured", "wanted" or "diagnosed"
    name: str
    time: Array
    values: Array  # in the panel's unit, or indices of `labels`
    labels: tuple[str, ...] = ()


Panels = dict[str, list[Curve]]  # by axis title. Comparisons show the last curve, and the truth.
_Sources = dict[str, list[tuple[str, str, str]]]  # the role, name and path of each curve

TRUTH = "truth"
_VEHICLE = "Vehicle and thrust"
_FIGURES: dict[str, _Sources] = {
    "Shaft and load": {
        "Speed": [
            ("wanted", "command", "drive/speed_command"),
            ("measured", "measured", "drive/speed"),
        ],
        "Load torque": [
            ("measured", "measured", "load/torque"),
            ("diagnosed", "estimated", "diagnosis/load/torque"),
        ],
        "Load verdict": [
            ("wanted", TRUTH, "truth/fault"),
            ("diagnosed", "verdict", "diagnosis/load/verdict"),
        ],
    },
    _VEHICLE: {
        "Surge speed": [
            ("wanted", "set point", "vehicle/surge_setpoint"),
            ("measured", "measured", "vehicle/surge_speed"),
        ],
        "Control voltage": [("measured", "measured", "vehicle/control_voltage")],
        "Thrust loss": [
            ("wanted", TRUTH, "truth/thrust_loss"),
            ("measured", "estimate", "diagnosis/thrust_loss/estimate"),
            ("diagnosed", "verdict", "diagnosis/thrust_loss/percent"),
        ],
    },
    "Electrical": {
        "Motor current iq": [("measured", "measured", "drive/iq")],
        "Bus voltage": [
            ("wanted", "supply", "supply/voltage"),
            ("measured", "drive", "drive/bus_voltage"),
        ],
        "Supply current": [("measured", "measured", "supply/current")],
    },
}


def figures(view: RunView, columns: int) -> Iterator[tuple[str, Panels]]:
    sensors: _Sources = {
        channel: [("measured", "measured", f"{name}/{channel}")]
        for name, stream in view.streams.items()
        if name.startswith("sensors/")
        for channel in stream.channels
    }
    others: _Sources = {
        score_texts.title(name): [("diagnosed", "verdict", f"diagnosis/{name}/{track.column}")]
        for name, track in view.tracks.items()
        if name not in methods.VERDICTS
    }
    wanted = _FIGURES | {"Other diagnosers": others, "Sensors": sensors}
    if "vehicle" not in view.streams or not view.at("vehicle"):
        wanted[_VEHICLE] = {}
    for title, sources in wanted.items():
        yield title, _panels(view, sources, view.start, view.end, columns)


def capture(view: RunView, stream: str, columns: int) -> Panels:
    """A panel for each unit."""
    sources: _Sources = {}
    for name, channel in view.streams[stream].channels.items():
        title = {"A": "Current", "V": "Voltage"}.get(channel.units, name)
        sources.setdefault(title, []).append(("", name, f"{stream}/{name}"))
    if not (last := view.at(stream)):
        return {}
    first = next(view.blocks(stream, ["time"]))["time"][0]
    return _panels(view, sources, float(first), last["time"], columns)


def _panels(view: RunView, sources: _Sources, start: float, end: float, columns: int) -> Panels:
    panels: Panels = {}
    for title, wanted in sources.items():
        curves, unit = [], ""
        for role, name, path in wanted:
            stream, _, channel = path.rpartition("/")
            if not view.has(stream, channel):
                continue
            output = view.streams[stream].channels[channel]
            time, values = view.outline(stream, channel, start, end, columns)
            shown, size = ("", 1.0) if output.labels else shown_unit(output.units)
            values = np.where(values < 0, np.nan, values) if output.labels else values / size
            if np.isfinite(values).any():
                curves.append(Curve(role, name, time, values, output.labels))
                unit = shown.replace("*", "·")
        if curves:
            panels[f"{title} ({unit})" if unit else title] = curves
    return panels
