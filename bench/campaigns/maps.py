"""Scores pooled over the runs that share a square of the parameters."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bench.analysis import score_texts
from bench.analysis.scores import Score, pool
from bench.campaigns.file import MOST_LEVELS, Campaign, Cell
from bench.campaigns.result import CampaignResult
from bench.campaigns.sweeps import Sweep

_BINS = 5
# The name of each in `score_texts.figures`, and its heading.
_FIGURES = {
    "accuracy": ("Accuracy", "Accuracy [%]"),
    "detection_delay": ("Detection delay, median", "Detection delay [s]"),
    "right_delay": ("Time to a lasting right verdict, median", "Right for good after [s]"),
}
_ACCURACY_BORDERS = (0.95, 0.9, 0.8, 0.65, 0.5)
_DELAY_BORDERS = {"load": (0.25, 0.5, 1, 2), "thrust_loss": (5, 10, 20, 40)}  # s, and then never


class Square(NamedTuple):
    text: str
    shade: int  # from the best, 0, to the worst, 5
    detail: str


class Map(NamedTuple):
    diagnoser: str
    figure: str
    rows: list[list[Square | None]]


class Side:
    """A parameter's values in order or, where they are many, equal parts of their range."""

    def __init__(self, sweep: Sweep | None, cells: Sequence[Cell]) -> None:
        self.heading, self.labels, self._index = "", [""], {"": 0}
        self._name = sweep.name if sweep else ""
        if sweep is None:
            return
        self.heading = sweep.heading
        texts = sweep.values or [cell.values[sweep.name] for cell in cells]
        if sweep.unit is None:
            self.labels = list(dict.fromkeys(texts))
            self._index = {text: index for index, text in enumerate(self.labels)}
            return
        numbers = {text: sweep.number(text) for text in texts}
        levels = sorted(set(numbers.values()))
        if len(levels) <= MOST_LEVELS and not sweep.ends:
            self.labels = [f"{level:g}" for level in levels]
            self._index = {text: levels.index(number) for text, number in numbers.items()}
            return
        low, high = sorted(sweep.ends or (levels[0], levels[-1]))
        width = (high - low) / _BINS
        self.labels = [
            f"{low + n * width:.4g} to {low + (n + 1) * width:.4g}" for n in range(_BINS)
        ]
        self._index = {t: min(int((n - low) / width), _BINS - 1) for t, n in numbers.items()}

    def index(self, cell: Cell) -> int:
        return self._index[cell.values.get(self._name, "")]


class Maps:
    def __init__(self, campaign: Campaign, result: CampaignResult) -> None:
        sweeps = [*campaign.mapped, None, None, None][:3]
        self.across, self.down, self.apart = sides = [Side(s, campaign.cells) for s in sweeps]
        self.pooled_over = [s.name for s in campaign.sweeps if s not in campaign.mapped]
        self._totals = result.scores
        runs: dict[tuple[object, ...], list[Score]] = defaultdict(list)
        for row in result.rows:
            for name, score in row.scores.items():
                runs[name, *(side.index(row.cell) for side in sides)].append(score)
        self._scores = {square: pool(scores) for square, scores in runs.items()}
        self.runs = sorted({len(scores) for scores in runs.values()})  # behind a square

    def of(self, diagnosers: Sequence[str], part: int) -> list[Map]:
        """Figure by figure, so that the diagnosers stand side by side."""
        return [
            Map(name, heading, self._rows(name, figure, part))
            for figure, (_, heading) in _FIGURES.items()
            if any(getattr(self._totals[name], figure).value is not None for name in diagnosers)
            for name in diagnosers
        ]

    def keys(self, kind: str) -> dict[str, list[str]]:
        """What each shade stands for."""
        shares, delays = _ACCURACY_BORDERS, _DELAY_BORDERS[kind]
        return {
            "Accuracy": [*(f"from {100 * share:g} %" for share in shares), "less"],
            "Delay": [*(f"to {delay:g} s" for delay in delays), "longer", "never"],
        }

    def _rows(self, name: str, figure: str, part: int) -> list[list[Square | None]]:
        return [
            [
                _square(self._scores.get((name, column, row, part)), figure)
                for column in range(len(self.across.labels))
            ]
            for row in range(len(self.down.labels))
        ]


def _square(score: Score | None, figure: str) -> Square | None:
    if score is None or (value := getattr(score, figure).value) is None:
        return None
    if figure == "accuracy":
        shade = sum(value < border for border in _ACCURACY_BORDERS)
    else:
        shade = sum(value > border for border in _DELAY_BORDERS[score.kind]) + math.isinf(value)
    worded = next(each for each in score_texts.figures(score) if each.name == _FIGURES[figure][0])
    detail = f"{worded.value} from {worded.basis}. 95 % interval: {worded.interval}"
    return Square(worded.value.split()[0], shade, detail)
