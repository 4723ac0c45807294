"""The rules for scenarios that run one after another."""

from collections.abc import Sequence

from bench.analysis.result import Result
from bench.planning.plan import Plan
from bench.planning.preview import span, summary
from bench.recording.records import COMPLETED, Outcome
from scenarios.units import show


def describe(plans: Sequence[Plan]) -> str:
    """What a person arms the bench for. It stays short, so that the peaks are never cut off."""
    if len(plans) == 1:
        return f"{plans[0].scenario.name[:80]}: {summary(plans[0])}."
    duration = span(sum(plan.scenario.duration for plan in plans))
    speed = show(max(plan.demands.speed for plan in plans), "rad/s")
    torque = show(max(plan.demands.torque for plan in plans), "N*m")
    return f"{len(plans)} scenarios in turn: {duration}, up to {speed} and {torque}."


def ends_the_list(result: Result) -> bool:
    """Hardware goes on only after a run that reached its end."""
    if result.simulated:
        return result.outcome == Outcome.ABORTED
    return result.outcome not in COMPLETED
