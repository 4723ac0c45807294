import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import bench
from bench.setup.benchfile import PRESETS

STEPS = [{"speed": {"to": "$n", "over": "1 s"}}, {"measure": {"settle": "1 s", "over": "1 s"}}]


def test_a_built_scenario_is_stored_as_a_file_that_repeats_it(tmp_path):
    name = "no: #1 / 'Ø' 1.5"
    built = bench.build_scenario([*STEPS, {"mark": "yes"}], name, {"n": "900 rpm"})
    result = bench.run(built, parameters={"n": f"{np.int64(1200)} rpm"}, out=tmp_path)
    with bench.open_recording(result.file) as recording:
        assert recording.attributes["name"] == name
        assert recording.operating_points["drive_speed"][0] == pytest.approx(40 * math.pi, 0.01)
        assert recording.events.query("kind == 'mark'")["text"].str.contains("yes").all()
        assert recording.scores == result.scores
        drive = recording.read("drive", 2, 3)
        assert (drive.index[0], drive.index[-1], len(drive)) == (2, 3, 201)
        assert set(recording.read("truth")["fault"]) == {"normal"}
        with pytest.raises(bench.InputError, match="Did you mean 'drive'"):
            recording.read("driev")
        (tmp_path / "again.yaml").write_text(recording.setup["scenario"], "utf-8")
    again = bench.load_scenario(tmp_path / "again.yaml", {"n": "1200 rpm"})
    assert bench.run(again, out=tmp_path).operating_points == result.operating_points


def test_a_built_step_without_its_unit_is_refused():
    with pytest.raises(bench.InputError, match="'5' has no unit"):
        bench.build_scenario([{"hold": 5}])


def test_calibrating_never_costs_a_model_its_other_diagnosis(tmp_path):
    model = Path(shutil.copy(PRESETS / "reference.h5", tmp_path))
    healthy = bench.run("healthy_calibration", out=tmp_path).file
    with pytest.raises(bench.InputError, match="holds a thrust-loss diagnosis"):
        bench.calibrate(healthy, out=model)
    assert model.read_bytes() == (PRESETS / "reference.h5").read_bytes()
