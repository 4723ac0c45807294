"""Runs the cells that a campaign still lacks, and leaves its table and report."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from joblib import cpu_count

from bench.analysis.follower import recover
from bench.campaigns.cells import CellRunner
from bench.campaigns.checking import CampaignPlan
from bench.campaigns.file import Cell
from bench.campaigns.ledger import FINISHED, Ledger
from bench.campaigns.pool import Pool
from bench.campaigns.report import write_report
from bench.campaigns.result import CampaignResult, Row
from bench.campaigns.table import write_table
from bench.interrupts import stop_on_signals
from bench.planning.run_list import ends_the_list
from bench.recording.records import Outcome
from bench.reporting.target import Progress
from scenarios.errors import InputError


class CampaignRun:
    """Made by `claim`. It moves nothing before `execute`."""

    def __init__(self, plan: CampaignPlan, ledger: Ledger) -> None:
        self.plan, self.ledger = plan, ledger
        cells = plan.campaign.cells
        self._results = {cell.number: kept for cell in cells if (kept := ledger.result(cell))}
        self.pending = self._unfinished()
        self.resumed = len(cells) - len(self.pending)
        self.result: CampaignResult | None = None  # set even if the report cannot be written

    def execute(
        self,
        jobs: int | None,
        progress: Progress,
        ask: Callable[[str], bool] | None = None,
        attended: bool = False,
    ) -> CampaignResult:
        plan, total = self.plan, len(self.plan.campaign.cells)
        apart = plan.bench.simulation and not plan.prompts
        jobs = min(jobs or cpu_count(), len(self.pending)) if apart else 1
        runner = (
            Pool(plan, self.ledger, jobs)
            if jobs > 1
            else CellRunner(plan, self.ledger, ask, attended)
        )
        done, reason, refused, aborted = self.resumed, None, False, False
        progress(f"{done} of {total} cells", done / total)
        with stop_on_signals(runner.stop) as signals:
            with closing(runner.run_all(self.pending)) as each:
                for cell, end in each:
                    if isinstance(end, InputError):
                        reason, refused = str(end), True
                        break
                    if end and end.outcome != Outcome.ABORTED:
                        self._results[cell.number], done = end, done + 1
                        progress(f"{done} of {total} cells", done / total)
                    if end and ends_the_list(end):
                        reason = f"{cell} ended as {end.outcome}: {end.reason}"
                        aborted = end.outcome == Outcome.ABORTED
                        break
            # Others may have finished while the last one was stopping.
            for cell in self._unfinished():
                if kept := self.ledger.result(cell):
                    self._results[cell.number] = kept
            self.result = result = CampaignResult(
                plan.campaign.where.file,
                plan.campaign.name,
                plan.bench.simulated,
                self.ledger.folder,
                [Row(cell, self._results.get(cell.number)) for cell in plan.campaign.cells],
                self.resumed,
                f"stopped by {signals[0]}" if signals else reason,
                stopped=aborted or bool(signals),
                refused=refused,
            )
        progress("writing the report", done / total)
        write_table(plan.campaign, result)
        write_report(plan, result)
        if not result.reason and not self._unfinished():
            self.ledger.close()
        return result

    def _unfinished(self) -> list[Cell]:
        """Those on which the bench failed come last, so that none can hold up the rest."""
        results = self._results
        cells = sorted(self.plan.campaign.cells, key=lambda cell: cell.number in results)
        return [c for c in cells if getattr(results.get(c.number), "outcome", None) not in FINISHED]


@contextmanager
def claim(plan: CampaignPlan, out: Path) -> Iterator[CampaignRun]:
    ledger = Ledger.of(plan, out)
    with ledger.claimed():
        for _ in recover(ledger.runs):
            pass
        yield CampaignRun(plan, ledger)
