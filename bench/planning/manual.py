"""Manual control: a run whose steps a person gives, each checked as a scenario's would be."""

from dataclasses import replace

from bench.planning.plan import Plan, make_plan
from bench.setup.benchfile import Bench
from scenarios.errors import InputError, Where
from scenarios.scenario import Scenario, parse_step
from scenarios.steps import Hold, Manual, Step

_WHERE = Where("manual")
_MOMENT = Hold(where=_WHERE, duration=0.01)  # Only a step that lasts is weighed against the limits.


def manual_plan(bench: Bench) -> Plan:
    scenario = Scenario("Manual control", "", _WHERE.file, (Manual(where=_WHERE),), "", {}, {})
    return make_plan(scenario, bench)


class Orders:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._steps: tuple[Step, ...] = ()

    def accept(self, line: str) -> list[str]:
        """Returns what `check` would note. Raises InputError where it would refuse."""
        plan = self._plan
        try:
            steps = (*self._steps, parse_step(line))
            scenario = replace(plan.scenario, steps=(*steps, _MOMENT))
            notes = make_plan(scenario, plan.bench, plan.model).demands.notes
        except InputError as error:
            raise InputError(error.message) from None
        self._steps = steps
        return [note.partition(": ")[2] for note in notes if note.startswith(f"{_WHERE}: ")]
