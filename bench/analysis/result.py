"""What came of a run, or of analysing a file."""

import math
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from bench.analysis.judge import Judgement
from bench.analysis.scores import Score
from bench.recording.records import Outcome


@dataclass(frozen=True)
class Result:
    source: str
    outcome: Outcome
    simulated: bool
    file: Path | None = None
    reason: str | None = None  # why it ended early
    load: dict[str, Any] | None = None
    thrust_loss: dict[str, Any] | None = None
    shaft_fit: dict[str, Any] | None = None  # from a log's measured torque, not the observer's
    diagnosers: dict[str, dict[str, Any]] = field(default_factory=dict)  # a lab's own, by name
    expectations: list[Judgement] = field(default_factory=list)
    operating_points: list[dict[str, Any]] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)  # instruments that may not be safe
    warnings: list[str] = field(default_factory=list)
    scores: dict[str, Score] = field(default_factory=dict)  # by diagnosis

    @property
    def unmet(self) -> list[str]:
        """Each expectation that was not met, with why."""
        return [f"{j.expectation}: {j.detail}" for j in self.expectations if j.passed is False]

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        points = [
            {
                k: None if isinstance(v, float) and not math.isfinite(v) else v
                for k, v in row.items()
            }
            for row in self.operating_points
        ]
        file = self.file and str(self.file)
        return (
            {"source": self.source, "file": file}
            | asdict(replace(self, scores={}))
            | {"file": file, "operating_points": points}
            | {"scores": {name: score.to_dict() for name, score in self.scores.items()}}
        )
