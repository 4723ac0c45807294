"""Checks each instrument without motion."""

import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.analysis.follower import Watcher
from bench.analysis.result import Result
from bench.control.custody import Custody
from bench.emulators import served
from bench.interrupts import stop_on_signals
from bench.planning.plan import Plan, make_plan
from bench.recording.records import STOPS, Event, Kind, Outcome
from bench.running import Run
from bench.setup.benchfile import Bench
from bench.setup.instruments import InstrumentSetup, MeterSetup
from instruments.errors import BadReply, DeviceFault, InstrumentError, LinkError, NoReply
from instruments.links import make_link
from scenarios.errors import InputError
from scenarios.scenario import parse_scenario
from scenarios.units import show

RunStill = Callable[[Plan, Watcher], Result]
"""Runs a plan with the drive released."""

_PROBE_FOR = 0.3  # s
_BUSY = 0.7  # The share of a tick that reading may take. The set point needs the rest.
_ADVICE = {
    LinkError: "Check the address, the cable and its power, and that no other program has the port",
    NoReply: "Check its power, the address, 'baud' and 'driver'",
    BadReply: "Check 'baud' and 'driver'",
    DeviceFault: "Find the cause. The next run clears what it can",
}


@dataclass
class Finding:
    identity: str | None = None
    round_trip: float | None = None  # of one reading, in seconds
    rate: float | None = None  # the highest that this allows, in Hz
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def _run_still(plan: Plan, watch: Watcher) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        run = Run(plan, Path(folder), still=True)
        with stop_on_signals(run.stop):
            return run.execute(watch)


def examine(
    bench: Bench,
    may_power: Callable[[Bench], None],
    run: RunStill = _run_still,
    progress: Callable[[str], object] = lambda _: None,
) -> dict[str, Finding]:
    """`may_power` raises InputError to keep a real bench's supply off."""
    if bench.simulation:
        with served(bench, seed=0) as reachable:
            return _examine(reachable, may_power, run, progress)
    return _examine(bench, may_power, run, progress)


def take_tares(bench: Bench, run: RunStill = _run_still) -> dict[str, str]:
    """What each sensor with `tare` reads at rest, which a run would subtract."""
    result, events = _rest(bench, run)
    if result.outcome != Outcome.PASSED:
        raise InputError(f"No tare was taken: {result.reason}")
    units = {sensor.name: sensor.to_si[0] for sensor in bench.sensors}
    tares = (event.text.split(": ") for event in events if event.kind == Kind.TARE)
    return {name: show(float(value), units[name]) for name, value in tares}


def _examine(
    bench: Bench,
    may_power: Callable[[Bench], None],
    run: RunStill,
    progress: Callable[[str], object],
) -> dict[str, Finding]:
    findings = {}
    with Custody(bench).claimed():
        # In turn, so that no instrument's timing includes another's.
        for name, setup in bench.instruments.items():
            progress(f"Testing the {name}")
            findings[name] = _probe(setup)
    drive = findings["drive"]
    if bench.supply and drive.identity is None:
        drive.problems.clear()  # The bus may power it.
    if any(found.identity is None and found.problems for found in findings.values()):
        drive.notes.append("start-up was not tried")
        return findings
    try:
        if bench.supply and not bench.simulated:
            may_power(bench)
        _start_up(bench, findings, run)
    except InputError as error:
        drive.problems.append(f"start-up was not tried: {error}")
    return findings


def _probe(setup: InstrumentSetup) -> Finding:
    """Asks questions only."""
    found, cls = Finding(), setup.driver_class
    driver = cls(make_link(cls, setup.address, setup.settings), setup.settings)
    try:
        found.identity = driver.connect()
        question: Any = driver.read if isinstance(setup, MeterSetup) else driver.connect
        times, answered = [], False
        end = time.perf_counter() + _PROBE_FOR
        while (start := time.perf_counter()) < end + (0 if answered else 2.5):
            answered |= question() != {}
            times.append(time.perf_counter() - start)
        if not answered:
            raise NoReply("it sent no line")
        _judge_rate(setup, found, statistics.median(times))
    except InstrumentError as error:
        found.problems.append(f"{error}. {_ADVICE.get(type(error), 'Check its settings')}")
    finally:
        driver.close()
    return found


def _judge_rate(setup: InstrumentSetup, found: Finding, round_trip: float) -> None:
    found.round_trip = round_trip
    if isinstance(setup, MeterSetup):
        found.rate = _BUSY / round_trip
        if found.rate < setup.rate:
            found.problems.append(
                f"it cannot keep up {setup.rate:g} Hz. Lower 'rate' to {found.rate:.0f} Hz, raise "
                "'baud', or shorten a USB adapter's latency timer"
            )


def _rest(bench: Bench, run: RunStill) -> tuple[Result, list[Event]]:
    """A run like any other, with all of its guards, except that the drive stays released."""
    events: list[Event] = []
    plan = make_plan(parse_scenario(f"steps: [hold: {_PROBE_FOR} s]", "doctor"), bench)
    result = run(plan, lambda records: events.extend(r for r in records if isinstance(r, Event)))
    return result, events


def _start_up(bench: Bench, findings: dict[str, Finding], run: RunStill) -> None:
    for event in _rest(bench, run)[1]:
        name, _, text = event.text.partition(": ")
        name, text = (name, text) if name in findings else ("drive", event.text)
        found = findings[name]
        if event.kind == Kind.IDENTITY:
            found.identity = text
        elif event.kind == Kind.SETUP:
            found.notes.append(text)
        elif event.kind == Kind.TIMING and found.round_trip is None:
            _judge_rate(bench.instruments[name], found, float(text))
        elif event.kind in (*STOPS, Kind.UNSAFE, Kind.WARNING) and text not in found.problems:
            found.problems.append(text)


def serial_ports() -> dict[str, str]:
    """Each port's description. No port is opened."""
    from serial.tools.list_ports import comports

    return {port.device: port.description for port in comports()}


def find_instruments() -> dict[str, str]:
    """Broadcasts on every network interface, so call it only when the user asks."""
    import pyvisa

    return serial_ports() | dict.fromkeys(pyvisa.ResourceManager().list_resources(), "VISA")
