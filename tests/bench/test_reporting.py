import base64
import csv
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import bench
from bench.recording.notes import Label, Notes, save_notes

NAME = "<script>alert(1)</script> $x^$ [red]"
NOTE = "=1+1 <img src=x onerror=alert(2)> Größe"
SCENARIO = f"""
name: "{NAME}"
steps:
  - surge: 0.45 m/s
  - hold: 25 s
  - thrust_loss: 30 %
  - hold: 12 s
  - speed: {{to: 1800 rpm, over: 1 s}}
  - measure: {{settle: 1 s, over: 1 s, name: "<b>=1+1"}}
  - capture: {{span: 20 ms}}
  - fault: entanglement
  - expect: {{load: jamming, within: 1 s}}
  - hold: 2 s
  - mark: {{fault: "-1-1"}}
  - hold: 1 s
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text("utf-8"))
        self.text = " ".join(self.text.split())
        self.plots = [base64.b64decode(link.partition(",")[2]).decode() for link in self.links]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="module")
def failed(folder):
    (folder / "odd.yaml").write_text(SCENARIO)
    result = bench.run(folder / "odd.yaml", out=folder)
    save_notes(result.file, Notes(NOTE))
    return result


@pytest.fixture(scope="module")
def passed(folder):
    return bench.run("jamming", "paper", out=folder)


def test_a_report_stands_alone_and_keeps_text_as_text(cli, failed):
    (told,) = cli("report", failed.file, "--out", "new/run.html", "--json").objects
    assert told["simulated"]
    page = Page(told["file"])
    assert not page.tags & {"script", "b", "link"}
    assert all(link.startswith("data:image/svg+xml") for link in page.links)
    assert len(page.plots) == 4
    assert "phase_a" in page.plots[-1]
    efficiency = 100 * failed.operating_points[0]["efficiency"]
    accuracy = 100 * failed.scores["thrust_loss"].accuracy.value
    for text in (
        *(f"{NAME} failed", NOTE, "<b>=1+1", "Simulated.", "one run gives none", "DSP7001"),
        f"not met expect load jamming within 1 s {failed.expectations[0].detail}",
        *(f"{efficiency:.2f}", f"Accuracy {accuracy:.1f} %"),
    ):
        assert text in page.text


def test_a_comparison_aligns_and_pools_but_never_simulated_with_measured(failed, passed, tmp_path):
    measured = shutil.copy(passed.file, tmp_path / "measured.h5")
    with h5py.File(measured, "r+") as file:
        file.attrs["simulated"] = False
    page = Page(
        bench.report([failed.file, passed.file, measured, measured], out=tmp_path / "c.html")
    )
    for text in ("Comparison of 3 runs", "Partly simulated", " in 2 runs", "jamming at 7.00 s"):
        assert text in page.text
    assert " in 3 runs" not in page.text
    assert "onset of the first fault" in page.plots[0]
    assert ">\u221220<" in page.plots[0]


def test_a_csv_export_reads_back_to_the_same_verdicts_and_scores(cli, failed, monkeypatch):
    monkeypatch.setattr("bench.reporting.csv_log._ROWS", 1000)
    assert cli("export", failed.file, "--out", "run.csv").exit_code == 0
    again = bench.analyze("run.csv", "reference", out="again")
    assert (again.load, again.thrust_loss) == (failed.load, failed.thrust_loss)
    assert again.scores["thrust_loss"] == failed.scores["thrust_loss"]
    assert again.scores["load"].accuracy == failed.scores["load"].accuracy
    assert again.scores["load"].matrix()[0] == failed.scores["load"].matrix()[0]
    assert again.warnings == []
    with Path("run.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["fault"] for row in rows} == {"normal", "entanglement", "'-1-1"}
    assert {row["simulated"] for row in rows} == {"yes"}
    speeds = [float(row["speed [rpm]"]) for row in rows[-100:] if row["speed [rpm]"]]
    assert np.mean(speeds) == pytest.approx(1800 * 0.7**0.5, rel=0.01)

    before = Path("run.csv").read_bytes()
    refused = cli("export", again.file, "--out", "run.csv")
    assert (refused.exit_code, Path("run.csv").read_bytes()) == (2, before)
    assert "Analysed from run.csv" in Page(bench.report(again.file, out="log.html")).text


def test_a_matlab_export_holds_every_sample(failed, tmp_path):
    saved = loadmat(bench.export(failed.file, out=tmp_path / "run.mat"), simplify_cells=True)
    with h5py.File(failed.file) as file:
        for path in ("drive/time", "drive/iq", "scope/1/phase_a", "diagnosis/load/k"):
            np.testing.assert_array_equal(saved[path.replace("/", "_")], file[path][:])
    assert saved["units"]["drive_speed"] == "rad/s"
    last = saved["diagnosis_load_verdict"][-1]
    assert saved["labels"]["diagnosis_load_verdict"][last] == "entanglement"
    assert (saved["info"]["name"], saved["notes"]["text"]) == (NAME, NOTE)
    assert saved["operating_points"]["name"] == "<b>=1+1"


def test_a_run_without_samples_can_be_reported_and_exported(play, tmp_path):
    file = play("speed: 0 rpm").result.file
    assert "passed" in Page(bench.report(file, out=tmp_path / "a.html")).text
    assert bench.export(file, out=tmp_path / "a.csv").read_text().startswith("time [s],")
    assert "events" in loadmat(bench.export(file, out=tmp_path / "a.mat"))


def test_labels_given_later_to_a_log_are_scored_and_exported(passed, tmp_path):
    log = bench.export(passed.file, out=tmp_path / "log.csv")
    pd.read_csv(log, usecols=["time [s]", "speed [rpm]", "iq [A]"]).to_csv(log, index=False)
    result = bench.analyze(log, "paper", out=tmp_path)
    assert result.scores == {}
    assert "Nothing can be scored" in Page(bench.report(result.file, out=tmp_path / "a.html")).text
    save_notes(result.file, Notes(labels=(Label(7, 99, "jamming"),)))
    assert "rightly 100.0 %" in Page(bench.report(result.file, out=tmp_path / "a.html")).text
    assert loadmat(bench.export(result.file, out=tmp_path / "a.mat"))["truth_fault"].any()
    again = bench.analyze(bench.export(result.file, out=tmp_path / "a.csv"), "paper")
    assert again.scores["load"].identified.value == 1


def test_an_undelivered_injection_is_not_scored_in_a_report_or_an_export(passed, tmp_path):
    lapsed = shutil.copy(passed.file, tmp_path / "lapsed.h5")
    with h5py.File(lapsed, "r+") as file:
        file["truth/delivered"][:] = file["truth/time"][:] < 8.49
    assert "Not scored: 5.0 s" in Page(bench.report(lapsed, out=tmp_path / "a.html")).text
    log = bench.export(lapsed, out=tmp_path / "a.csv")
    assert bench.analyze(log, "paper").scores["load"].unscored_seconds == pytest.approx(3.5)


@pytest.mark.parametrize("name", ["a.html", "a.csv", "a.mat"])
def test_cancelling_leaves_what_was_there(passed, tmp_path, name):
    def cancel(text, share):
        if share == 1:
            raise KeyboardInterrupt

    (out := tmp_path / name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        (bench.report if "html" in name else bench.export)(passed.file, out=out, progress=cancel)
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "earlier")


@pytest.mark.parametrize(("command", "suffix"), [("report", "html"), ("export", "csv")])
def test_bad_input_is_refused_and_nothing_is_lost(cli, passed, tmp_path, command, suffix):
    whole = passed.file.read_bytes()
    (renamed := tmp_path / f"renamed.{suffix}").write_bytes(whole)
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])
    for source, out, cause in (
        (passed.file, passed.file, f"must end in .{suffix}"),
        (passed.file, renamed, "may be a recording"),
        (passed.file, f"cut.h5/a.{suffix}", "cannot be written"),
        ("cut.h5", f"a.{suffix}", "is damaged"),
        ("missing.h5", f"a.{suffix}", "no such file"),
    ):
        done = cli(command, source, "--out", out, "--json")
        assert done.exit_code == 2
        assert cause in done.objects[0]["error"]
    assert renamed.read_bytes() == passed.file.read_bytes() == whole
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes are POSIX's")
def test_an_output_keeps_its_link_and_its_permissions(passed, tmp_path):
    (shared := tmp_path / "shared.csv").write_text("earlier")
    shared.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(shared)
    bench.export(passed.file, out=link)
    assert (link.is_symlink(), shared.stat().st_mode & 0o777) == (True, 0o640)
    with pytest.raises(bench.InputError, match="is the log"):
        bench.export(bench.analyze(shared, "paper", out=tmp_path).file, out=link)


def test_output_survives_a_code_page_that_lacks_its_letters(passed, tmp_path):
    shutil.copy(passed.file, tmp_path / "試験.h5")
    command = [sys.executable, "-m", "bench", "list", tmp_path]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u8a66\u9a13.h5" in printed


def test_list_filters(cli, folder, failed, passed):
    def listed(*options):
        return {Path(run["file"]) for run in cli("list", folder, *options, "--json").objects}

    assert listed() == listed("--since", "2020-01-01") == {failed.file, passed.file}
    assert listed("--outcome", "failed") == listed("--text", "GRÖSSE") == {failed.file}
    assert listed("--bench", "paper") == {passed.file}
    assert listed("--since", "2200-01-01 10:00") == set()
    table = cli("list", folder).stdout
    assert re.search(f"{re.escape(NAME)} +failed .*simulated.*{failed.file.name}", table)
    assert "Did you mean 'failed'" in cli("list", folder, "--outcome", "faild").stderr
    assert cli("list", "nowhere").exit_code == 2


def test_list_recovers_an_interrupted_run(cli, prepare, tmp_path):
    def copy_journal(records):
        for journal in tmp_path.glob("out/*.partial/journal"):
            (tmp_path / "left/cut.partial").mkdir(parents=True, exist_ok=True)
            shutil.copy(journal, tmp_path / "left/cut.partial")

    prepare("speed: {to: 900 rpm, over: 1 s}").execute(copy_journal)
    assert [run["outcome"] for run in cli("list", "left", "--json").objects] == ["interrupted"]
    assert "interrupted" in Page(bench.report("left/cut.h5", out="cut.html")).text


def test_help_and_results_load_nothing_slow():
    program = (
        "import sys, bench.cli; assert 'numpy' not in sys.modules; import bench.cli.reviewing; "
        "print(*sys.modules.keys() & {'matplotlib', 'jinja2', 'scipy.stats'})"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == []
