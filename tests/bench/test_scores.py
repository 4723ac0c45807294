import math
from pathlib import Path

import numpy as np
import pytest

import bench
from bench.analysis.context import Context
from bench.analysis.scores import pool, score_tracks, score_view
from bench.analysis.track import Track
from bench.analysis.truth import Truth
from bench.recording.notes import Label, Notes, save_notes
from bench.setup.thruster import Thruster
from bench.viewing.stored import StoredView
from diagnosis.protocol import Output

LABELS = ("normal", "jamming", "breaking", "unknown")
FAULTS = {"fault": Output(labels=LABELS)}
TIME = np.arange(1001) / 10


def steps(changes):
    return np.array(list(changes.values()))[np.searchsorted(list(changes), TIME, "right") - 1]


def scored(truth, verdicts, kind="load", confirmed=None, inputs=TIME, size=1001):
    """A lab's own diagnoser, whose verdicts change at those times in 100 s."""
    column = "verdict" if kind == "load" else "percent"
    track = Track({column: FAULTS["fault"] if kind == "load" else Output("%")}, True)
    track.add({"time": TIME, column: steps(verdicts), "confirmed": steps(confirmed or {0: 1})})
    known = Truth(Context(Thruster()), None)
    block = {"time": TIME} | {k: steps(v) if isinstance(v, dict) else v for k, v in truth.items()}
    for start in range(0, len(TIME), size):
        known.add({name: values[start : start + size] for name, values in block.items()}, FAULTS)
        known.add_inputs(kind, inputs[start : start + size])
    return score_tracks({"ours": track}, known, [], lambda *_: [7.0])["ours"]


def delays(score):
    return [(e.truth, e.detection_delay, e.right_delay) for e in score.episodes]


@pytest.mark.parametrize("size", [1001, 7])
def test_every_score_of_a_run_worked_out_by_hand(size):
    verdicts = {0: -1, 2: 0, 10: 3, 11: 0, 41: 2, 42: 1, 50: 2, 51: 1, 63: 0}
    truth = {"fault": {0: 0, 40: 1, 60: 0, 90: 2}}
    score = scored(truth, verdicts, confirmed={0: 1, 51: 0, 53: 1}, size=size)
    assert delays(score) == [("jamming", 1, 13), ("breaking", math.inf, math.inf)]
    assert score.matrix() == (
        ["normal", "breaking", "jamming", "unknown", "no verdict"],
        {"normal": [64, 0, 3, 1, 2], "breaking": [10, 0, 0, 0, 0], "jamming": [1, 2, 17, 0, 0]},
    )
    assert score.accuracy == (0.81, None, 1)
    # The verdict that outlasts its fault is wrong, but no new alarm.
    assert (score.false_alarms, score.healthy_seconds) == (1, 68)
    exact = np.array([0.025318, 5.571643]) * 3600 / 68
    assert score.false_alarms_per_hour.interval == pytest.approx(exact, rel=1e-4)
    assert score.to_dict()["episodes"][1]["right_delay"] == "never"


def test_an_alarm_that_was_there_already_detects_nothing():
    score = scored({"fault": {0: 0, 40: 1, 60: 2}}, {0: 0, 40: 1, 62: 2})
    assert delays(score) == [("jamming", None, 0), ("breaking", None, 2)]
    assert score.false_alarms == 1


def test_time_without_a_known_and_delivered_truth_is_not_scored():
    truth = {"fault": {0: 0, 20: 3, 30: 0, 50: 1, 70: 0}, "delivered": {0: 1, 51.5: 0, 70: 1}}
    score = scored(truth, {0: 0, 21: 1, 30: 0})
    assert (score.seconds, score.unscored_seconds, score.accuracy.value) == (70, 30, 1)
    assert (score.episodes, score.false_alarms) == ((), 0)


def test_a_silent_diagnoser_is_wrong_wherever_it_had_inputs():
    score = scored({"fault": {0: 0}}, {0: -1}, inputs=TIME[(TIME <= 20) | (TIME >= 70)])
    assert (score.seconds, score.accuracy.value) == (50, 0)
    assert score.false_alarms_per_hour.value is None


@pytest.mark.parametrize(
    ("loss", "found"),
    [(0.04, []), (0.35, [(40, 5, 5)]), (0.44, [(40, 5, 5)]), (0.5, [(50, 5, math.inf)])],
)
def test_thrust_loss_is_compared_with_the_nearest_class(loss, found):
    truth = {"thrust_loss": np.float32(loss) * (TIME >= 50)}
    assert delays(scored(truth, {0: 0, 55: 40}, "thrust_loss")) == found


def test_a_quick_ramp_of_thrust_loss_is_one_fault():
    truth = {"thrust_loss": np.interp(TIME, [20, 23, 70, 73], [0, 0.3, 0.3, 0])}
    assert delays(scored(truth, {0: 0, 24: 20, 30: 30}, "thrust_loss")) == [(30, 3.5, 9.5)]


def test_intervals_come_from_runs_and_faults():
    runs = [scored({"fault": {0: 0, 40: 1}}, {0: 0, 40 + late: 1}) for late in range(1, 7)]
    assert pool(runs[:5]).detection_delay == (3, None, 5)
    pooled = pool(runs)
    assert pooled.detection_delay == (3.5, (1, 6), 6)
    assert pooled.detected.interval == pytest.approx((0.025 ** (1 / 6), 1))
    half = 2.570582 * np.std(range(6), ddof=1) / 100 / math.sqrt(6)
    assert pooled.accuracy.interval == pytest.approx((0.965 - half, 0.965 + half))
    perfect = scored({"fault": {0: 0}}, {0: 0})
    assert pool([perfect] * 3).accuracy.interval == pytest.approx((0.025 ** (1 / 3), 1))


def test_a_run_its_expectation_and_its_recording_agree(cli):
    (ran,) = cli("run", "entanglement", "--json").objects
    (episode,) = ran["scores"]["load"]["episodes"]
    assert (episode["onset"], episode["truth"]) == (7, "entanglement")
    assert episode["speed"] == pytest.approx(1800 * math.pi / 30, rel=0.02)
    assert episode["right_delay"] == ran["expectations"][-1]["delay"]
    result = bench.analyze(ran["file"])
    assert result.to_dict()["scores"] == ran["scores"]
    assert "detected 1 of 1" in cli("analyze", ran["file"]).stdout
    with StoredView(path := Path(ran["file"])) as view:
        assert score_view(view) == result.scores
    save_notes(path, Notes(labels=(Label(3, 5, "jamming"),)))
    with StoredView(path) as view:
        assert delays(score_view(view)["load"])[0] == ("jamming", math.inf, math.inf)
