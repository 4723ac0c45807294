import json
import shutil

import h5py
import numpy as np
import pytest

import bench
from bench.analysis.offline import analyze_file
from bench.recording.catalogue import list_runs
from bench.recording.notes import Label, Notes, notes_path, read_notes, save_notes
from bench.setup.benchfile import PRESETS, load_bench
from bench.viewing.labels import correction, label_spans
from bench.viewing.stored import StoredView
from scenarios.errors import InputError

STEPS = """steps: [speed: 1500 rpm, hold: 2 s, mark: {fault: rope}, hold: 2 s, fault: none,
        hold: 1 s, fault: breaking, hold: 2 s]"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    (folder / "marked.yaml").write_text(STEPS)
    return bench.run(folder / "marked.yaml", out=folder).file


@pytest.fixture
def recording(original, tmp_path):
    yield shutil.copyfile(original, tmp_path / "run.h5")
    assert (tmp_path / "run.h5").read_bytes() == original.read_bytes()


@pytest.fixture
def log(tmp_path):
    rows = "".join(f"{100 + i / 200},1500,2\n" for i in range(40_000))
    (path := tmp_path / "log.csv").write_text(f"time [s],speed [rpm],iq [A]\n{rows}")
    return path


def faults(view):
    return [(fault.label, round(fault.start, 1)) for fault in view.faults]


def test_notes_come_back_as_they_were_saved(recording, tmp_path):
    assert read_notes(recording) == Notes()
    save_notes(recording, notes := Notes("Seil, 8 mm ⌀\n<b>", (Label(1, 2.5, "rope"),)))
    assert read_notes(recording) == notes
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.h5", "run.h5.notes.json"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format_version": 1, "te', "is damaged"),
        ("[]", "is damaged"),
        ('{"format_version": 1, "text": "a"}', "lacks 'labels'"),
        ('{"format_version": 2}', "Upgrade"),
        (
            json.dumps(
                {"format_version": 1, "text": "", "labels": [{"start": 2, "end": 1, "fault": "a"}]}
            ),
            "must end after",
        ),
    ],
)
def test_unreadable_notes_are_named_and_never_replaced(recording, content, cause):
    notes_path(recording).write_text(content)
    for act in (read_notes, StoredView, lambda path: save_notes(path, Notes("new"))):
        with pytest.raises(InputError, match=rf"run\.h5\.notes\.json.*{cause}"):
            act(recording)
    assert notes_path(recording).read_text() == content
    (entry,) = list_runs(recording.parent)
    assert entry.outcome == "passed" and cause in entry.error


def test_a_failed_write_keeps_the_earlier_notes(recording, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    save_notes(recording, Notes("first"))
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space"):
        save_notes(recording, Notes("second"))
    assert read_notes(recording).text == "first"
    assert not list(recording.parent.glob("*.draft"))


def test_corrections_replace_marks_but_not_injections(recording, tmp_path):
    save_notes(recording, Notes(labels=(Label(1, 99, "weed"), Label(3, 5, "normal"))))
    copy = bench.analyze(recording, out=tmp_path / "out").file
    for path in (recording, copy):
        with StoredView(path) as view:
            assert faults(view) == [("weed", 1.0), ("breaking", 5.0)]
            weed = view.streams["truth"].channels["fault"].labels.index("weed")
            assert view.at("truth", 1.5)["fault"] == weed
            assert np.isnan(view.at("truth", 1.5)["k"]) and view.at("truth", 6)["k"] > 0
            assert set(view.samples("truth", 1.1, 2.9)["fault"]) == {weed}
            assert view.outline("truth", "fault", 0, 7, 100)[1].max() == weed
            assert [span.injected for span in label_spans(view)] == [False] * 3 + [True]


def test_a_correction_may_touch_an_injection_but_not_overlap_it(recording):
    with StoredView(recording) as view:
        spans = label_spans(view)
    edge = spans[-1].start
    assert correction(spans, 4, round(edge, 3) + 1e-4, " Jamming") == Label(4, edge, "jamming")
    with pytest.raises(InputError, match="injected breaking"):
        correction(spans, 4, 5.5, "jamming")


def test_calibration_learns_from_corrected_labels(recording, monkeypatch):
    seen = []
    monkeypatch.setattr("bench.analysis.methods.fit", lambda *given: seen.extend(given[-1]) or {})
    save_notes(recording, Notes(labels=(Label(2, 4, "weed"),)))
    bench.calibrate([recording], out=recording.with_name("model.h5"))
    assert set(seen[0]["fault"]) - {""} == {"normal", "weed", "breaking"}


def test_a_log_without_labels_can_be_given_some(log, tmp_path):
    file = bench.analyze(log, "reference", out=tmp_path).file
    save_notes(file, Notes(labels=(Label(150, 160, "jamming"),)))
    with StoredView(bench.analyze(file, out=tmp_path).file) as view:
        assert [(f.label, f.start, f.end) for f in view.faults] == [("jamming", 150, 160)]
    assert {round(entry.duration) for entry in list_runs(tmp_path)} == {200}


def test_analysis_reports_its_share_and_leaves_nothing_when_cancelled(log, recording, tmp_path):
    def cancel(share):
        if share:
            raise KeyboardInterrupt

    for path in (log, recording):
        shares, setup = [], load_bench("reference")
        analyze_file(path, setup, out=tmp_path / "whole", progress=shares.append)
        known = [share for share in shares if share is not None]
        assert known == sorted(known) and known[0] == 0 and 0.5 < known[-1] < 1
        with pytest.raises(KeyboardInterrupt):
            analyze_file(path, setup, out=tmp_path / "cut", progress=cancel)
        assert not list((tmp_path / "cut").iterdir())


def test_the_catalogue_lists_runs_and_broken_files_but_no_others(recording, tmp_path):
    save_notes(recording, Notes("Blue ROPE"))
    shutil.copy(PRESETS / "reference.h5", tmp_path / "model.h5")
    h5py.File(tmp_path / "foreign.h5", "w").close()
    (tmp_path / "cut.h5").write_bytes(recording.read_bytes()[:5000])
    entries = {entry.file.name: entry for entry in list_runs(tmp_path)}
    assert set(entries) == {"run.h5", "cut.h5"}
    assert "is damaged" in entries["cut.h5"].error
    run = entries["run.h5"]
    with StoredView(recording) as view:
        assert run.verdict == view.tracks["load"].states[-1].verdict
        assert run.duration == pytest.approx(view.end, abs=0.2)
    assert (run.name, run.bench, run.simulated) == ("marked", "reference", True)
    assert (run.thrust_loss, run.size) == (None, recording.stat().st_size)
    assert run.matches("rope PASSED simulated") and not run.matches("rope failed")
    assert list_runs(tmp_path / "not yet") == []
