"""Make a bench safe, whoever left it running and whatever else is wrong with its file."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.control.custody import Custody
from bench.control.engine import Engine, Job
from bench.interrupts import stop_on_signals
from bench.recording.records import Event, Kind
from bench.setup.benchfile import SETUPS, Bench, find_bench, is_given, parse_bench
from bench.setup.instruments import read_instrument
from bench.setup.limits import Limits
from bench.setup.thruster import Thruster
from scenarios.document import match_word, parse_yaml
from scenarios.errors import InputError

_OWNER_STOPS_WITHIN = 5.0  # s
# Nothing is commanded but the safe state, so nothing depends on these.
_NO_LIMITS = Limits(*(math.inf,) * 7)
_ANY_MOTOR = Thruster(pole_pairs=1, torque_constant=1.0, rated_speed=1.0, rated_torque=1.0)


def stop_bench(source: str | Path) -> tuple[Bench, list[Event]]:
    """The bench as far as it could be read, and what became of each instrument."""
    found = find_bench(source)
    events: list[Event] = []
    try:
        bench = parse_bench(*found)
    except InputError:
        bench, events = _salvage(*found[:2])
    custody = Custody(bench) if bench.drive and not bench.simulation else None
    with stop_on_signals(len):  # Nothing interrupts a stop.
        if custody:
            _ask_owner(custody)
        events += Engine(Job(bench)).run()
        if custody and any(event.kind == Kind.UNSAFE for event in events):
            custody.end(events)
    return bench, events


def _salvage(text: str, file: str) -> tuple[Bench, list[Event]]:
    setups: dict[str, Any] = {}
    events = []
    for key, node in parse_yaml(text, file).entries().items():
        if (role := match_word(key, ("drive", "load", "supply"))) and is_given(node):
            try:
                setups[role] = read_instrument(SETUPS[role], role, node, _ANY_MOTOR, False)
            except InputError as error:
                events.append(Event(0.0, Kind.UNSAFE, f"{role}: NOT stopped: {error}"))
    if not setups and not events:
        raise InputError(f"{file}: names no instrument")
    bench = Bench(Path(file).stem, file, text, _ANY_MOTOR, limits=_NO_LIMITS)
    return replace(bench, **setups), events


def _ask_owner(custody: Custody) -> None:
    """A program that is running the bench holds its ports, and would undo our commands."""
    custody.request_stop()
    deadline = time.perf_counter() + _OWNER_STOPS_WITHIN
    while time.perf_counter() < deadline:
        with suppress(InputError), custody.claimed():
            return
        time.sleep(0.05)
