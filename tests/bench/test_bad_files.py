"""Damaged, foreign and newer recordings and models are refused with their cause."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import bench
from bench.recording.catalogue import read_entry
from bench.recording.model import load_model
from bench.viewing.stored import StoredView

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def recording(tmp_path):
    return Path(shutil.copy(FOLDER / "recording.h5", tmp_path))


@pytest.fixture
def model(tmp_path):
    return Path(shutil.copy(FOLDER / "model.h5", tmp_path))


def edit(path, name, value):
    """Replace a dataset, or with "PATH@NAME" an attribute. None removes it."""
    with h5py.File(path, "r+") as file:
        name, _, key = name.partition("@")
        owner, key = (file[name].attrs, key) if key else (file, name)
        old = owner.get(key)
        kept = {k: v for k, v in getattr(old, "attrs", {}).items() if k in ("units", "labels")}
        if callable(value):
            value = value(old[()] if isinstance(old, h5py.Dataset) else old)
        owner.pop(key, None)
        if isinstance(value, dict):
            file.create_dataset(name, **value).attrs.update(kept)
        elif value is not None:
            owner[key] = value
            if kept and isinstance(value, np.ndarray):
                owner[key].attrs.update(kept)


def flip(path, place, bit=0):
    content = bytearray(path.read_bytes())
    content[place] ^= 1 << bit
    path.write_bytes(content)


def swap(old, new):
    return lambda text: text.decode().replace(old, new)


SPOILT = {
    "cut": ("damaged", lambda path: path.write_bytes(path.read_bytes()[:-1000])),
    "empty": ("damaged", lambda path: path.write_bytes(b"")),
    "foreign": ("not a thrusterbench", lambda path: h5py.File(path, "w").close()),
    "newer": ("Upgrade", lambda path: edit(path, "/@format_version", 2)),
    "unversioned": ("which format", lambda path: edit(path, "/@format_version", "1")),
    "mistyped": ("'simulated'", lambda path: edit(path, "/@simulated", "no")),
}


@pytest.mark.parametrize("how", SPOILT)
def test_every_command_refuses_a_bad_recording(cli, recording, how):
    cause, spoil = SPOILT[how]
    spoil(recording)
    outs = {"analyze": "out", "calibrate": "m.h5", "report": "r.html", "export": "e.csv"}
    for command, out in outs.items():
        done = cli(command, recording, "--out", out, "--json")
        assert done.exit_code == 2
        assert cause in done.objects[0]["error"]
        assert not Path(out).exists()
    with pytest.raises(bench.InputError, match=cause):
        StoredView(recording)
    listed = [cause in entry["error"] for entry in cli("list", ".", "--json").objects]
    assert listed == ([] if how == "foreign" else [True])


@pytest.mark.parametrize("how", SPOILT)
def test_a_bad_model_starts_no_run(cli, model, how):
    cause, spoil = SPOILT[how]
    spoil(model)
    done = cli("run", "jamming", "--model", model, "--out", "out", "--json")
    assert done.exit_code == 2
    assert cause in done.objects[0]["error"]
    assert not list(Path().glob("out/*"))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("events", None, "'/events' is missing"),
        ("drive", None, "'/drive/time' is missing"),
        ("drive/iq", None, "'/drive/iq' is missing"),
        ("truth/B", None, "'/truth/B' is missing"),
        ("diagnosis/load/confirmed", None, "is missing"),
        ("setup/analysis", None, "is missing"),
        ("/@outcome", None, "'outcome' is missing"),
        ("/@start_time", "yesterday", "yesterday"),
        ("scope", 1.0, "not a group"),
        ("scope/1@trigger_time", "soon", "trigger_time"),
        ("drive/iq", lambda old: old[:-1], "not as long"),
        ("drive/iq", lambda old: old[:, None], "not a column"),
        ("drive/iq", lambda old: old.astype("S8"), "must hold numbers"),
        ("drive/iq", lambda old: old.astype(complex), "neither numbers nor texts"),
        ("drive/iq@units", None, "unit of '/drive/iq' is missing"),
        ("drive/time", lambda old: old * np.nan, "finite"),
        ("truth/fault", lambda old: old + 50, "no label"),
        ("truth/fault@labels", None, "labelled codes"),
        ("setup/scenario", np.arange(3), "not a text"),
        ("setup/analysis", "[]", "cannot be read"),
        ("setup/analysis", swap("0.000345", '"heavy"'), "inertia cannot be 'heavy'"),
        ("setup/analysis", swap("0.000345", "-1"), "inertia cannot be -1"),
        ("setup/analysis", swap("drive/speed", "drive/sped"), "'/drive/sped' is missing"),
        ("drive/iq", {"shape": (10**15,), "dtype": "f4", "chunks": (64,)}, "declares more"),
        ("drive/iq", {"shape": (5983,), "dtype": "f4"}, "declares more"),
        ("setup/bench", {"shape": (), "dtype": "S2000000000"}, "declares more"),
        ("a/b/c/d/e/f/g/h/i/j", 1.0, "nested deeper"),
    ],
)
def test_a_wrong_part_of_a_recording_is_named(recording, name, value, cause):
    edit(recording, name, value)
    for read in (bench.analyze, StoredView):
        with pytest.raises(bench.InputError, match=f"is damaged: .*{cause}"):
            read(recording)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("load/default/priors", None, "priors' is missing"),
        ("load/default/priors", lambda old: old[:0], "wrong shape"),
        ("load/default/svm_vectors", lambda old: old[:, :3], "wrong shape"),
        ("load/default/svm_owners", lambda old: old + 1, "do not fit"),
        ("load/default/svm_owners", lambda old: old.astype(float), "cannot have"),
        ("load/default/svm_classes", lambda old: old + 9, "do not fit"),
        ("load/default/labels", lambda old: old[::-1], "do not fit"),
        ("load/default/k_forward", np.nan, "cannot have"),
        ("load/default/k_forward", 0.0, "cannot have"),
        ("load/default/k_forward", 2e-5, "checksum"),
        ("load/paper/svm_classes", lambda old: old - 1, "cannot have"),
        ("thrust_loss/default/vehicle", lambda old: old[:5], "wrong shape"),
        ("thrust_loss/default/whitening", None, "is missing"),
        ("thrust_loss/paper/svdd_starts", lambda old: old + 1000, "do not fit"),
        ("thrust_loss/paper", 1.0, "not a group"),
        ("/@thruster", lambda old: old.replace("0.2", "null"), "checksum"),
        ("load/default/priors", {"shape": (10**12, 11), "dtype": "f8", "chunks": True}, "declares"),
    ],
)
def test_a_wrong_part_of_a_model_is_named_before_a_run(model, name, value, cause):
    edit(model, name, value)
    with pytest.raises(bench.InputError, match=f"model.h5: is damaged: .*{cause}"):
        bench.check("jamming", model=model)


def test_a_model_within_a_recording_is_checked_too(recording):
    edit(recording, "setup/model/load/default/svm_owners", lambda old: old + 1)
    with pytest.raises(bench.InputError, match="the recording's model: is damaged"):
        bench.analyze(recording)


def test_a_flipped_bit_never_changes_a_model(model):
    whole, good, refused = model.read_bytes(), load_model(model), 0
    for place in np.random.default_rng(0).integers(len(whole), size=40):
        model.write_bytes(whole)
        flip(model, place, place % 8)
        try:
            found = load_model(model)
        except bench.InputError:
            refused += 1
        else:
            np.testing.assert_equal((found.parts, found.thruster), (good.parts, good.thruster))
    assert refused > 20


def test_a_flipped_bit_among_the_samples_is_refused(recording):
    with h5py.File(recording) as file:
        place = file["drive/iq"].id.get_chunk_info(0).byte_offset
    flip(recording, place + 100)
    with pytest.raises(bench.InputError, match="is damaged"):
        bench.analyze(recording)


def test_a_flipped_bit_in_the_stored_constants_is_refused(recording):
    flip(recording, recording.read_bytes().index(b'  "inertia": 0.000345') + 19)
    with pytest.raises(bench.InputError, match="'/setup/analysis' does not match its checksum"):
        bench.analyze(recording)


def test_a_lost_chunk_is_not_read_as_zeros(recording):
    edit(recording, "drive/iq", {"shape": (5983,), "dtype": "f4", "chunks": (1000,)})
    with h5py.File(recording, "r+") as file:
        file["drive/iq"][:5000] = 1.0
    with pytest.raises(bench.InputError, match="a part of '/drive/iq' is lost"):
        bench.analyze(recording)


def test_a_damaged_heap_of_texts_does_not_hang(recording):
    content = bytearray(recording.read_bytes())
    first = content.index(b"GCOL") + 16
    content[first : first + 16] = bytes(16)
    recording.write_bytes(content)
    assert "texts cannot be read" in read_entry(recording).error
    with pytest.raises(bench.InputError, match="texts cannot be read"):
        StoredView(recording)


@pytest.mark.parametrize("way", ["external", "soft", "storage", "virtual", "filter"])
def test_nothing_outside_the_file_is_read_or_loaded(recording, model, tmp_path, way):
    other = str(shutil.copy(recording, tmp_path / "other.h5"))
    for path, name in ((recording, "events/time"), (model, "load/default/priors")):
        with h5py.File(path, "r+") as file:
            shape = file.pop(name).shape
            if way == "external":
                file[name] = h5py.ExternalLink(other, "/events/time")
            elif way == "soft":
                file[name] = h5py.SoftLink("/drive/time")
            elif way == "storage":
                file.create_dataset(name, shape, "f8", external=[(other, 0, 10_000)])
            elif way == "virtual":
                layout = h5py.VirtualLayout(shape, "f8")
                layout[:] = h5py.VirtualSource(other, "events/time", shape)
                file.create_virtual_dataset(name, layout)
            else:
                file.create_dataset(name, shape, "f8", compression=32001, allow_unknown_filter=True)
    cause = "not loaded" if way == "filter" else "not followed"
    assert cause in read_entry(recording).error
    for read, path in ((bench.analyze, recording), (StoredView, recording), (load_model, model)):
        with pytest.raises(bench.InputError, match=cause):
            read(path)


def test_a_group_that_holds_itself_is_refused(recording):
    with h5py.File(recording, "r+") as file:
        file["setup/model/again"] = file["setup"]
    with pytest.raises(bench.InputError, match="second link"):
        StoredView(recording)


def test_a_driver_that_a_recording_names_is_not_imported(recording, tmp_path, monkeypatch):
    (tmp_path / "lab_trap.py").write_text("open(__file__ + '.ran', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    edit(recording, "setup/bench", swap("driver: vesc", "driver: 'lab_trap:Drive'"))
    assert bench.analyze(recording, out=tmp_path).outcome == "passed"
    assert not (tmp_path / "lab_trap.py.ran").exists()


def test_labels_and_units_stay_text(recording, tmp_path):
    edit(recording, "truth/fault@labels", lambda old: ["normal", "=1+1<script>", *old[2:]])
    edit(recording, "sensors/case/case@units", "<script>")
    assert "<script" not in bench.report(recording, out=tmp_path / "r.html").read_text("utf-8")
    table = bench.export(recording, out=tmp_path / "e.csv").read_text("utf-8")
    assert ",'=1+1<script>" in table
    assert ",=" not in table


def test_a_stream_may_have_any_channels_and_no_rows(recording):
    with h5py.File(recording, "r+") as file:
        for name, dtype in {
            "time": "f8",
            "ratio": "f4",
            "percent": "f4",
            "confirmed": "i2",
        }.items():
            file.create_dataset(f"diagnosis/own/{name}", (0,), dtype).attrs["units"] = ""
        file["diagnosis/own/confirmed"].attrs["labels"] = ["no", "yes"]
    with StoredView(recording) as view:
        assert len(view.samples("diagnosis/own")["ratio"]) == 0


def test_notes_saved_by_a_windows_editor_are_read(recording):
    notes = json.dumps({"format_version": 1, "text": "Größe", "labels": []}, ensure_ascii=False)
    Path(f"{recording}.notes.json").write_bytes(notes.encode("utf-8-sig"))
    assert read_entry(recording).notes == "Größe"


@pytest.mark.parametrize("text", ['"\\ud800"', '"' + "x" * 10_000_001 + '"'], ids=["half", "huge"])
def test_notes_that_cannot_be_shown_are_refused(recording, text):
    notes = f'{{"format_version": 1, "text": {text}, "labels": []}}'
    Path(f"{recording}.notes.json").write_text(notes)
    with pytest.raises(bench.InputError, match=r"notes\.json: is damaged"):
        StoredView(recording)
