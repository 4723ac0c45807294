"""`campaign`: check every cell, ask once before hardware moves, then run what is left."""

from collections.abc import Callable
from pathlib import Path

from bench.analysis import score_texts
from bench.campaigns.checking import CampaignPlan
from bench.campaigns.result import CampaignResult
from bench.campaigns.running import CampaignRun, claim
from bench.cli.asking import confirm
from bench.cli.output import (
    BAD_INPUT,
    EXIT_STATUS,
    print_error,
    print_json,
    print_outcome,
    print_unconfirmed,
    progress_bar,
    score_lines,
    stderr,
)
from bench.cli.runs import person_at
from bench.planning.preview import span, summary
from bench.recording.records import Outcome
from bench.reporting.junit import Case, begin_junit, write_junit
from bench.reporting.target import Progress
from scenarios.errors import InputError

_MOST_LINES = 5  # of cells that did not pass, and of warnings


def run_campaign(
    source: str,
    check: Callable[[Progress], CampaignPlan],
    out: Path,
    jobs: int | None,
    yes: bool,
    as_json: bool,
    junit: Path | None,
) -> int:
    try:
        if junit:
            begin_junit(junit, source)
    except InputError as error:
        return print_error(source, error, as_json)
    result, refusal = _execute(check, out, jobs, yes)
    status, cases = 0, []
    if result:
        _print(result, as_json)
        status = _status(result)
        cases = [Case(str(cell), ended) for cell, ended in result.rows]
        if result.reason:  # Skipped cells must not leave the whole looking passed.
            cases.append(Case(source, InputError(f"ended early: {result.reason}")))
    if refusal:
        status = max(status, print_error(source, refusal, as_json and not result))
        cases.append(Case(source, refusal))
    try:
        if junit:
            write_junit(junit, source, cases)
    except InputError as error:
        status = max(status, print_error(source, error, as_json=False))
    return status


def _execute(
    check: Callable[[Progress], CampaignPlan], out: Path, jobs: int | None, yes: bool
) -> tuple[CampaignResult | None, InputError | None]:
    """Both, where the cells ran but the table or the report could not be written."""
    bar, run = progress_bar(), None
    task = bar.add_task("", total=100)

    def progress(text: str, share: float) -> None:
        bar.update(task, description=text, completed=100 * share)

    try:
        with bar:
            plan = check(progress)
        with claim(plan, out) as run:
            _announce(run, yes)
            bar.reset(task, completed=100 * run.resumed // len(plan.campaign.cells))
            with bar:
                return run.execute(jobs, progress, *person_at(plan.bench, bar, yes)), None
    except InputError as error:
        return run.result if run else None, error


def _announce(run: CampaignRun, yes: bool) -> None:
    plan, left = run.plan, run.pending
    work = f"{score_texts.counted(len(left), 'cell')} to run, {span(plan.duration(left))} of steps"
    before = f", {run.resumed} finished before" if run.resumed else ""
    simulated = " (simulated)" if plan.bench.simulated else ""
    line = f"{plan.campaign.name[:80]}{simulated}: {work}{before}."
    if plan.bench.simulated or yes or not left:
        stderr.print(line)
    else:
        peaks = [f"The cell with the most {of}: {summary(p)}." for of, p in plan.peaks.items()]
        confirm(plan.bench, [line, *peaks])


def _status(result: CampaignResult) -> int:
    statuses = [EXIT_STATUS[row.result.outcome] for row in result.rows if row.result]
    ending = EXIT_STATUS[Outcome.ABORTED] if result.stopped else BAD_INPUT if result.refused else 0
    return max([ending, *statuses])


def _print(result: CampaignResult, as_json: bool) -> None:
    print_unconfirmed(result.unconfirmed)
    if result.reason:
        stderr.print(result.reason, style="red")
        stderr.print("The same command resumes the campaign.")
    if as_json:
        print_json(result.to_dict())
        return
    counts = ", ".join(f"{count} {word}" for word, count in result.counts.items())
    lines = [("cells", counts + (", with no expectations" if result.only_scored else ""))]
    lines += score_lines(result.scores)
    troubles = [(row.outcome, f"{row.cell}: {row.trouble}") for row in result.rows if row.trouble]
    warnings = [
        ("warning", f"{text} ({score_texts.counted(len(cells), 'cell')})")
        for text, cells in result.warnings.items()
    ]
    for some in (troubles, warnings):
        lines += some[:_MOST_LINES]
        if len(some) > _MOST_LINES:
            lines.append(("", f"and {len(some) - _MOST_LINES} more in the table"))
    lines += [("table", str(result.table)), ("report", str(result.report))]
    print_outcome(result.source, result.outcome, result.simulated, lines)
