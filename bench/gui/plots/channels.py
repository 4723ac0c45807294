"""Which curves share a panel, and in which units they are shown."""

from typing import NamedTuple

from bench.gui.look import words
from bench.viewing.view import RunView
from scenarios.units import shown_unit


class Curve(NamedTuple):
    stream: str
    channel: str
    name: str
    colour: str = "measured"


class Group(NamedTuple):
    title: str
    curves: tuple[Curve, ...]
    usual: bool  # shown unless the user says otherwise
    unit: str = ""
    size: float = 1.0  # the SI value of one of that unit
    labels: tuple[str, ...] = ()  # where the values are codes

    @property
    def heading(self) -> str:
        return f"{self.title}, {self.unit}" if self.unit else self.title


_USUAL = {
    "Speed": (
        Curve("drive", "speed", "measured"),
        Curve("drive", "speed_command", "command", "wanted"),
    ),
    "iq": (Curve("drive", "iq", "measured"),),
    "Torque": (
        Curve("diagnosis/load", "torque", "estimated", "diagnosed"),
        Curve("load", "torque", "measured"),
    ),
    "Supply": (Curve("supply", "voltage", "measured"),),
    "Surge": (
        Curve("vehicle", "surge_speed", "measured"),
        Curve("vehicle", "surge_setpoint", "set point", "wanted"),
    ),
    "Control": (Curve("vehicle", "control_voltage", "voltage"),),
}


def groups_of(view: RunView) -> dict[str, Group]:
    """Every channel that lasts the run, by a key that is the same from run to run."""
    found = {}
    for title, curves in _USUAL.items():
        if present := tuple(curve for curve in curves if view.has(curve.stream, curve.channel)):
            # Under manual control there is a vehicle, which may never get under way.
            idle = present[0].stream == "vehicle" and not view.at("vehicle")
            found[title] = _group(view, title, present, usual=not idle)
    placed = {curve[:2] for curves in _USUAL.values() for curve in curves}
    for name, stream in view.streams.items():
        for channel in stream.channels if not name.startswith("scope/") else ():
            if (name, channel) not in placed:
                kind = name.partition("/")[0]
                colour = {"diagnosis": "diagnosed", "truth": "wanted"}.get(kind, "measured")
                curve = Curve(name, channel, words(name.removeprefix("sensors/")), colour)
                found[f"{name}/{channel}"] = _group(
                    view, words(channel), (curve,), usual=kind == "sensors"
                )
    return found


def _group(view: RunView, title: str, curves: tuple[Curve, ...], usual: bool) -> Group:
    output = view.streams[curves[0].stream].channels[curves[0].channel]
    # A number without a unit, such as a lab's own ratio, need not be a share of anything.
    is_plain = not output.units and curves[0].channel not in ("thrust_loss", "probability")
    unit, size = ("", 1.0) if is_plain or output.labels else shown_unit(output.units)
    return Group(title, curves, usual, unit.replace("*", " "), size, output.labels)
