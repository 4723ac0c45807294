"""Files of format 1 must open in every later version."""

import csv
import hashlib
import math
from pathlib import Path

import pytest
from scipy.io import loadmat

import bench
from bench.recording.catalogue import list_runs
from bench.viewing.stored import StoredView

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
RECORDING, MODEL = FOLDER / "recording.h5", FOLDER / "model.h5"
NOTE = "Rope of 8 mm, three turns. Ø checked."
HASHES = {
    "model.h5": "97a14a5b2118acdecd6028fa044b20b58fd4d509079c340ff580576986f7351b",
    "recording.h5": "0ed968a18c36b539b897808ce8178acca87c9a42046d1de2e1b55a9b3d678f91",
    "recording.h5.notes.json": "c246b5589c90652d89f0230e986664f9cda6559c227e1c48d792c09ba5a69721",
}


@pytest.mark.parametrize("name", HASHES)
def test_the_files_were_not_regenerated(name):
    assert hashlib.sha256((FOLDER / name).read_bytes()).hexdigest() == HASHES[name]


def test_the_recording_is_analysed_again(tmp_path):
    result = bench.analyze(RECORDING, out=tmp_path)
    assert [judged.passed for judged in result.expectations] == [True] * 3
    assert [change["verdict"] for change in result.load["changes"]] == ["normal", "entanglement"]
    assert result.thrust_loss["percent"] == 40
    assert result.operating_points[0]["efficiency"] == pytest.approx(0.808383)
    with StoredView(result.file) as view:
        assert view.captures == ["scope/1"]


def test_the_stored_values_are_read():
    with StoredView(RECORDING) as view:
        assert set(view.streams) == {
            *("drive", "load", "supply", "vehicle", "truth", "sensors/case", "sensors/thrust"),
            *("diagnosis/load", "diagnosis/thrust_loss", "scope/1"),
        }
        row = view.at("drive", 56.835)
        assert (row["speed"], row["iq"]) == pytest.approx((207.63834, 7.43))
        assert view.tracks["load"].changes()[-1] == {"time": 56.36, "verdict": "entanglement"}
        assert view.tracks["thrust_loss"].changes()[-1] == {"time": 32.4, "percent": 40}
        assert [fault.label for fault in view.faults] == ["weed", "thrust loss", "entanglement"]
        assert view.streams["scope/1"].attributes == {"name": "onset", "trigger_time": 56.02}
        assert len(view.samples("scope/1")["phase_a"]) == 120_000
        assert "Rope added at 20 °C" in [event.text for event in view.events]
        assert "1,2000" in view.texts["profiles"]
        assert (view.notes.text, view.model.load_type) == (NOTE, "brake")


def test_the_recording_is_listed_and_the_model_is_not():
    (entry,) = list_runs(FOLDER)
    assert (entry.name, entry.outcome, entry.notes) == ("Format 1", "passed", NOTE)
    assert (entry.verdict, entry.thrust_loss, entry.error) == ("entanglement", 40, "")


def test_the_recording_is_reported(tmp_path):
    page = bench.report(RECORDING, out=tmp_path / "report.html").read_text("utf-8")
    for text in (NOTE, "cruise", "80.84", "confirmed for good after 0.34 s", "Tare of"):
        assert text in page


def test_the_recording_is_exported(tmp_path):
    with bench.export(RECORDING, out=tmp_path / "run.csv").open(encoding="utf-8") as file:
        row = next(r for r in csv.DictReader(file) if float(r["time [s]"]) > 56.825)
    assert float(row["speed [rpm]"]) == pytest.approx(207.63834 * 30 / math.pi)
    assert row["fault"] == "entanglement"
    saved = loadmat(bench.export(RECORDING, out=tmp_path / "run.mat"), simplify_cells=True)
    assert saved["drive_iq"][-300] == pytest.approx(7.43)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_model_serves_in_a_run(method, tmp_path):
    (scenario := tmp_path / "jam.yaml").write_text(
        "steps: [speed: 1500 rpm, hold: 2 s, fault: jamming,"
        " sine: {amplitude: 500 rpm, period: 4 s, for: 16 s}]"
    )
    result = bench.run(scenario, model=MODEL, method=method, out=tmp_path)
    assert result.load["changes"][-1]["verdict"] == "jamming"
    assert bench.analyze(RECORDING, model=MODEL, method=method).thrust_loss["calibrated"]
