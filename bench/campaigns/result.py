"""What came of a campaign."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from bench.analysis.result import Result
from bench.analysis.scores import Score, pool_runs
from bench.campaigns.file import Cell
from bench.recording.records import COMPLETED, Outcome

NOT_RUN = "not run"
_WORST_FIRST = (Outcome.TRIPPED, Outcome.ERROR, Outcome.INTERRUPTED, Outcome.FAILED)


class Row(NamedTuple):
    cell: Cell
    result: Result | None

    @property
    def outcome(self) -> str:
        return str(self.result.outcome) if self.result else NOT_RUN

    @property
    def scores(self) -> dict[str, Score]:
        """None for a run that was cut short, whose last fault would count as missed."""
        whole = self.result and self.result.outcome in COMPLETED
        return self.result.scores if self.result and whole else {}

    @property
    def trouble(self) -> str:
        """Why it did not pass."""
        return self.result.reason or "; ".join(self.result.unmet) if self.result else ""


@dataclass(frozen=True)
class CampaignResult:
    source: str
    name: str
    simulated: bool
    folder: Path
    rows: list[Row]  # one for each cell, in order
    resumed: int  # how many of them had finished before
    reason: str | None = None  # why it ended early
    stopped: bool = False  # by a person or a signal
    refused: bool = False  # the next cell could not start

    @property
    def table(self) -> Path:
        return self.folder / "table.csv"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many cells had each outcome."""
        counts = Counter(row.outcome for row in self.rows)
        return {word: counts[word] for word in (*map(str, Outcome), NOT_RUN) if counts[word]}

    @property
    def outcome(self) -> Outcome:
        """The worst of the cells'. A campaign with cells left has never passed."""
        if self.stopped:
            return Outcome.ABORTED
        worst = next((each for each in _WORST_FIRST if each in self.counts), Outcome.PASSED)
        cut_short = self.refused and worst in COMPLETED
        return Outcome.INTERRUPTED if cut_short else worst

    @property
    def only_scored(self) -> bool:
        """It passed, but nothing was expected, so that says nothing of the diagnosis."""
        judged = any(result and result.expectations for _, result in self.rows)
        return self.outcome == Outcome.PASSED and not judged

    @cached_property
    def scores(self) -> dict[str, Score]:
        """By diagnoser, pooled over the runs that reached their end."""
        return pool_runs([row.scores for row in self.rows])

    @property
    def unconfirmed(self) -> list[str]:
        return list(self._cells_by_text("unconfirmed"))

    @property
    def warnings(self) -> dict[str, list[int]]:
        """The numbers of the cells that gave each."""
        return self._cells_by_text("warnings")

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return {
            "source": self.source,
            "outcome": self.outcome,
            "simulated": self.simulated,
            "reason": self.reason,
            "table": str(self.table),
            "report": str(self.report),
            "cells": len(self.rows),
            "resumed": self.resumed,
            "counts": self.counts,
            "unconfirmed": self.unconfirmed,
            "warnings": self.warnings,
            "scores": {name: score.to_dict() for name, score in self.scores.items()},
        }

    def _cells_by_text(self, field: str) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for cell, result in self.rows:
            texts: Iterable[str] = getattr(result, field, ())
            for text in dict.fromkeys(texts):
                found.setdefault(text, []).append(cell.number)
        return found
