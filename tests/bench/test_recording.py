import json

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench.analysis.pipeline import Pipeline
from bench.planning.manual import manual_plan
from bench.recording.catalogue import read_entry
from bench.recording.reader import measured_records
from bench.recording.records import Samples
from bench.running import Run
from bench.setup.benchfile import load_bench
from instruments.drivers.vesc import Vesc


@pytest.fixture(scope="module", params=["default", "paper"])
def demo(request, tmp_path_factory):
    return request.param, bench.run(
        "demo", out=tmp_path_factory.mktemp("demo"), method=request.param
    )


def datasets(path, *groups):
    found = {}
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        for name in names:
            if name.startswith(groups) and isinstance(file[name], h5py.Dataset):
                found[name] = file[name][()]
    return found


def test_the_demo_names_both_faults(demo):
    _, result = demo
    assert result.outcome == "passed"
    assert result.load["changes"][-1]["verdict"] == "entanglement"
    assert result.thrust_loss["percent"] == 40
    assert "fouled propeller" not in result.thrust_loss["causes"]  # The rope came later.


def test_the_same_seed_gives_the_same_samples(play):
    steps = "surge: 0.4 m/s", "hold: 3 s", "fault: breaking", "capture: 10 ms", "hold: 1 s"
    streams = "drive", "load", "supply", "vehicle", "truth", "scope", "diagnosis", "events"
    first, again, other = (datasets(play(*steps, seed=s).result.file, *streams) for s in (7, 7, 8))
    np.testing.assert_equal(first, again)
    for name in ("drive/iq", "vehicle/surge_speed"):
        assert not np.array_equal(first[name][:10], other[name][:10])


def test_the_pace_does_not_change_the_samples(play):
    steps = "speed: 1000 rpm", "hold: 2 s"
    fast, paced = (play(*steps, pace=pace).result.file for pace in (None, 20.0))
    np.testing.assert_equal(*(datasets(f, "drive", "load", "diagnosis") for f in (fast, paced)))


def test_offline_equals_live(demo, tmp_path):
    method, live = demo
    before = live.file.read_bytes()
    offline = bench.analyze(live.file, method=method, out=tmp_path)
    assert (offline.load, offline.thrust_loss) == (live.load, live.thrust_loss)
    np.testing.assert_equal(datasets(offline.file, ""), datasets(live.file, ""))
    assert live.file.read_bytes() == before


@settings(max_examples=5, derandomize=True, deadline=None)
@given(cuts=st.lists(st.floats(0, 1), min_size=20, max_size=200))
def test_the_split_into_blocks_changes_no_verdict(demo, cuts):
    _, live = demo
    with h5py.File(live.file) as file:
        header, *records = measured_records(file, live.file)
        pipeline = Pipeline(header, None)
        made = []
        for record in records:
            pieces = [record]
            if isinstance(record, Samples):
                edges = [0, *sorted(int(cut * len(record.block["time"])) for cut in cuts), None]
                parts = map(slice, edges, edges[1:])
                pieces = [
                    Samples(record.stream, {k: v[p] for k, v in record.block.items()})
                    for p in parts
                ]
            made += [each for piece in pieces for each in pipeline.take(piece)]
    for path, values in datasets(live.file, "diagnosis").items():
        stream, channel = path.rsplit("/", 1)
        blocks = [r.block[channel] for r in made if isinstance(r, Samples) and r.stream == stream]
        np.testing.assert_array_equal(np.concatenate(blocks), values)


def test_diagnosis_sees_neither_the_truth_nor_the_commands(demo, tmp_path):
    method, live = demo
    scrambled = tmp_path / "scrambled.h5"
    scrambled.write_bytes(live.file.read_bytes())
    random = np.random.default_rng(0)
    with h5py.File(scrambled, "r+") as file:
        for name in ("truth/k", "truth/B", "truth/fault", "truth/thrust_loss", "load/torque"):
            file[name][:] = random.permutation(file[name][:])
        for name in ("drive/speed_command", "load/torque_command"):
            file[name][:] = 0
    result = bench.analyze(scrambled, method=method)
    assert (result.load, result.thrust_loss) == (live.load, live.thrust_loss)


def test_a_recording_has_the_documented_layout(demo):
    with h5py.File(demo[1].file) as file:
        assert (file.attrs["format_version"], file.attrs["seed"]) == (1, 0)
        assert (file.attrs["outcome"], file.attrs["simulated"]) == ("passed", True)
        streams = "drive load supply vehicle truth diagnosis/load diagnosis/thrust_loss scope/1"
        for name in [*streams.split(), "events"]:
            time = file[name]["time"]
            assert time.dtype == np.float64
            assert time[0] >= 0
            assert (np.diff(time) >= 0).all()
            for data in file[name].values():
                assert data.shape == time.shape
                assert "units" in data.attrs
                assert data == time or data.dims[0][0] == time
        assert file["drive/iq"].dtype == np.float32
        verdict = file["diagnosis/load/verdict"]
        assert verdict.attrs["labels"][verdict[-1]] == "entanglement"
        events = dict(zip(file["events/kind"].asstr(), file["events/time"], strict=True))
        assert file["diagnosis/load/time"][-1] <= events["end"] < file["drive/time"][-1]
        identities = json.loads(file["setup/identities"][()])
        assert set(identities) == {"drive", "load", "supply", "scope"}
        assert b"thrust_loss: 40 %" in file["setup/scenario"][()]


def test_a_long_scenario_is_stored_whole(play):
    marks = [f"mark: {'x' * 1000}{n}" for n in range(100)]
    assert play(*marks, "hold: 0.1 s")["setup/scenario"].count("x") == 100_000


def test_a_foreign_damaged_or_newer_file_is_refused(demo, tmp_path):
    whole = demo[1].file.read_bytes()
    names = "foreign", "cut", "newer", "linked"
    foreign, cut, newer, linked = (tmp_path / f"{name}.h5" for name in names)
    h5py.File(foreign, "w").close()
    cut.write_bytes(whole[: len(whole) // 2])
    for path in (newer, linked):
        path.write_bytes(whole)
    with h5py.File(newer, "r+") as file:
        file.attrs["format_version"] = 2
    with h5py.File(linked, "r+") as file:
        file["drive/other"] = h5py.ExternalLink(str(foreign), "/")
    causes = "not a thrusterbench recording", "damaged", "Upgrade", "link"
    for path, cause in zip((foreign, cut, newer, linked), causes, strict=True):
        with pytest.raises(bench.InputError, match=cause):
            bench.analyze(path)


ODD_RUNS = {
    "no time": ["mark: x"],
    "only a prompt": ["prompt: x"],
    "odd texts": ['mark: "é\\0/"', 'capture: {span: 2 ms, name: "é\\0/"}', "mark: {fault: é .}"],
    "tripped": ["wait_until: {speed: {above: 900 rpm}, within: 0.1 s}", "measure: 1 s"],
}


def reads_back(result, out):
    again = bench.analyze(bench.analyze(result.file, out=out).file)
    return (again.outcome, read_entry(result.file).error) == (result.outcome, "")


@pytest.mark.parametrize("name", ODD_RUNS)
def test_an_odd_run_can_be_read(play, tmp_path, name):
    result = play(*ODD_RUNS[name], ask=lambda _: True).result
    assert result.outcome == ("tripped" if name == "tripped" else "passed")
    assert reads_back(result, tmp_path)


def test_a_run_aborted_before_its_first_step_can_be_read(prepare, tmp_path):
    run = prepare("expect: {speed: {below: 5 rpm}, within: 1 s}", "measure: 2 s")
    run.stop("at once")
    assert reads_back(run.execute(), tmp_path)


def test_a_run_that_ends_on_nan_can_be_read(play, tmp_path, monkeypatch):
    read = Vesc.read
    monkeypatch.setattr(
        Vesc, "read", lambda self: (r := read(self)) | ({"iq": np.nan} if r["speed"] > 50 else {})
    )
    ran = play("speed: 1500 rpm", "hold: 2 s")
    assert (ran.result.reason, np.isnan(ran["drive/iq"][-1])) == ("drive: its iq reads nan", True)
    assert reads_back(ran.result, tmp_path)


def test_a_manual_run_takes_a_fault_of_a_new_name(tmp_path):
    run, orders = Run(manual_plan(load_bench("reference")), tmp_path), ["mark: {fault: rope}"]
    result = run.execute(lambda _: run.order(orders.pop() if orders else None))
    assert result.outcome == "passed"
    assert reads_back(result, tmp_path)


@pytest.mark.parametrize(
    ("channels", "message"),
    [(["speed"], "lacks the channel 'iq'"), (["speed", "iq", "time"], "channel named 'time'")],
)
def test_channels_that_would_spoil_a_recording_are_refused(prepare, monkeypatch, channels, message):
    monkeypatch.setattr(Vesc, "channels", dict.fromkeys(channels, ""))
    with pytest.raises(bench.InputError, match=message):
        prepare("hold: 1 s")
