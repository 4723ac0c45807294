import json
import os
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from typer.testing import CliRunner

import bench
from bench import Output
from bench.analysis.guests import guest
from bench.analysis.scores import score_view
from bench.cli.commands import app
from bench.recording.catalogue import read_entry
from bench.viewing.stored import StoredView

EXAMPLE = "examples.torque_ratio:TorqueRatio"
EXAMPLE_FILE = Path(__file__).parents[2] / "examples" / "torque_ratio.py"


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    return bench.run("entanglement", diagnosers=[EXAMPLE], out=tmp_path_factory.mktemp("own"))


def diagnoser(name="Own", update=lambda self, block: None, **attributes):
    usual = {"inputs": ("speed",), "outputs": {"verdict": Output(labels=("normal", "jamming"))}}
    methods = {"__init__": lambda self, thruster: None, "update": update}
    return type(name, (), usual | methods | attributes)


@pytest.fixture(autouse=True)
def by_value():
    """pytest's test modules cannot be imported by another process, and nor can a user's script."""
    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])


def test_the_example_is_scored_beside_ours_on_the_same_time(live):
    own, ours = live.scores["TorqueRatio"], live.scores["load"]
    changes = live.diagnosers["TorqueRatio"]["changes"]
    assert [change["verdict"] for change in changes] == ["normal", "entanglement"]
    assert own.seconds == pytest.approx(ours.seconds)
    assert ours.right_delay.value < own.right_delay.value < 2.1
    with StoredView(live.file) as view:
        assert score_view(view) == live.scores


def test_offline_equals_live(live, tmp_path):
    again = bench.analyze(live.file, diagnosers=[EXAMPLE], out=tmp_path)
    with h5py.File(live.file) as one, h5py.File(again.file) as other:
        for name, data in one["diagnosis/TorqueRatio"].items():
            np.testing.assert_array_equal(data, other["diagnosis/TorqueRatio"][name])
    assert again.scores == live.scores
    assert bench.analyze(live.file).diagnosers == {}


def test_the_report_names_it(live, tmp_path):
    assert "TorqueRatio" in bench.report(live.file, out=tmp_path / "r.html").read_text("utf-8")


def test_it_is_found_in_the_current_folder_and_by_entry_point(live, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(EXAMPLE_FILE.read_text() + "\nprint('chatter')\n")
    (info := tmp_path / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[thrusterbench.diagnosers]\nlab = mine:TorqueRatio\n")
    monkeypatch.chdir(tmp_path)
    options = ["--diagnoser", "mine:TorqueRatio", "--diagnoser", "lab", "--json"]
    scores = json.loads(CliRunner().invoke(app, ["analyze", str(live.file), *options]).stdout)
    assert scores["scores"]["lab"] == scores["scores"]["TorqueRatio"]


def test_a_thrust_loss_diagnoser_gets_only_what_it_declares(tmp_path):
    def update(self, block):
        assert set(block) == {"time", "surge_speed"}
        return {"time": block["time"], "percent": np.where(block["time"] < 11, 0, 30)}

    own = diagnoser(update=update, inputs=["surge_speed"], outputs={"percent": Output("%")})
    (file := tmp_path / "s.yaml").write_text(
        "steps: [surge: 0.3 m/s, hold: 10 s, thrust_loss: 30 %, hold: 10 s]"
    )
    score = bench.run(file, diagnosers=[own], out=tmp_path).scores["Own"]
    assert score.kind == "thrust_loss"
    assert score.right_delay.value == pytest.approx(1, abs=0.3)


def test_failures_are_reported_and_the_run_goes_on(live, tmp_path, monkeypatch):
    def later(act):
        return lambda self, block: act(block) if block["time"][0] > 3 else None

    monkeypatch.setattr(guest, "MOST_LAG", 1.5)
    causes = {
        "Raises": ("raised ZeroDivisionError", lambda block: 1 / 0),
        "Hangs": ("fell more than 1.5 s behind", lambda block: time.sleep(999)),
        "Dies": ("crashed", lambda block: os._exit(9)),
        "Backdates": ("must stamp", lambda block: {"time": 0, "verdict": 0}),
        "Invents": ("returned 'weed'", lambda block: {"time": block["time"], "verdict": "weed"}),
    }
    own = [diagnoser(name, later(act)) for name, (_, act) in causes.items()]
    result = bench.run("entanglement", diagnosers=own, out=tmp_path)
    assert (result.outcome, result.load) == ("passed", live.load)
    for name, (cause, _) in causes.items():
        assert result.diagnosers[name]["failure"].startswith(cause)
    assert len(result.warnings) == len(causes)
    with StoredView(result.file) as view:
        assert list(result.scores) == list(score_view(view)) == ["load"]
    assert bench.analyze(result.file).warnings == []


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ("nowhere:Thing", "No module named 'nowhere'"),
        ("mine.py:Thing", "is a path"),
        ("unheard-of", "is not installed"),
        ("json:JSONDecoder", "lacks inputs, outputs, update"),
        (diagnoser(inputs=("speed_command",)), "only measured"),
        (diagnoser(stream="truth", inputs=("k",)), "only measured"),
        (diagnoser(inputs=("sped",)), "'speed'"),
        (diagnoser(stream="sensors/thrust"), "there is none"),
        (diagnoser("load"), "Choose another"),
        (diagnoser(__init__=lambda self: None), "raised TypeError"),
    ],
)
def test_an_unfit_one_is_refused_before_the_run(own, message, tmp_path):
    with pytest.raises(bench.InputError, match=message):
        bench.run("entanglement", diagnosers=[own], out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_late_failure_does_not_shorten_the_run(play, tmp_path):
    ran = play("hold: 3 s")
    own = diagnoser(stream="vehicle", inputs=())
    again = bench.analyze(ran.result.file, diagnosers=[own], out=tmp_path)
    assert "there is none" in again.diagnosers["Own"]["failure"]
    assert read_entry(again.file).duration == read_entry(ran.result.file).duration > 3


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_its_workers_input_and_prints_do_not_disturb_the_run(live, capfd):
    def start(self, thruster):
        if not os.fork():  # as a pool of workers does
            time.sleep(30)
            os.write(2, b"outlived")
            os._exit(0)

    def update(self, block):
        print("heard", repr(sys.stdin.read()))

    result = bench.analyze(live.file, diagnosers=[diagnoser(update=update, __init__=start)])
    assert result.warnings == []
    assert set(capfd.readouterr().err.splitlines()) == {"heard ''"}
