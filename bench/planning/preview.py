"""All that an editor shows of a draft. It stays small, however long the scenario is."""

import math
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from bench.child import Child
from bench.planning.plan import Plan, make_plan
from bench.planning.scenario_draft import Draft, Heading
from bench.planning.timeline import Lane, timeline
from bench.setup.benchfile import load_bench
from scenarios.errors import InputError
from scenarios.units import show

_MOST_NOTES = 20


class Peak(NamedTuple):
    name: str
    value: float
    limit: float
    unit: str


@dataclass
class Preview:
    heading: Heading | None = None
    problem: str = ""  # why the scenario would be refused
    line: int | None = None  # of the problem, if that is in the draft's own text
    duration: float = 0.0
    lanes: list[Lane] = field(default_factory=list)
    summary: str = ""
    bench: str = ""
    file_size: float = 0.0
    peaks: list[Peak] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def preview(draft: Draft, bench_source: str) -> Preview:
    found = Preview(draft.heading)
    try:
        scenario = draft.scenario()
        bench = load_bench(bench_source)
        found.duration = scenario.duration
        found.lanes = timeline(scenario.steps, bench.supply.voltage if bench.supply else 0.0)
        plan = make_plan(scenario, bench)
    except InputError as error:
        found.problem = str(error)
        if error.where and error.where.file == draft.file:
            found.line = error.where.line
            found.problem = f"Line {found.line}: {error.message}" if found.line else error.message
        return found
    found.summary, found.file_size, found.peaks = summary(plan), plan.file_size, peaks(plan)
    found.bench = bench.name + (" (simulated)" if bench.simulated else " (real hardware)")
    notes = plan.demands.notes
    found.notes = [n.replace(f"{draft.file}:", "Line ", 1) for n in islice(notes, _MOST_NOTES)]
    if len(notes) > _MOST_NOTES:
        found.notes.append(f"and {len(notes) - _MOST_NOTES} more notes")
    return found


def preview_apart(draft: Draft, bench_source: str) -> Preview:
    """From another process. On a thread, a long check takes the interpreter from all others."""
    child = Child("bench.planning.previewer", (draft, bench_source))
    found: Preview | None = child.receive()
    child.close()
    return found or Preview(problem="The check ended without an answer. Edit to check again")


def peaks(plan: Plan) -> list[Peak]:
    demands, limits = plan.demands, plan.bench.limits
    assert limits
    return [
        Peak("speed", demands.speed, limits.speed, "rad/s"),
        Peak("torque", demands.torque, limits.torque, "N*m"),
        Peak("current", demands.iq, limits.iq, "A"),
        Peak("power", demands.power, limits.brake_power, "W"),
    ]


def summary(plan: Plan) -> str:
    speed, torque = show(plan.demands.speed, "rad/s"), show(plan.demands.torque, "N*m")
    return f"{span(plan.scenario.duration)}, up to {speed} and {torque}"


def span(seconds: float) -> str:
    if seconds < 600:
        return f"{round(seconds, 1):g} s"
    return str(timedelta(seconds=math.ceil(seconds)))
