"""`check`: the timeline and peak demands of a scenario."""

from itertools import accumulate
from pathlib import Path

from bench import api
from bench.cli.output import print_error, print_json, stdout
from bench.planning.preview import peaks
from scenarios.errors import InputError
from scenarios.units import show

_MOST_STEPS = 60


def preview(
    source: str,
    bench: str,
    model: Path | None,
    method: str,
    parameters: dict[str, str],
    as_json: bool,
) -> int:
    try:
        plan = api.check(source, bench, model=model, method=method, parameters=parameters)
    except InputError as error:
        return print_error(source, error, as_json)
    scenario, demands = plan.scenario, plan.demands
    starts = accumulate((step.duration for step in scenario.steps), initial=0.0)
    timeline = list(zip(starts, scenario.steps, strict=False))
    if as_json:
        print_json(
            {
                "source": scenario.file,
                "simulated": plan.bench.simulated,
                "duration": scenario.duration,
                "file_size": round(plan.file_size),
                "peak": {key: getattr(demands, key) for key in ("speed", "torque", "iq", "power")},
                "notes": list(demands.notes),
                "timeline": [
                    {"time": time, "line": step.where.line, "step": str(step)}
                    for time, step in timeline
                ],
            }
        )
        return 0
    kind = "simulated" if plan.bench.simulated else "real hardware"
    stdout.print(f"{scenario.name} on {plan.bench.name} ({kind})", style="bold")
    for time, step in timeline[:_MOST_STEPS]:
        stdout.print(f"  {time:8.1f} s  {step}")
    if len(timeline) > _MOST_STEPS:
        stdout.print(f"  and {len(timeline) - _MOST_STEPS} more steps")
    stdout.print(f"duration     {scenario.duration:g} s")
    stdout.print(f"file size    about {plan.file_size / 1e6:.1f} MB")
    for name, value, limit, unit in peaks(plan):
        bound = f" of {show(limit, unit)}" if limit < float("inf") else ""
        stdout.print(f"peak {name:7} {show(value, unit)}{bound}")
    for note in demands.notes:
        stdout.print(f"note: {note}", style="yellow")
    return 0
