import csv
import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import bench
from bench import campaign
from bench.analysis.scores import pool
from bench.control.custody import Custody
from bench.setup.benchfile import PRESETS, load_bench

DOCS = (Path(__file__).parents[2] / "docs" / "campaigns.md").read_text("utf-8")
SCENARIO = """parameters: {cruise: 1500 rpm, severity: 100 %, note: plain, wait: 0 s}
steps:
  - speed: $cruise
  - mark: $note
  - hold: 1.5 s
  - fault: {to: jamming, severity: $severity}
  - expect: {load: jamming, within: 1 s}
  - hold: 1.5 s
  - hold: $wait
"""
GRID = "grid: {severity: [30 %, 100 %], cruise: [1000 rpm, 20 r/s]}"
DIAGNOSER = """from bench import Output
from helper import VERDICT
class Steady:
    inputs, outputs = ("speed",), {"verdict": Output(labels=("normal", "jamming"))}
    def __init__(self, thruster): pass
    def update(self, block):
        assert block["speed"].max() < 140, "too <fast>"
        return {"time": block["time"][-1], "verdict": VERDICT}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, scenario=SCENARIO):
        Path("steps.yaml").write_text(scenario)
        Path("sweep.yaml").write_text(f"scenario: steps.yaml\n{text}\n", "utf-8")
        return "sweep.yaml"

    return write


def table(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def found(pattern):
    return sorted(Path("recordings").glob(f"*/{pattern}"))


def squares(report):
    maps = re.findall(r'<table class="map.*?</table>', Path(report).read_text("utf-8"), re.S)
    return [re.findall(r"<td[^>]*>(.*?)</td>", each) for each in maps]


def test_a_grid_gives_the_scores_of_its_runs_in_parallel_as_alone(write, cli):
    done = cli("campaign", write(f"{GRID}\nfirst_seed: 7"), "--json", "--junit=j.xml", "--jobs=2")
    (printed,) = done.objects
    assert (done.exit_code, printed["counts"]) == (1, {"passed": 2, "failed": 2})
    rows = table(printed["table"])
    assert [(r["severity [%]"], r["cruise [rpm]"], r["seed"], r["simulated"]) for r in rows] == [
        ("30", "1000", "7", "yes"),
        ("30", "1200", "8", "yes"),
        ("100", "1000", "9", "yes"),
        ("100", "1200", "10", "yes"),
    ]
    alone = [
        bench.run(
            "steps.yaml",
            parameters={"severity": f"{r['severity [%]']} %", "cruise": f"{r['cruise [rpm]']} rpm"},
            seed=int(r["seed"]),
        ).scores["load"]
        for r in rows
    ]
    assert printed["scores"] == {"load": pool(alone).to_dict()}
    assert [float(r["load right_delay [s]"]) for r in rows] == [s.right_delay.value for s in alone]
    assert all((Path(printed["table"]).parent / r["recording"]).is_file() for r in rows)

    accuracy, _, right = squares(printed["report"])  # speed across, severity down
    assert accuracy == [f"{100 * score.accuracy.value:.1f}" for score in alone]
    assert right == ["never", "never", *(f"{s.right_delay.value:.2f}" for s in alone[2:])]
    assert "Simulated." in Path(printed["report"]).read_text("utf-8")
    cases = ElementTree.parse("j.xml").iter("testcase")
    assert [case.find("failure") is not None for case in cases] == [True, True, False, False]

    again = cli("campaign", "sweep.yaml", "--json")
    assert (again.exit_code, again.objects) == (1, [printed | {"resumed": 4}])
    assert (table(printed["table"]), len(found("runs/*"))) == (rows, 4)


def test_draws_follow_the_seed_and_stay_in_their_range(write):
    def drawn(seed, out):
        text = f"random: {{cruise: {{from: 900 rpm, to: 20 r/s}}}}\ndraws: 3\nfirst_seed: {seed}"
        result = campaign(write(text), out=out, jobs=1)
        assert "900 to 960" in result.report.read_text("utf-8")
        return [float(row["cruise [rpm]"]) for row in table(result.table)]

    first = drawn(1, "a")
    assert len(set(first)) == 3 and all(900 <= speed <= 1200 for speed in first)
    assert first == drawn(1, "b") != drawn(2, "c")


def test_users_text_stays_text(write):
    notes = """['=1+1', '<script>alert(1)</script>', 'a,"b"']"""
    result = campaign(write(f"name: <script>ü\ngrid: {{note: {notes}}}"), jobs=1)
    written = [row["note"] for row in table(result.table)]
    assert written == ["'=1+1", "<script>alert(1)</script>", 'a,"b"']
    page = result.report.read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;ü" in page
    assert not re.search("(src|href)=", page)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "grid: {cruise: [900 rpm, 9000 rpm]}",
            r":2: cell 2 \(cruise=9000 rpm.*steps.yaml:3.*limit",
        ),
        ("grid: {cruise: [900 rpm, 1000]}", "cell 2.*has no unit"),
        ("grid:\n  cruse: [900 rpm]", ":3: cruse.*Did you mean 'cruise'"),
        ("grid: {cruise: 900 rpm}", "write a list"),
        ("grid: {cruise: {from: 900 rpm, to: 2 s, points: 3}}", "units of one kind"),
        ("grid: {cruise: {from: 900 rpm, to: 15 r/s, points: 3}}", "no range"),
        ("grid: {cruise: {from: 1 rpm, to: 9 rpm, points: 1e12}}", "20000 cells"),
        ("grid: {cruise: {from: 1 rpm, to: 9 rpm, points: 500}}\nseeds: 500", "limit of 20000"),
        ("random: {cruise: [900 rpm]}", "draws"),
        (f"{GRID}\nparameters: {{cruise: 900 rpm}}", ":3: cruise.*already varies"),
        (f"{GRID}\nseeds: [1, 2]", ":3: seeds: write how many"),
        (f"{GRID}\nmap: [note]", ":3: map.*'note'"),
    ],
)
def test_a_bad_campaign_is_refused_with_its_line_and_nothing_runs(write, cli, text, message):
    done = cli("campaign", write(text), "--junit", "j.xml")
    assert done.exit_code == 2
    assert re.search(message, done.stderr)
    assert re.search(message, ElementTree.parse("j.xml").find(".//error").text)
    assert not Path("recordings").exists()


def test_a_name_that_no_file_can_have_is_refused(write):
    Path("long.yaml").write_text(f"scenario: {'ü' * 200}", "utf-8")
    for source in ("x" * 300, "long.yaml"):
        with pytest.raises(bench.InputError, match=r"no (such )?file"):
            campaign(source)


def test_results_are_kept_only_for_the_same_inputs(write, bench_text):
    def resumed(text="seeds: 1", scenario=f"{SCENARIO}  - profile: p.csv\n", **options):
        return campaign(write(text, scenario), **options).resumed

    profile = "time [s],speed [rpm]\n0,900\n0.1,%d\n"
    Path("p.csv").write_text(profile % 900)
    Path("rig.yaml").write_text(bench_text(("150 V", "140 V")))
    Path("model.h5").write_bytes((PRESETS / "reference.h5").read_bytes())
    assert [resumed(), resumed("name: Renamed  # and remarked on")] == [0, 1]
    assert resumed(model="model.h5") == 1
    with Path("model.h5").open("ab") as model:
        model.write(b"\0")
    assert not resumed(model="model.h5")
    assert not resumed("first_seed: 1")
    assert not resumed(scenario=SCENARIO)
    assert not resumed(bench="rig.yaml")
    assert not resumed(method="paper")
    assert not resumed(parameters={"cruise": "900 rpm"})
    Path("p.csv").write_text(profile % 910)
    assert not resumed()
    for kept in found("cells/1.json"):
        kept.write_text('{"source": ')
    assert not resumed()


def test_a_labs_diagnoser_is_scored_beside_ours_and_its_changes_are_noticed(write):
    Path("own.py").write_text(DIAGNOSER)
    Path("helper.py").write_text("VERDICT = 'normal'")
    file, options = write("grid: {cruise: [1000 rpm, 1500 rpm]}"), {"diagnosers": ["own:Steady"]}
    result = campaign(file, jobs=2, **options)
    assert {name: len(s.runs) for name, s in result.scores.items()} == {"load": 2, "Steady": 1}
    assert [row["Steady detection_delay [s]"] for row in table(result.table)] == ["inf", ""]
    assert squares(result.report)[3] == ["never", "&ndash;"]
    page = result.report.read_text("utf-8")
    assert "Steady has scores in only 1 of 2 runs" in page and "too &lt;fast&gt;" in page

    def edit_midway(text, _):
        assert text != "2 of 2 cells"
        if text == "1 of 2 cells":
            Path("helper.py").write_text("VERDICT = 'normal'  # again")

    Path("helper.py").write_text("VERDICT = 'jamming'")
    with pytest.raises(bench.InputError, match="changed during the campaign"):
        campaign(file, jobs=1, progress=edit_midway, **options)


def test_a_second_program_cannot_join_a_running_campaign(write):
    def join(text, _):
        if text == "0 of 1 cells":
            campaign("sweep.yaml")

    with pytest.raises(bench.InputError, match="another program"):
        campaign(write(""), progress=join)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_it_resumes_after_an_interruption_that_leaves_no_worker(write, name):
    file = write("grid: {wait: [0 s, 0 s, 40 s, 40 s, 0 s, 0 s]}")
    words = [sys.executable, "-m", "bench", "campaign", file, "--jobs=2", "--junit=j.xml"]
    process = subprocess.Popen(words, stderr=subprocess.PIPE, start_new_session=True, text=True)
    while len(found("cells/*.json")) < 2:
        assert process.poll() is None
        time.sleep(0.005)
    os.killpg(process.pid, signal.Signals[name])
    _, errors = process.communicate()  # The workers hold this pipe for as long as they live.
    assert process.returncode == {"SIGINT": 130, "SIGKILL": -9}[name]
    assert "Traceback" not in errors
    assert ElementTree.parse("j.xml").getroot().get("errors") == "1"
    before = {path: path.read_bytes() for path in found("cells/*.json")}
    assert len(before) < 6 and len(found("report.html")) == (name == "SIGINT")

    result = campaign(file, jobs=1)
    assert (result.resumed, result.counts) == (len(before), {"passed": 6})
    assert {path: path.read_bytes() for path in before} == before


SHORT = """parameters: {least: 0 rpm}
steps: [speed: 300 rpm, hold: 0.2 s, wait_until: {speed: {above: $least}, within: 0.1 s}]"""


def test_a_trip_ends_a_campaign_on_hardware_and_only_there(write, hardware, cli):
    file, (path, _) = write("grid: {least: [2000 rpm, 0 rpm]}", SHORT), hardware()
    assert campaign(file, jobs=1, out="simulated").counts == {"passed": 1, "tripped": 1}
    with pytest.raises(bench.InputError, match="yes=True"):
        campaign(file, path)
    unasked = cli("campaign", file, "--bench", path)
    assert (unasked.exit_code, "--yes" in unasked.stderr, found("runs/*")) == (2, True, [])

    def run():
        done = cli("campaign", file, "--bench", path, "--yes", "--json", "--junit=j.xml")
        assert (done.exit_code, done.objects[0]["simulated"]) == (3, False)
        return done.objects[0]

    assert run()["counts"] == {"tripped": 1, "not run": 1}
    assert ElementTree.parse("j.xml").find("testsuite").get("skipped") == "1"
    assert "locked" in run()["reason"]
    Custody(load_bench(path)).acknowledge()
    last = run()
    assert (last["resumed"], last["counts"]) == (1, {"passed": 1, "tripped": 1})
    assert len(found("runs/*")) == 2
    # Once it is complete, the same command must measure again, and not show old results.
    assert "--yes" in cli("campaign", file, "--bench", path).stderr
    assert len(found("cells")) == 2


def test_a_warm_brake_holds_a_campaign_back(write, hardware, cli):
    path, _ = hardware((", continuous_power: 1 kW", ""))
    with (custody := Custody(load_bench(path))).claimed():
        custody.note_heat(240)
    assert custody.heat() > 200
    file = write("", "steps: [speed: 3000 rpm, hold: 5 min]")
    done = cli("campaign", file, "--bench", path, "--yes", "--json")
    assert (done.exit_code, done.objects[0]["outcome"]) == (2, "interrupted")
    assert "too warm" in done.stderr and not found("runs/*")


@pytest.mark.parametrize(("name", "cells"), [("load_faults", 160), ("thrust_losses", 72)])
def test_every_cell_of_a_shipped_campaign_is_accepted(tmp_path, name, cells):
    def stop_before_the_first(text, _):
        if text.startswith("0 of"):
            raise StopIteration(text)

    with pytest.raises(StopIteration, match=f"0 of {cells} cells"):
        campaign(name, out=tmp_path, progress=stop_before_the_first)


def test_the_examples_work_from_a_script_without_a_main_guard(tmp_path):
    grid, drawn = re.findall(r"```yaml\n(.*?)```", DOCS, re.S)
    (program,) = re.findall(r"```python\n(.*?)```", DOCS, re.S)
    (tmp_path / "weed.yaml").write_text(grid)
    (tmp_path / "drawn.yaml").write_text(drawn)
    more = "print(accuracy.units, failed, bench.campaign('drawn.yaml', jobs=1).counts)"
    (tmp_path / "script.py").write_text(program + more)
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert printed == "12 [] {'passed': 4}\n"
