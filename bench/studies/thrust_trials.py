"""Seeded trials of both thrust-loss diagnoses on independent runs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bench.analysis.verdict_times import held
from bench.setup.vehicle import Vehicle
from bench.studies.surge import END, ONSET, PERCENTS, measured, pool_run
from diagnosis.protocol import Arrays, Block
from diagnosis.thrust_loss import paper
from diagnosis.thrust_loss.default import ThrustLossDiagnoser
from diagnosis.thrust_loss.grid import RATE

TRAINING_SEEDS = range(1000, 1020)
# As in the paper, a change is known to lie somewhere in 30 s. It is judged 30 s after those.
SEARCH = round((ONSET - 15) * RATE), round((ONSET + 15) * RATE), round((ONSET + 44) * RATE)


def training_runs(vehicle: Vehicle, speeds: Sequence[float], seeds: Sequence[int]) -> list[Block]:
    return [pool_run(vehicle, v, p, seed) for v in speeds for p in PERCENTS for seed in seeds]


def without_tfe(model: Arrays) -> Arrays:
    """The same model with the residual alone, whose size is rounded to a class."""
    return {name: values for name, values in model.items() if not name.startswith("svdd_")}


class Answer(NamedTuple):
    percent: float
    estimate: float
    low: float
    high: float
    delay: float  # from the onset to the first verdict of a loss


def answer(rows: Block, at: float = END) -> Answer:
    values = (
        held(rows["time"], rows[name], np.array([at]), math.nan)[0] for name in Answer._fields[:4]
    )
    alarms = rows["time"][(rows["percent"] > 0) & (rows["time"] > ONSET)]
    return Answer(*map(float, values), float(alarms.min(initial=math.inf)) - ONSET)  # type: ignore[call-arg]


def by_default(model: Arrays, run: Block, live: bool) -> Answer:
    """Live, an alarm is required, and nothing is known of the onset."""
    return answer(ThrustLossDiagnoser(model, None if live else SEARCH).update(measured(run)))


def as_published(model: Arrays, run: Block) -> Answer:
    """With the onset 20 s into its window, which is the middle of where training has it."""
    window = {name: values[150:550] for name, values in measured(run).items()}
    return answer(paper.PaperThrustLossDiagnoser(model).update(window))


def accuracy(answers: Sequence[Answer], percents: Sequence[float]) -> float:
    return 100 * float(np.mean([a.percent == p for a, p in zip(answers, percents, strict=True)]))
