"""Measures an unknown motor in a few ordinary runs, each using what the ones before it found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import h5py
import numpy as np

from bench.analysis.result import Result
from bench.planning.plan import Plan, make_plan
from bench.recording.reader import between
from bench.recording.records import Outcome
from bench.setup.bench_draft import Draft
from bench.setup.benchfile import Bench
from bench.upkeep import motor_fit
from bench.upkeep.motor_fit import Estimate, Windows
from bench.upkeep.unknown_motor import UnknownMotor
from scenarios.errors import InputError, Where
from scenarios.scenario import parse_scenario
from scenarios.units import show

# Shares of the speed limit.
SLOW, FIRST, FAST = 0.1, 0.25, 0.4
DWELL = 40.0  # s. Friction is smaller than the noise of a current reading, and takes averaging.
_UNITS = {
    "torque_constant": "N*m/A",
    "inertia": "kg*m^2",
    "viscous_friction": "N*m*s",
    "static_friction": "N*m",
}
_PROPELLER_UNITS = {"k": "N*m*s^2", "B": "N*m*s"}


class Stopped(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


@dataclass
class Constants:
    thruster: dict[str, float] = field(default_factory=dict)  # SI, by the bench file's keys
    errors: dict[str, float] = field(default_factory=dict)  # standard deviations
    load_sign: int | None = None
    notes: list[str] = field(default_factory=list)
    recordings: list[str] = field(default_factory=list)

    @property
    def texts(self) -> dict[str, str]:
        """Each constant as a bench file has it."""
        units = _UNITS | _PROPELLER_UNITS
        return {
            key: f"{value:.4g} {units.get(key, '')}".strip() for key, value in self.thruster.items()
        }

    def put_into(self, draft: Draft) -> None:
        for key, text in self.texts.items():
            draft.put(("thruster", *(["propeller"] if key in _PROPELLER_UNITS else []), key), text)
        draft.remove(("thruster", "kv"))
        if self.load_sign and draft.mapping(("load",)):
            draft.put(("load", "sign"), str(self.load_sign))

    def to_yaml(self) -> str:
        values, lines = self.texts, ["thruster:"]
        if "pole_pairs" in values:
            lines.append(f"  pole_pairs: {values['pole_pairs']}")
        for key in _UNITS:
            if key in values:
                lines.append(f"  {key}: {values[key]}  # +/- {self.errors[key]:.1g}")
        if "k" in values:
            lines.append(f"  propeller: {{k: {values['k']}, B: {values['B']}}}")
        if self.load_sign:
            lines.append(f"# Under 'load', write 'sign: {self.load_sign}'.")
        return "\n".join([*lines, *(f"# {note}" for note in self.notes)])


class Commissioning:
    def __init__(self, motor: UnknownMotor, run: Callable[[Plan], Result]) -> None:
        self._motor, self._run = motor, run
        self.bench = motor.bench()
        assert self.bench.drive
        self._needs_pole_pairs = hasattr(self.bench.drive.settings, "pole_pairs")
        self._truncation = getattr(self.bench.drive.driver_class, "current_truncation", 0.0)
        self._found = Constants()
        self._assumed: dict[str, float] = {}
        self._slow = SLOW * motor.speed
        if self._needs_pole_pairs and not (self.bench.load or motor.written.pole_pairs):
            raise InputError(
                "without a load machine, nothing shows the shaft's true speed. "
                "Count the motor's magnets, and write half that number as 'pole_pairs'",
                Where(self.bench.file),
            )

    @property
    def summary(self) -> str:
        speed = show(FAST * self._motor.speed, "rad/s")
        return f"Commissioning: about 4 min, in both directions, up to {speed}"

    def measure(self) -> Constants:
        """Raises Stopped if a run ends early."""
        estimates = self._on_dynamometer() if self.bench.load else self._in_water()
        found = self._found
        for key, (value, error) in estimates.items():
            found.thruster[key], found.errors[key] = value if key == "B" else max(value, 0.0), error
            if 2 * error > 0.05 * abs(value):
                found.notes.append(f"{key} is small beside the noise, and may be over 5 % off.")
        if lacking := self._motor.unmeasurable:
            found.notes.append(f"Add {', '.join(lacking)}, which no measurement can give.")
        return found

    def _on_dynamometer(self) -> dict[str, Estimate]:
        self._find_turning()
        bench, fast = self._bench(), FAST * self._motor.speed
        assert bench.limits and bench.load
        # Too little torque to matter to any motor that belongs on this machine.
        probe = 0.04 * min(bench.limits.torque, bench.load.max_torque)
        steps = [_speed(fast, 2), "hold: 3 s", _brake(probe / fast, 2), "hold: 3 s"]
        windows = self._windows(self._play("torque", steps, bench))
        terms = {"torque": windows.mean("load", "torque"), "rest": np.ones(len(windows.iq))}
        steady = abs(windows.speed) > 0.98 * abs(windows.speed).max()
        slope, error = motor_fit.regress(windows.iq, terms, steady * 1.0)["torque"]
        if slope < 3 * error:
            raise self._puzzle("the current did not rise with the brake's torque")
        self._assumed["torque_constant"] = 1 / slope

        bench = self._bench()
        assert bench.limits
        torque = min(0.35 * bench.limits.iq / slope, 0.5 * bench.limits.torque)
        torque = min(torque, 0.2 * bench.limits.brake_power / fast)
        steps = []
        for sign in (1, -1):
            steps += [*self._sweep(sign), _brake(torque / fast, 2), "hold: 3 s", _brake(0, 2)]
        return motor_fit.fit_on_dynamometer(self._windows(self._play("constants", steps, bench)))

    def _in_water(self) -> dict[str, Estimate]:
        bench, written = self._bench(), self._motor.written.torque_constant
        assert bench.drive
        has_voltage = {"duty", "bus_voltage"} <= set(bench.drive.channels)
        if not has_voltage and not written:
            raise self._puzzle("with this drive and no load machine, give torque_constant or kv")
        steps = [*self._sweep(1), *self._sweep(-1)]
        windows = self._windows(self._play("constants", steps, bench))
        constant = motor_fit.fit_back_emf(windows) if has_voltage else Estimate(written or 0, 0.0)
        self._found.notes.append(
            "B includes the motor's viscous friction. See for yourself which way is forward."
        )
        return motor_fit.fit_in_water(windows, constant)

    def _find_turning(self) -> None:
        """Both speeds together give the direction and the pole pairs."""
        speed = FIRST * self._motor.speed
        # One pole pair turns no motor too fast, but a drive may ignore so slow a command.
        for assumed in (1, 2, 4, 8) if self._needs_pole_pairs else (1,):
            bench = self._motor.bench(pole_pairs=assumed, torque_constant=None)
            assert bench.limits and bench.load
            limits = replace(bench.limits, speeds_must_agree=False, stall_time=10.0)
            file = self._play(
                "direction", [_speed(speed, 2), "hold: 2 s"], replace(bench, limits=limits)
            )
            with h5py.File(file) as samples:
                drive, load = (
                    between(samples[s], "speed", 2.5, 4)[1].mean() for s in ("drive", "load")
                )
            if drive > 0.5 * speed:
                break
        else:
            raise self._puzzle("the motor did not turn")
        ratio = float(drive * assumed / abs(load)) if load else np.inf
        if not 0.5 < ratio < 100 or abs(ratio / round(ratio) - 1) > 0.04:
            raise self._puzzle(
                f"the drive read {show(drive, 'rad/s')} and the load machine "
                f"{show(load, 'rad/s')}, which fits no count of pole pairs. "
                "Check the coupling, and that there is no gearbox"
            )
        self._found.load_sign = bench.load.sign * (1 if load > 0 else -1)
        if self._needs_pole_pairs:
            self._found.thruster["pole_pairs"] = self._assumed["pole_pairs"] = round(ratio)
        elif round(ratio) != 1:
            raise self._puzzle(
                f"the drive reads {ratio:.2f} times the true speed. Check its set-up"
            )
        # The slowest speed that this drive was seen to follow.
        self._slow = max(self._slow, abs(float(load)))

    def _sweep(self, sign: int) -> list[str]:
        slow, fast = sign * self._slow, sign * FAST * self._motor.speed
        swings = 5 * [_speed(fast, 1), "hold: 0.5 s", _speed(slow, 1), "hold: 0.5 s"]
        return [_speed(slow, 3), f"hold: {DWELL} s", *swings, _speed(fast, 2), f"hold: {DWELL} s"]

    def _bench(self) -> Bench:
        """As far as it has been measured. What the file says of the motor is not trusted."""
        bench = self._motor.bench(**{"torque_constant": None, **self._assumed})
        if bench.load and self._found.load_sign:
            sign = self._found.load_sign
            return replace(bench, load=replace(bench.load, sign=1 if sign > 0 else -1))
        return bench

    def _play(self, name: str, steps: Sequence[str], bench: Bench) -> Path:
        text = "steps:\n" + "".join(f"  - {step}\n" for step in steps)
        result = self._run(make_plan(parse_scenario(text, f"commission_{name}"), bench))
        if result.outcome != Outcome.PASSED or result.file is None:
            raise Stopped(result)
        self._found.recordings.append(str(result.file))
        return result.file

    def _windows(self, recording: Path) -> Windows:
        return Windows(recording, 0.8 * self._slow, self._truncation)

    def _puzzle(self, message: str) -> InputError:
        return InputError(f"cannot commission: {message}", Where(self.bench.file))


def _speed(speed: float, over: float) -> str:
    return f"speed: {{to: {speed:.6g} rad/s, over: {over} s}}"


def _brake(damping: float, over: float) -> str:
    return f"fault: {{B: {damping:.6g} N*m*s, name: commissioning, over: {over} s}}"
