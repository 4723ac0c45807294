"""Runs cells one after another, in the process that calls it."""

from collections.abc import Callable, Generator, Sequence

from bench.analysis.result import Result
from bench.campaigns.checking import CampaignPlan
from bench.campaigns.file import Cell
from bench.campaigns.ledger import Ledger
from bench.recording.records import COMPLETED, Outcome
from bench.running import Run
from scenarios.errors import InputError

Ended = tuple[Cell, Result | InputError | None]  # None if it was stopped before it began


class CellRunner:
    def __init__(
        self,
        plan: CampaignPlan,
        ledger: Ledger,
        ask: Callable[[str], bool] | None = None,
        attended: bool = False,
    ) -> None:
        self._plan, self._ledger, self._ask, self._attended = plan, ledger, ask, attended
        self._run: Run | None = None
        self._stop_reason: str | None = None

    def stop(self, reason: str) -> None:
        """From any thread or signal handler. No cell starts after it."""
        self._stop_reason = reason
        if self._run:
            self._run.stop(reason)

    def run_all(self, cells: Sequence[Cell]) -> Generator[Ended]:
        return ((cell, self.run(cell)) for cell in cells if not self._stop_reason)

    def run(self, cell: Cell) -> Result | InputError | None:
        try:
            return self._execute(cell)
        except InputError as error:
            return error

    def _execute(self, cell: Cell) -> Result | None:
        plan, ledger = self._plan.plan(cell), self._ledger
        self._run = Run(plan, ledger.runs, cell.seed, ask=self._ask, attended=self._attended)
        if self._stop_reason:
            return None
        result = self._run.execute()
        try:
            if result.outcome != Outcome.ABORTED:
                ledger.keep(cell, result)
        except InputError:
            # A full disk must not hide why the run ended, or that the bench may not be safe.
            if result.outcome in COMPLETED:
                raise
        return result
