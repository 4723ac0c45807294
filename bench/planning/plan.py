"""A scenario, a bench and a model that have been checked against each other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bench.analysis import methods
from bench.analysis.context import Context, Measurement
from bench.analysis.guests.contract import Declared
from bench.analysis.guests.guest import find_diagnosers
from bench.control.sequencer import TRUTH_RATE
from bench.control.streams import plan_streams, resolve
from bench.control.vehicle import PERIOD
from bench.planning.demands import Demands, find_demands
from bench.planning.expectations import resolve_expectations
from bench.recording.model import Model, load_model
from bench.recording.records import Channels
from bench.setup.benchfile import Bench
from scenarios import steps
from scenarios.errors import InputError, Where
from scenarios.scenario import Scenario

_NEEDS = {
    steps.Fault: (
        "load",
        "a load machine",
        "label a fault made by hand with 'mark: {fault: NAME}'",
    ),
    steps.Supply: ("supply", "a supply", "remove this step"),
    steps.Capture: ("scope", "a scope", "remove this step"),
    steps.Surge: ("vehicle", "a vehicle", "write a 'speed' step"),
}
# Measured on runs of the reference bench, diagnoses included.
_BYTES_PER_VALUE = 0.85
_FIXED_BYTES = 110_000
_BYTES_PER_CAPTURE = 40_000


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    bench: Bench
    model: Model | None
    context: Context
    streams: dict[str, Channels]
    demands: Demands
    diagnosers: tuple[Declared, ...] = ()  # a lab's own

    @property
    def values(self) -> float:
        """How many numbers the run records."""
        rates = {name: setup.rate for name, setup in self.bench.meters.items()}
        rates |= {"vehicle": 1 / PERIOD, "truth": TRUTH_RATE}
        each_second = sum(rates[name] * (len(chs) + 2) for name, chs in self.streams.items())
        return each_second * self.scenario.duration

    @property
    def file_size(self) -> float:
        captures = sum(isinstance(step, steps.Capture) for step in self.scenario.steps)
        return _FIXED_BYTES + self.values * _BYTES_PER_VALUE + captures * _BYTES_PER_CAPTURE


def make_plan(
    scenario: Scenario,
    bench: Bench,
    model: Model | None = None,
    method: str = "default",
    diagnosers: Iterable[str | type | Declared] = (),
) -> Plan:
    """The model is the one given, or else the bench's."""
    if bench.drive is None:
        raise InputError("has no 'drive', so it serves only for offline work", Where(bench.file))
    if model is None and bench.model:
        model = load_model(bench.model)
    if model:
        model.check_fits(bench.thruster, bench.load_type)
    streams = plan_streams(scenario, bench)
    _check_steps(scenario, bench, streams)
    guests = find_diagnosers(diagnosers)
    for guest in guests:
        guest.check_fits(streams)
    demands = find_demands(scenario.steps, bench)
    context = Context(
        bench.thruster, bench.load_type, bench.vehicle.thrusters if bench.vehicle else None, method
    )
    measurements = tuple(
        Measurement(step.name, index, step.settle, step.duration)
        for index, step in enumerate(scenario.steps)
        if isinstance(step, steps.Measure)
    )
    expectations = resolve_expectations(scenario.steps, streams, _verdicts(context, model))
    context = replace(context, expectations=expectations, measurements=measurements)
    return Plan(scenario, bench, model, context, streams, demands, guests)


def _verdicts(context: Context, model: Model | None) -> dict[str, tuple[str, ...]]:
    verdicts = {}
    for name in methods.STREAMS:
        arrays = methods.fitted(name, context, model)
        if arrays and not (name == "load" and methods.lacking_constants(context, ())):
            verdicts[name] = methods.labels(arrays)
    return verdicts


def _check_steps(scenario: Scenario, bench: Bench, streams: dict[str, Channels]) -> None:
    armed: steps.Capture | None = None
    for step in (*scenario.steps, None):
        if armed and (step is None or isinstance(step, steps.Capture | steps.Prompt)):
            raise InputError("no fault or thrust loss follows for this capture", armed.where)
        if step is None:
            return
        key, name, otherwise = _NEEDS.get(type(step), ("drive", "", ""))
        if getattr(bench, key) is None:
            raise InputError(
                f"this step needs {name}, and the bench '{bench.name}' has none. "
                f"Add '{key}:' to {bench.file}, or {otherwise}",
                step.where,
            )
        if isinstance(step, steps.WaitUntil):
            resolve(step.range, streams)
        elif isinstance(step, steps.Capture) and step.around_injection:
            armed = step
        elif isinstance(step, steps.INJECTIONS):
            armed = None
