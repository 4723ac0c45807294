"""The two classifiers that the load paper compares itself with. Neither knows of a load law."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bench.analysis.verdict_times import Array, held
from bench.studies.scoring import TICK
from diagnosis.load.classes import LABELS
from diagnosis.protocol import Block

CHANNELS = ("speed", "iq")
# The paper gives no kernel and no penalty. Each has the power of ten that suits it best.
RAW_PENALTY = 100.0
TSFRESH_PENALTY = 1000.0
WINDOW = np.arange(-9, 1) * 0.025  # s from a tick: the samples since the one before

Features = Callable[[Block, Array], Array]
"""One row for each of those ticks, from no sample later than it."""


def raw_features(run: Block, ticks: Array) -> Array:
    return np.stack([held(run["time"], run[name], ticks, 0.0) for name in CHANNELS], axis=-1)


def has_tsfresh() -> bool:
    return find_spec("tsfresh") is not None


def tsfresh_features(run: Block, ticks: Array) -> Array:
    from tsfresh.feature_extraction import MinimalFCParameters, extract_features

    samples = raw_features(run, (ticks[:, None] + WINDOW).ravel())
    windows = pd.DataFrame(samples, columns=list(CHANNELS))
    windows["tick"] = np.repeat(np.arange(len(ticks)), len(WINDOW))
    features = extract_features(
        windows,
        {**MinimalFCParameters(), "mean_change": None},
        column_id="tick",
        n_jobs=0,  # The seeds already use every core.
        disable_progressbar=True,
    )
    return np.asarray(features.sort_index(axis=1))


class Rival:
    """An SVM on some features, trained on runs with a `fault` column."""

    def __init__(self, features: Features, penalty: float, runs: Sequence[Block]) -> None:
        self._features = features
        examples = np.concatenate([features(run, _ticks(run)) for run in runs])
        names = np.concatenate([held(run["time"], run["fault"], _ticks(run)) for run in runs])
        classes = [LABELS.index(name) for name in names]
        self._svm = make_pipeline(StandardScaler(), SVC(C=penalty)).fit(examples, classes)

    def diagnose(self, run: Block) -> Block:
        """A verdict at each tick of a whole run."""
        ticks = _ticks(run)
        verdict = self._svm.predict(self._features(run, ticks))
        return {"time": ticks, "verdict": verdict, "confirmed": np.ones(len(ticks))}


def _ticks(run: Block) -> Array:
    return np.arange(TICK, run["time"][-1] + 1e-9, TICK)
