"""A campaign's folder, which keeps each cell's result from the moment that it is known."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from bench.analysis.judge import Judgement
from bench.analysis.result import Result
from bench.analysis.scores import Episode, Score
from bench.campaigns.checking import CampaignPlan
from bench.campaigns.file import Cell
from bench.recording.records import COMPLETED, Outcome
from bench.whole_file import whole_file
from scenarios.errors import InputError, Where

# A trip is a finding, and repeating it would only trip again. A failure of the bench is none.
FINISHED = (*COMPLETED, Outcome.TRIPPED)


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @classmethod
    def of(cls, plan: CampaignPlan, out: Path) -> "Ledger":
        """The folder's name holds the fingerprint, so that other inputs get another folder."""
        stem = re.sub(r"[^\w-]+", "-", Path(plan.campaign.where.file).stem)[:40]
        name = f"{stem}_{plan.fingerprint()[:12]}"
        numbered = (cls(out / f"{name}{f'_{n}' if n > 1 else ''}") for n in itertools.count(1))
        # A simulation would give the same again. Hardware may not, so it is measured anew.
        return next(own for own in numbered if plan.bench.simulation or not own._closed.exists())

    @property
    def runs(self) -> Path:
        return self.folder / "runs"

    @property
    def _cells(self) -> Path:
        return self.folder / "cells"

    @property
    def _closed(self) -> Path:
        return self._cells / "complete"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        lock, where = FileLock(self._cells / "lock"), Where(str(self.folder))
        try:
            self._cells.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError("another program is running this campaign", where) from None
        except OSError as error:
            raise InputError(f"cannot record here: {error.strerror}", where) from None
        try:
            yield
        finally:
            lock.release()

    def keep(self, cell: Cell, result: Result) -> None:
        fields = asdict(replace(result, scores={})) | {"file": result.file and result.file.name}
        fields["scores"] = {
            name: asdict(replace(score, confusion={})) | {"confusion": [*score.confusion.items()]}
            for name, score in result.scores.items()
        }
        with whole_file(self._cells / f"{cell.number}.json") as file:
            file.write(json.dumps(fields, default=lambda number: number.item()).encode())

    def result(self, cell: Cell) -> Result | None:
        try:
            fields = json.loads((self._cells / f"{cell.number}.json").read_bytes())
            fields["outcome"] = Outcome(fields["outcome"])
            fields["file"] = fields["file"] and self.runs / fields["file"]
            fields["expectations"] = [Judgement(**each) for each in fields["expectations"]]
            fields["scores"] = {name: _score(each) for name, each in fields["scores"].items()}
            return Result(**fields)
        except (OSError, ValueError, KeyError, TypeError):  # Missing or damaged: it runs again.
            return None

    def close(self) -> None:
        with whole_file(self._closed):
            pass


def _score(fields: dict[str, Any]) -> Score:
    fields["confusion"] = {tuple(pair): seconds for pair, seconds in fields["confusion"]}
    fields["episodes"] = tuple(Episode(**episode) for episode in fields["episodes"])
    fields["runs"] = tuple(map(tuple, fields["runs"]))
    return Score(**fields)
