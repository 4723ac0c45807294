"""Runs simulated cells side by side.

joblib hands out the cells, but to our own child processes. Its own would outlive a kill, and
would take the terminal's Ctrl-C in the middle of a recording.
"""

import threading
from collections.abc import Generator, Sequence

from joblib import Parallel, delayed

from bench.analysis.result import Result
from bench.campaigns.cells import Ended
from bench.campaigns.checking import CampaignPlan
from bench.campaigns.file import Cell
from bench.campaigns.ledger import Ledger
from bench.child import Child
from bench.recording.records import Outcome


class Pool:
    def __init__(self, plan: CampaignPlan, ledger: Ledger, jobs: int) -> None:
        self._plan, self._ledger, self._jobs = plan, ledger, jobs
        self._workers: dict[int, Child] = {}  # by the thread that tends each
        self._stop_reason: str | None = None

    def stop(self, reason: str) -> None:
        """From any thread or signal handler. No cell starts after it."""
        self._stop_reason = reason
        for worker in list(self._workers.values()):
            worker.send(reason)

    def run_all(self, cells: Sequence[Cell]) -> Generator[Ended]:
        """In the order in which they end. When this ends or is closed, no worker is left."""
        parallel = Parallel(self._jobs, backend="threading", return_as="generator_unordered")
        ended = parallel(delayed(self._run)(cell) for cell in cells if not self._stop_reason)
        try:
            for each in ended:  # noqa: UP028 (`yield from` would close it with cells under way)
                yield each
        finally:
            self.stop("the campaign ended")
            list(ended)
            for worker in self._workers.values():
                worker.close()

    def _run(self, cell: Cell) -> Ended:
        thread = threading.get_ident()
        if thread not in self._workers and not self._stop_reason:
            self._workers[thread] = Child("bench.campaigns.worker", (self._plan, self._ledger))
        if self._stop_reason:
            return cell, None
        self._workers[thread].send(str(cell.number))
        answer = self._workers[thread].receive()
        if answer is None and not self._stop_reason:
            self._workers.pop(thread).close()
            reason = "the process that ran this cell ended without a result"
            answer = Result(self._plan.campaign.scenario_file, Outcome.ERROR, True, reason=reason)
        return cell, answer
