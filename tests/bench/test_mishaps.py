"""Every instrument, against every mishap, in every phase of a run."""

import math
import sys
from functools import cache

import numpy as np
import pytest

from bench.control.engine import Engine, Job
from bench.recording.journal import JournalReader
from bench.recording.records import STOPS, Event, Kind, Samples
from bench.setup.benchfile import PRESETS, parse_bench
from instruments.registry import DRIVERS
from instruments.simulated.mishaps import Mishap
from scenarios.scenario import parse_scenario
from tests.instruments import examples

# The speed and the voltage never rest, so that a late reply could not pass for a fresh one.
SCENARIO = parse_scenario("""
steps:
  - speed: 2500 rpm
  - capture: 2 ms
  - supply: {to: 130 V, over: 1 s}
  - sine: {mean: 1900 rpm, amplitude: 600 rpm, period: 2 s, for: 2 s}
  - capture: 2 ms
  - hold: 0.3 s
""")
PARTS = {
    "drive": "{driver: %s, rate: 50 Hz, max_voltage: 170 V, %s}",
    "load": "{driver: %s, max_torque: 3 N*m, max_speed: 8000 rpm, max_power: 1 kW, %s}",
    "supply": "{driver: %s, voltage: 150 V, current_limit: 10 A, %s}",
    "scope": "{driver: %s, channels: {1: {name: a, scale: 10 A/V}}, %s}",
    "sensor": "{thrust: {driver: %s, unit: N, tare: true, %s}}",
}
EXTRA = {"drive": examples.DRIVES, "load": examples.LOADS, "sensor": {"query": "query: 'F?'"}}
INSTRUMENTS = [(role, name) for role, names in DRIVERS.items() for name in names]
PHASES = ["connecting", "soft start", "boot", "proof", "running", "ramp down", "stop"]


@cache
def bench_with(role, name):
    text = (PRESETS / "reference.yaml").read_text().partition("drive:")[0] + "simulation: {}\n"
    for part, form in PARTS.items():
        driver = name if part == role else next(iter(DRIVERS[part]))
        entry = form % (driver, EXTRA.get(part, {}).get(driver, ""))
        text += f"{'sensors' if part == 'sensor' else part}: {entry}\n"
    return parse_bench(text)


@cache
def phase_starts(role, name):
    """On the engine's clock, from a run in which nothing goes wrong."""
    engine = Engine(Job(bench_with(role, name), SCENARIO))
    events = engine.run()
    assert [event for event in events if event.kind in (*STOPS, Kind.WARNING, Kind.UNSAFE)] == []
    origin = engine.board.log.origin
    end, safe = (next(e.time for e in events if e.kind == k) for k in (Kind.END, Kind.SAFE))
    times = [0, 0.5, 1.05, origin - 0.35, origin + 1.2, origin + end + 0.1, origin + safe - 0.03]
    return dict(zip(PHASES, times, strict=True))


class Trial:
    def __init__(self, bench, folder, seed=0):
        (journal := folder / "journal").write_bytes(b"")
        self.engine = Engine(Job(bench, SCENARIO, journal, seed))
        self.rig, self._journal = self.engine.rig, journal

    def run(self, *more):
        """With the plant watched as one more task, beside any others given."""
        self.history, engine = [], self.engine
        run = engine.clock.run

        def watch():
            for due in engine.board.ticks(100):
                self.history.append(self.rig.state())
                if not engine.board.working:
                    return
                yield due

        engine.clock.run = lambda tasks: run([*tasks, watch(), *more])
        engine.run()
        with JournalReader(self._journal) as reader:
            self.records = list(reader.read())
        self.events = [record for record in self.records if isinstance(record, Event)]
        self.unconfirmed = {e.text.partition(":")[0] for e in self.events if e.kind == Kind.UNSAFE}
        self.stop = next((event for event in self.events if event.kind in STOPS), None)
        self.rig.plant.advance(engine.clock.now() + 1.1)  # past the drive's own time-out
        self.plant = self.rig.plant.state()

    def worst_error(self, stream, channel, true):
        blocks = [r.block for r in self.records if isinstance(r, Samples) and r.stream == stream]
        times, values = np.array([(state.time, true(state)) for state in self.history]).T
        origin = self.engine.board.log.origin
        errors = [abs(b[channel] - np.interp(b["time"] + origin, times, values)) for b in blocks]
        return max((error.max(initial=0) for error in errors), default=0)


@pytest.mark.parametrize("mishap", Mishap)
@pytest.mark.parametrize(("role", "name"), INSTRUMENTS)
def test_the_rig_ends_safe_or_the_instrument_is_named(role, name, mishap, tmp_path):
    key = "sensors/thrust" if role == "sensor" else role
    cases = [(phase, math.inf) for phase in PHASES] + [("running", 0.03), ("running", 0.7)]
    for seed, (phase, duration) in enumerate(cases):
        trial = Trial(bench_with(role, name), tmp_path, seed)
        trial.rig.wires[key].schedule(mishap, phase_starts(role, name)[phase], duration)
        trial.run()
        plant, case = trial.plant, f"{phase}, for {duration} s: {trial.stop}"

        assert not plant.drive_on, case
        # Only a cut or hung wire can keep the safe state from an instrument.
        unreachable = {role} if mishap in (Mishap.HANG, Mishap.DISCONNECT) else set()
        energised = {"supply": plant.supply_on, "load": plant.brake_command > 0}
        assert {part for part, on in energised.items() if on} <= unreachable & trial.unconfirmed, (
            case
        )
        # Without the supply, a drive that has not booted cannot be told from one that has hung.
        unbooted = role == "supply" and phase in PHASES[:3]
        assert trial.unconfirmed <= {role, "drive" if unbooted else role}, case
        assert plant.peak_bus_voltage < 160, case
        assert "unexpected" not in str(trial.stop), case
        if phase == "running" and duration == math.inf and role in ("drive", "load", "supply"):
            assert trial.stop or (name, mishap) == ("ideal", Mishap.FAULT), case

        # A reply that came late would be some 50 rad/s, 10 V or 5 N out.
        assert trial.worst_error("drive", "speed", lambda s: s.speed) < 10, case
        assert trial.worst_error("load", "speed", lambda s: s.speed) < 10, case
        assert trial.worst_error("supply", "voltage", lambda s: s.bus_voltage) < 4, case
        # A stream answers no question, so nothing can show that it is late.
        assert (name, mishap) == ("stream", Mishap.LATE) or (
            trial.worst_error("sensors/thrust", "thrust", lambda s: 1.945e-4 * s.speed**2) < 2.5
        ), case


@pytest.mark.parametrize("phase", PHASES)
def test_after_an_abort_nothing_is_energised(phase, tmp_path):
    trial = Trial(bench_with("drive", "vesc"), tmp_path)
    when = phase_starts("drive", "vesc")[phase]
    if not when:
        trial.engine.command("stop now")

    def abort():
        yield when
        trial.engine.command("stop now")

    trial.run(abort())
    assert trial.stop.kind == Kind.ABORT
    assert not trial.unconfirmed
    after = [state for state in trial.history if state.time > when + 1e-3] + [trial.plant]
    assert not any(state.drive_on or state.supply_on for state in after)
    assert trial.plant.brake_command == 0
    assert trial.plant.peak_bus_voltage <= 151 * bool(when)


@pytest.mark.parametrize("hung", ["load", "supply", "scope", "sensors/thrust"])
def test_a_hung_instrument_delays_no_other(hung, tmp_path):
    trial = Trial(bench_with("drive", "vesc"), tmp_path)
    trial.rig.wires[hung].schedule(Mishap.HANG, phase_starts("drive", "vesc")["running"])
    trial.run()
    blocks = [r.block for r in trial.records if isinstance(r, Samples) and r.stream == "drive"]
    time = np.concatenate([block["time"] for block in blocks])
    assert np.diff(time) == pytest.approx(0.02)
    assert trial.stop.time - time[-1] <= 0.0201
    halted = trial.stop.time + trial.engine.board.log.origin
    assert not any(state.drive_on for state in trial.history if state.time > halted + 1e-3)


@pytest.mark.parametrize("name", DRIVERS["drive"])
def test_a_drive_that_recovers_by_itself_is_not_restarted(name, tmp_path):
    trial = Trial(bench_with("drive", name), tmp_path)
    when = phase_starts("drive", name)["running"]
    # The fault comes and goes while the drive cannot be heard.
    trial.rig.wires["drive"].schedule(Mishap.SILENCE, when, 0.6)

    def fail():
        yield when + 0.01
        trial.rig.emulators["drive"].fail()

    trial.run(fail())
    assert trial.stop.kind == Kind.ERROR
    assert not any(state.drive_on for state in trial.history if state.time > when + 0.03)


def test_one_lost_reply_does_not_end_a_run(tmp_path):
    trial = Trial(bench_with("drive", "vesc"), tmp_path)
    trial.rig.wires["drive"].schedule(
        Mishap.GARBAGE, phase_starts("drive", "vesc")["running"], 0.015
    )
    trial.run()
    assert trial.stop is None
    assert [event.kind for event in trial.events].count(Kind.WARNING) == 1


@pytest.mark.parametrize("role", ["drive", "load", "supply"])
def test_a_driver_that_calls_exit_is_still_made_safe(role, tmp_path, monkeypatch):
    bench = bench_with("drive", "vesc")
    trial, driver = Trial(bench, tmp_path), bench.instruments[role].driver_class
    read, when = driver.read, phase_starts("drive", "vesc")["running"]
    monkeypatch.setattr(
        driver,
        "read",
        lambda self: sys.exit("no") if trial.engine.clock.now() > when else read(self),
    )
    trial.run()
    assert trial.stop.text == f"{role}: unexpected SystemExit: no"
    assert [event.kind for event in trial.events].count(Kind.SAFE) == 3
    assert not (trial.plant.drive_on or trial.plant.supply_on or trial.plant.brake_command)
