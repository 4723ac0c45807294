"""`run`: check every scenario, ask before hardware moves, then run them in turn."""

import sys
from dataclasses import dataclass
from pathlib import Path

from bench import api
from bench.analysis.follower import recover
from bench.analysis.result import Result
from bench.cli.asking import ask_person, confirm
from bench.cli.output import EXIT_STATUS, print_error, print_result, progress_bar, stderr
from bench.interrupts import stop_on_signals
from bench.planning.plan import Plan
from bench.planning.run_list import describe, ends_the_list
from bench.recording.records import Event, Outcome, Record, Samples
from bench.running import Run
from scenarios.errors import InputError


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
    diagnosers: tuple[str, ...] = ()


def recover_and_tell(folder: Path) -> None:
    for recovered in recover(folder):
        stderr.print(f"Recovered {recovered.file or recovered.reason} ({recovered.outcome})")


def run_all(sources: list[str], options: RunOptions, as_json: bool) -> int:
    recover_and_tell(options.out)
    planned = [_plan(source, options) for source in sources]
    plans = [plan for plan in planned if isinstance(plan, Plan)]
    hardware = bool(plans) and not plans[0].bench.simulated
    refusal = None
    if hardware and len(plans) < len(planned):
        refusal = InputError("not run: another scenario in the list was refused")
    elif hardware and not options.yes:
        refusal = _confirm(plans)

    status = 0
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
            status = max(status, print_error(source, error, as_json))
            continue
        print_result(result, as_json)
        status = max(status, EXIT_STATUS[result.outcome])
        if signalled:  # It may have come too late to abort this run.
            status, refusal = EXIT_STATUS[Outcome.ABORTED], InputError("not run: stopped")
        elif ends_the_list(result):
            refusal = InputError(f"not run: {result.source} ended as {result.outcome}")
    return status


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


def run_plan(plan: Plan, options: RunOptions) -> tuple[Result, bool]:
    """The result, and whether Ctrl-C or the like came meanwhile."""
    bar = progress_bar()

    def ask(question: str) -> bool:
        bar.stop()
        if go_on := ask_person(f"The bench is stopped. {question}"):
            bar.start()
        return go_on

    # Only a person may restart real hardware; a pipe may answer for a simulation.
    person = ask if plan.bench.simulated or sys.stdin.isatty() else None
    attended = sys.stdin.isatty() and not options.yes
    run = Run(plan, options.out, options.seed, options.realtime, ask=person, attended=attended)
    title = plan.scenario.name + (" (simulated)" if plan.bench.simulated else "")
    task = bar.add_task(
        f"{title}: starting (the first run also compiles)", total=plan.scenario.duration or 1
    )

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
