"""The streams and channels that a scenario records on a bench."""

import math
import re
from dataclasses import dataclass

from bench.recording.records import ROLE_CHANNELS, Channels
from bench.setup.benchfile import Bench
from diagnosis.protocol import Output
from scenarios.document import match_word
from scenarios.errors import InputError, Where, suggest
from scenarios.scenario import Scenario
from scenarios.steps import LOAD_INJECTIONS, NAMED_FAULTS, NORMAL, UNKNOWN, Range, Surge

# What the bench adds to an instrument's own channels.
_ADDED = {
    "drive": {"speed_command": Output("rad/s"), "late_ticks": Output("count")},
    "load": {"torque_command": Output("N*m")},
}
VEHICLE = {
    "surge_setpoint": Output("m/s"),
    "surge_speed": Output("m/s"),
    "control_voltage": Output("V"),
}


def fault_labels(scenario: Scenario) -> tuple[str, ...]:
    own = [step.name for step in scenario.steps if isinstance(step, LOAD_INJECTIONS)]
    return tuple(dict.fromkeys([NORMAL, *NAMED_FAULTS, UNKNOWN, *own]))


def plan_streams(scenario: Scenario, bench: Bench) -> dict[str, Channels]:
    streams: dict[str, Channels] = {}
    for name, setup in bench.meters.items():
        own = {channel: Output(str(unit)) for channel, unit in setup.channels.items()}
        if scenario.steps:  # Nothing may stand in the way of a bare stop.
            _check_channels(name, own, Where(bench.file))
        streams[name] = own | _ADDED.get(name, {})
    may_surge = scenario.is_manual and bench.vehicle
    if may_surge or any(isinstance(step, Surge) for step in scenario.steps):
        streams["vehicle"] = VEHICLE
    streams["truth"] = {
        "k": Output("N*m*s^2"),
        "B": Output("N*m*s"),
        "fault": Output(labels=fault_labels(scenario)),
        "thrust_loss": Output(""),
        "delivered": Output(labels=("no", "yes")),
    }
    return streams


def _check_channels(name: str, channels: Channels, where: Where) -> None:
    """A lab's driver could declare some that give a recording which cannot be read."""
    if lacking := [key for key in ROLE_CHANNELS.get(name, ()) if key not in channels]:
        raise InputError(f"the {name}'s driver lacks the channel '{lacking[0]}'", where)
    for key in channels:
        if key == "time" or not re.fullmatch(r"\w[^/\0]*", key):
            raise InputError(f"the {name}'s driver cannot have a channel named '{key}'", where)


@dataclass(frozen=True)
class Bounds:
    stream: str
    channel: str
    unit: str
    low: float
    high: float


def _qualified(stream: str, channel: str) -> str:
    return f"{stream.partition('/')[0]}.{channel}"


def resolve(wanted: Range, streams: dict[str, Channels]) -> Bounds:
    """Find a range's channel, as `load.torque` or, for the first of its name, just `torque`."""
    known = {}
    for stream, channels in streams.items():
        for channel, output in channels.items() if stream != "truth" else ():
            name = channel if channel not in known else _qualified(stream, channel)
            known[name] = stream, channel, output.units
    qualified = {_qualified(*place[:2]): place for place in known.values()}
    written = wanted.channel.text()
    found = match_word(written.strip("/").replace("/", "."), known | qualified)
    if found is None:
        wanted.channel.fail(f"this run has no channel '{written}'. {suggest(written, known)}")
    stream, channel, unit = (known | qualified)[found]
    low, high = (
        default if node is None else node.number() if unit == "count" else node.quantity(unit)
        for node, default in ((wanted.low, -math.inf), (wanted.high, math.inf))
    )
    if low > high:
        wanted.channel.fail(f"the range of '{written}' is empty. Write the lower bound first")
    return Bounds(stream, channel, unit, low, high)
