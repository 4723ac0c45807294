"""What the guide's buttons do on the bench. Each gives its work, to be armed and conducted."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bench.analysis.follower import Watcher
from bench.analysis.result import Result
from bench.gui.conductor import Conductor
from bench.gui.session import Session
from bench.gui.setup.stages import Learnt, wiring
from bench.planning.plan import Plan
from bench.recording.records import Outcome
from bench.setup.benchfile import Bench
from bench.upkeep import training
from bench.upkeep.commissioning import Commissioning, Constants, Stopped
from bench.upkeep.doctor import Finding, examine, take_tares
from bench.upkeep.unknown_motor import UnknownMotor
from scenarios.errors import InputError
from scenarios.units import show

AT_REST = "Any supply is switched on to boot the drive. Nothing turns."


class Work(NamedTuple):
    bench: Bench
    summary: str
    do: Callable[[Conductor], Any]
    keep: Callable[[Any], object] = lambda _: None  # takes what `do` returned


def test(session: Session, learnt: Learnt) -> Work:
    bench = UnknownMotor(session.bench).bench()

    def do(conductor: Conductor) -> dict[str, Finding]:
        run = partial(_at_rest, session, conductor)
        return examine(bench, lambda _: None, run, conductor.progress)

    def keep(findings: dict[str, Finding]) -> None:
        learnt.findings, learnt.tested = findings, wiring(bench)

    return Work(bench, f"Test of the instruments. {AT_REST}", do, keep)


def tare(session: Session, learnt: Learnt) -> Work:
    bench = UnknownMotor(session.bench).bench()

    def do(conductor: Conductor) -> dict[str, str]:
        return take_tares(bench, partial(_at_rest, session, conductor))

    return Work(bench, f"Tare. {AT_REST}", do, partial(setattr, learnt, "tares"))


def commission(session: Session, learnt: Learnt) -> Work:
    def run(plan: Plan) -> Result:
        assert session.conductor
        return _run(session.conductor, plan)

    def do(_: Conductor) -> Constants:
        try:
            return commissioning.measure()
        except Stopped as stopped:
            raise InputError(f"Nothing was measured: {stopped.result.reason}") from None

    commissioning = Commissioning(UnknownMotor(session.bench), run)
    keep = partial(setattr, learnt, "constants")
    return Work(commissioning.bench, f"{commissioning.summary}.", do, keep)


def record(session: Session, with_thrust_loss: bool) -> Work:
    """The training runs that are missing or, if none is, all of them again."""
    bench = session.loaded_bench()
    names = training.training_names(bench, with_thrust_loss)
    names = [name for name in names if name not in recorded(session, bench, names)] or names
    plans = {name: training.training_plan(name, bench) for name in names}

    def do(conductor: Conductor) -> None:
        for name, plan in plans.items():
            result = _run(conductor, plan)
            if result.outcome != Outcome.PASSED or not result.file:
                raise InputError(f"{plan.scenario.name} ended early: {result.reason}")
            file = str(result.file.resolve())
            session.post(partial(session.settings.setValue, _setting(bench, name), file))

    minutes = math.ceil(sum(plan.scenario.duration for plan in plans.values()) / 60)
    speed = show(max(plan.demands.speed for plan in plans.values()), "rad/s")
    return Work(bench, f"Training runs: {minutes} min, in both directions, up to {speed}.", do)


def recorded(session: Session, bench: Bench, names: Sequence[str]) -> dict[str, Path]:
    """Training runs are remembered, since on hardware they take up to an hour."""
    kept = {name: session.settings.value(_setting(bench, name), "") for name in names}
    return {name: path for name, text in kept.items() if (path := Path(str(text))).is_file()}


def _at_rest(session: Session, conductor: Conductor, plan: Plan, watch: Watcher) -> Result:
    return conductor.run(plan, watch, session.scratch, still=True)


def _run(conductor: Conductor, plan: Plan) -> Result:
    """Nobody wants to watch an hour of simulated training in real time."""
    return conductor.run(plan, pace=0.0 if plan.bench.simulation else None)


def _setting(bench: Bench, name: str) -> str:
    return f"training/{training.fingerprint(bench)}/{name}"
