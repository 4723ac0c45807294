"""`run`: check every scenario, ask before hardware moves, then run them in turn."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rich.progress import Progress

from bench import api
from bench.analysis.follower import recover
from bench.analysis.guests.guest import find_diagnosers
from bench.analysis.result import Result
from bench.cli.asking import ask_person, confirm
from bench.cli.output import EXIT_STATUS, print_error, print_result, progress_bar, stderr
from bench.interrupts import stop_on_signals
from bench.planning.plan import Plan
from bench.planning.run_list import describe, ends_the_list
from bench.recording.records import Event, Outcome, Record, Samples
from bench.reporting.junit import Case, begin_junit, write_junit
from bench.running import Run
from bench.setup.benchfile import Bench
from scenarios.errors import InputError

_SUITE = "thrusterbench run"


@dataclass(frozen=True)
class RunOptions:
    bench: str
    model: Path | None
    method: str
    parameters: dict[str, str]
    out: Path
    seed: int
    realtime: bool
    yes: bool
    diagnosers: api.Diagnosers = ()


def recover_and_tell(folder: Path) -> None:
    for recovered in recover(folder):
        stderr.print(f"Recovered {recovered.file or recovered.reason} ({recovered.outcome})")


def run_all(
    sources: list[str], options: RunOptions, as_json: bool, junit: Path | None = None
) -> int:
    try:
        if junit:
            begin_junit(junit, _SUITE)
    except InputError as error:
        return max(
            print_error(source, InputError(f"{source}: not run: {error}"), as_json)
            for source in sources
        )
    cases, statuses = zip(*_run_each(sources, options, as_json), strict=True)
    try:
        if junit:
            write_junit(junit, _SUITE, cases)
    except InputError as error:
        statuses += (print_error(junit, error, as_json=False),)
    return int(max(statuses))


def _run_each(sources: list[str], options: RunOptions, as_json: bool) -> Iterator[tuple[Case, int]]:
    """Prints what came of each, and gives that with its exit status."""
    recover_and_tell(options.out)
    with suppress(InputError):  # Once, as it takes a process each. A bad one refuses each plan.
        options = replace(options, diagnosers=find_diagnosers(options.diagnosers))
    planned = [_plan(source, options) for source in sources]
    plans = [plan for plan in planned if isinstance(plan, Plan)]
    hardware = bool(plans) and not plans[0].bench.simulated
    refusal = None
    if hardware and len(plans) < len(planned):
        refusal = InputError("not run: another scenario in the list was refused")
    elif hardware and not options.yes:
        refusal = _confirm(plans)

    for source, plan in zip(sources, planned, strict=True):
        try:
            if isinstance(plan, InputError):
                raise plan
            if refusal:
                raise InputError(f"{source}: {refusal}")
            result, signalled = run_plan(plan, options)
        except InputError as error:
            if hardware and not refusal:
                refusal = InputError(f"not run: {source} was refused")
            yield Case(source, error), print_error(source, error, as_json)
            continue
        print_result(result, as_json)
        status = EXIT_STATUS[result.outcome]
        if signalled:  # It may have come too late to abort this run.
            status, refusal = EXIT_STATUS[Outcome.ABORTED], InputError("not run: stopped")
        elif ends_the_list(result):
            refusal = InputError(f"not run: {result.source} ended as {result.outcome}")
        yield Case(source, result), status


def _plan(source: str, options: RunOptions) -> Plan | InputError:
    try:
        return api.check(
            source,
            options.bench,
            model=options.model,
            method=options.method,
            parameters=options.parameters,
            diagnosers=options.diagnosers,
        )
    except InputError as error:
        return error


def _confirm(plans: list[Plan]) -> InputError | None:
    try:
        confirm(plans[0].bench, [describe([plan]) for plan in plans])
    except InputError as error:
        return error
    return None


def person_at(bench: Bench, bar: Progress, yes: bool) -> tuple[Callable[[str], bool] | None, bool]:
    """Who answers a run's prompts, and whether they attend it."""

    def ask(question: str) -> bool:
        bar.stop()
        if go_on := ask_person(f"The bench is stopped. {question}"):
            bar.start()
        return go_on

    # Only a person may restart real hardware; a pipe may answer for a simulation.
    return ask if bench.simulated or sys.stdin.isatty() else None, sys.stdin.isatty() and not yes


def run_plan(plan: Plan, options: RunOptions) -> tuple[Result, bool]:
    """The result, and whether Ctrl-C or the like came meanwhile."""
    bar = progress_bar()
    person, attended = person_at(plan.bench, bar, options.yes)
    run = Run(plan, options.out, options.seed, options.realtime, ask=person, attended=attended)
    title = plan.scenario.name + (" (simulated)" if plan.bench.simulated else "")
    task = bar.add_task(f"{title}: starting", total=plan.scenario.duration or 1)

    def watch(records: list[Record]) -> None:
        for record in records:
            if isinstance(record, Event) and record.step >= 0:
                bar.update(task, description=f"{title}: {record.text}"[:70])
            elif isinstance(record, Samples) and record.stream == "truth":
                for time in record.block["time"][-1:]:
                    bar.update(task, completed=time)

    with bar, stop_on_signals(run.stop) as received:
        result = run.execute(watch)
    return result, bool(received)
