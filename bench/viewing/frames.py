"""A recording for users' programs, as pandas tables."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from bench.analysis.scores import Score, score_view
from bench.reporting.stored_tables import operating_points
from bench.viewing.stored import StoredView
from scenarios.errors import InputError, Where, suggest


class Recording:
    """Values are SI, and the truth has any corrected labels. Close it, or use `with`."""

    def __init__(self, path: Path) -> None:
        self._view = view = StoredView(path)
        self.path, self.notes, self.setup = path, view.notes.text, view.texts
        self.attributes: dict[str, Any] = dict(view.attributes)
        self.streams = {
            name: {key: channel.units for key, channel in stream.channels.items()}
            for name, stream in view.streams.items()
        }

    def read(self, stream: str, start: float = -math.inf, end: float = math.inf) -> pd.DataFrame:
        """A stream between two times, indexed by time. Labelled channels are categorical."""
        if stream not in self.streams:
            advice = suggest(stream, self.streams)
            raise InputError(f"has no stream '{stream}'. {advice}", Where(str(self.path)))
        block = self._view.samples(stream, start, end)
        columns = {
            key: pd.Categorical.from_codes(block[key], pd.Index(c.labels))
            if c.labels
            else block[key]
            for key, c in self._view.streams[stream].channels.items()
        }
        return pd.DataFrame(columns, pd.Index(block["time"], name="time"), copy=False)

    @property
    def events(self) -> pd.DataFrame:
        return pd.DataFrame(
            map(asdict, self._view.events), columns=["time", "kind", "text", "step"]
        )

    @property
    def operating_points(self) -> pd.DataFrame:
        return pd.DataFrame(operating_points(self._view)[0])

    @property
    def scores(self) -> dict[str, Score]:
        """Of the verdicts as they were recorded."""
        return score_view(self._view)

    def close(self) -> None:
        self._view.close()

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
