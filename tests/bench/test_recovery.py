import errno
import itertools
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest

import bench
from bench.analysis.follower import recover
from bench.recording.folder import RunFolder
from bench.recording.journal import JournalReader, JournalWriter
from bench.recording.writer import RecordingWriter
from benchmarks.kills import kill_and_recover
from diagnosis.load.default import LoadDiagnoser

STEPS = "speed: 1500 rpm", "expect: {speed: {above: 1400 rpm}, within: 2 s}", "hold: 20 s"


@pytest.fixture
def journal(prepare, execute, monkeypatch):
    """The whole journal of a run, and the run."""
    kept, publish = [], RunFolder.publish
    with monkeypatch.context() as patch:
        patch.setattr(
            RunFolder, "publish", lambda f: kept.append(f.journal.read_bytes()) or publish(f)
        )
        ran = execute(prepare(*STEPS))
    return kept[0], ran


def leave(folder, name, data):
    (partial := folder / f"{name}.partial").mkdir(parents=True)
    (partial / "journal").write_bytes(data)
    (partial / "draft.h5").write_bytes(b"half a conversion")


@pytest.mark.parametrize("tail", [b"", b"\0" * 4096, b"TBJ1" + b"\xff" * 40])
def test_a_journal_cut_anywhere_gives_what_it_holds(journal, tmp_path, tail):
    data, ran = journal
    cuts = [*np.random.default_rng(0).integers(len(data) // 5, len(data), 5), len(data)]
    lengths = []
    for cut in sorted(cuts):
        leave(tmp_path / "cut", cut, data[:cut] + tail)
        (result,) = recover(tmp_path / "cut")
        with h5py.File(result.file) as file:
            assert file.attrs["outcome"] == result.outcome == "interrupted"
            for name in ("drive/iq", "diagnosis/load/torque"):
                np.testing.assert_array_equal(file[name], ran[name][: len(file[name])])
            lengths.append(len(file["drive/time"]))
        assert bench.analyze(result.file).outcome == "interrupted"
    assert lengths == sorted(lengths)
    assert lengths[-1] == len(ran["drive/time"])
    assert {path.suffix for path in (tmp_path / "cut").iterdir()} == {".h5"}


def test_run_recovers_first_and_leaves_alone_what_it_cannot_read(journal, cli):
    leave(Path("recordings"), "old", journal[0])
    leave(Path("recordings"), "unreadable", b"not a journal")
    done = cli("run", "jamming", "--json")
    assert (done.exit_code, len(done.objects)) == (0, 1)
    assert "old.h5" in done.stderr
    assert Path("recordings/unreadable.partial/journal").read_bytes() == b"not a journal"


def test_two_runs_never_share_a_name(tmp_path):
    (tmp_path / "run.h5").touch()
    with ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(lambda _: RunFolder.reserve(tmp_path, "run"), range(20)))
    assert len({folder.target for folder in folders} - {tmp_path / "run.h5"}) == 20


def test_a_run_that_cannot_be_recorded_does_not_start(prepare, tmp_path, monkeypatch):
    (tmp_path / "out").touch()
    with pytest.raises(bench.InputError, match="cannot record here"):
        prepare(*STEPS).execute()
    (tmp_path / "out").unlink()
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    with pytest.raises(bench.InputError, match="MB is free"):
        prepare(*STEPS).execute()
    assert list((tmp_path / "out").iterdir()) == []


def test_a_write_error_stops_the_bench_and_is_named(prepare, execute, monkeypatch):
    append, calls = JournalWriter.append, []

    def failing(self, records):
        calls.append(records)
        if len(calls) > 3:
            raise OSError(errno.EIO, "Input/output error")
        append(self, records)

    monkeypatch.setattr(JournalWriter, "append", failing)
    ran = execute(prepare(*STEPS))
    assert ran.result.outcome == "interrupted"
    assert "cannot be recorded: Input/output error" in ran.result.reason
    assert not ran.plant.drive_on
    assert not ran.plant.supply_on
    assert [kind for _, kind, _ in ran.events].count("safe") == 3


@pytest.mark.skipif(sys.platform == "win32", reason="limits file size")
@pytest.mark.parametrize("size", [150_000, 400_000])
def test_a_full_disk_stops_the_run_and_loses_nothing_that_was_written(tmp_path, size):
    import resource

    bench.run("jamming", out=tmp_path / "warm")  # numba's cache must not meet the limit
    done = subprocess.run(
        [sys.executable, "-m", "bench", "run", "demo", "--out", tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (3, "")
    assert "cannot be recorded: File too large" in done.stdout
    list(recover(tmp_path))
    (path,) = tmp_path.glob("*.h5")
    with h5py.File(path) as file:
        assert file.attrs["outcome"] == "interrupted"
        assert len(file["drive/iq"][:]) >= (size - 150_000) / 60


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")
@pytest.mark.parametrize("seed", range(3))
def test_a_killed_run_is_recovered(tmp_path, seed):
    assert kill_and_recover(seed, tmp_path).samples > 0


@pytest.mark.parametrize("lasting", [False, True])
def test_a_journal_that_cannot_be_read_is_kept(prepare, tmp_path, monkeypatch, lasting):
    read, count = JournalReader.read, itertools.count()

    def failing(self):
        for record in read(self):
            if (number := next(count)) == 30:
                raise OSError(errno.EIO, "Input/output error")
            assert number < 30 or not lasting, "it is read for ever"
            yield record

    with monkeypatch.context() as patch:
        patch.setattr(JournalReader, "read", failing)
        result = prepare(*STEPS).execute()
    assert (result.outcome, result.file) == ("interrupted", None)
    (result,) = recover(tmp_path / "out")
    with h5py.File(result.file) as file:
        assert np.diff(file["drive/time"]).max() < 0.006


def test_a_recording_that_lacks_a_part_never_replaces_its_journal(prepare, tmp_path, monkeypatch):
    add = RecordingWriter.add

    def failing(self, record):
        if getattr(record, "stream", "") == "load":
            raise ValueError("a bug")
        add(self, record)

    with monkeypatch.context() as patch:
        patch.setattr(RecordingWriter, "add", failing)
        result = prepare("hold: 0.5 s").execute()
    assert (result.outcome, result.file, "a bug" in result.reason) == ("interrupted", None, True)
    (result,) = recover(tmp_path / "out")
    with h5py.File(result.file) as file:
        assert file["load/time"][-1] >= 0.5


def test_a_diagnosis_that_fails_costs_no_data(play, monkeypatch):
    update = LoadDiagnoser.update
    with monkeypatch.context() as patch:
        patch.setattr(
            LoadDiagnoser,
            "update",
            lambda self, block: 1 / 0 if block["time"].max(initial=0) > 5 else update(self, block),
        )
        ran = play("speed: 1500 rpm", "expect: {load: normal, within: 3 s}", "hold: 10 s")
    assert (ran.result.outcome, ran.result.load) == ("error", None)
    assert "ZeroDivisionError" in ran.result.reason
    assert ran.result.expectations[0].passed is None
    assert len(ran.between("drive/time", 0, 10)) == 2001
    assert bench.analyze(ran.result.file).outcome == "passed"
