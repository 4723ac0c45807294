"""What two analyses of one run made of it, side by side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bench.analysis import score_texts
from bench.analysis.scores import NO_VERDICT, score_view
from bench.analysis.track import Track, Verdict
from bench.viewing.labels import label_spans
from bench.viewing.stored import StoredView

_COLUMNS = 2000


class Steps(NamedTuple):
    """Each value holds from its time to the next. The last time ends them."""

    times: Sequence[float]
    values: Sequence[Verdict]


@dataclass(frozen=True)
class Comparison:
    """By diagnosis. Each pair is the recorded analysis, and the new one."""

    kinds: dict[str, str]  # "load", with named verdicts, or "thrust_loss"
    truths: dict[str, Steps]
    verdicts: dict[str, tuple[Steps, Steps]]
    figures: dict[str, list[tuple[str, str, str]]]  # a name, and the pair


def compare(recorded: StoredView, again: StoredView) -> Comparison:
    kinds, truths, verdicts, figures = {}, {}, {}, {}
    before, after = _figures(recorded), _figures(again)
    for name, track in (recorded.tracks | again.tracks).items():
        old, new = _steps(recorded.tracks.get(name)), _steps(again.tracks.get(name))
        if not (old.values or new.values or track.last):
            continue  # A run without `surge`, say.
        kinds[name], verdicts[name] = track.kind, (old, new)
        truths[name] = _truth(recorded, track.kind)
        left, right = before.get(name, {}), after.get(name, {})
        figures[name] = [(key, left.get(key, "n/a"), right.get(key, "n/a")) for key in left | right]
    return Comparison(kinds, truths, verdicts, figures)


def _figures(view: StoredView) -> dict[str, dict[str, str]]:
    scores, found = score_view(view), {}
    for name, track in view.tracks.items():
        last = track.at(math.inf)
        shown = NO_VERDICT if last is None else last if isinstance(last, str) else f"{last:g} %"
        scored = score_texts.figures(scores[name]) if name in scores else []
        found[name] = {"Last verdict": shown} | {figure.name: figure.value for figure in scored}
    return found


def _steps(track: Track | None) -> Steps:
    if not track or not track.states:
        return Steps([], [])
    times = [*(state.time for state in track.states), track.last["time"]]
    return Steps(times, [state.verdict for state in track.states])


def _truth(view: StoredView, kind: str) -> Steps:
    if kind == "load" and view.has("truth", "fault") and (spans := label_spans(view)):
        return Steps([*(span.start for span in spans), view.end], [span.fault for span in spans])
    if kind == "thrust_loss" and view.has("truth", "thrust_loss"):
        time, loss = view.outline("truth", "thrust_loss", view.start, view.end, _COLUMNS)
        return Steps([*time.tolist(), view.end], (100 * loss.astype(np.float64)).tolist())
    return Steps([], [])
