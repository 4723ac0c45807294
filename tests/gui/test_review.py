import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

import bench
from bench.gui.review.opening import open_file
from bench.gui.review.page import ReviewPage
from bench.recording.folder import RunFolder
from bench.recording.notes import Label, notes_path, read_notes
from bench.setup.benchfile import PRESETS
from bench.viewing.stored import StoredView

LEFT = Qt.MouseButton.LeftButton
SCENARIOS = {
    "marked": "[speed: 1500 rpm, hold: 2 s, mark: {fault: rope}, hold: 3 s]",
    "injected": "[speed: 2000 rpm, hold: 4 s, fault: entanglement, hold: 5 s]",
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("runs"), {}
    for name, steps in SCENARIOS.items():
        (folder / f"{name}.yaml").write_text(f"steps: {steps}")
        files[name] = bench.run(folder / f"{name}.yaml", out=folder).file
    return files


@pytest.fixture
def files(originals, session):
    session.out.mkdir()
    copies = {n: shutil.copyfile(file, session.out / f"{n}.h5") for n, file in originals.items()}
    yield copies
    assert all(copies[name].read_bytes() == file.read_bytes() for name, file in originals.items())


@pytest.fixture
def page(qtbot, session, user, files):
    qtbot.addWidget(page := ReviewPage(session))
    page.resize(1030, 520)
    page.show()
    user.wait_idle()
    yield page
    user.wait_idle()


@pytest.fixture
def pick(page, user):
    """Click runs in the list, with a tab in front."""

    def pick(*names, tab=None):
        for number, name in enumerate(names):
            keys = Qt.KeyboardModifier.ControlModifier if number else Qt.KeyboardModifier.NoModifier
            user.qtbot.mouseClick(page.table.viewport(), LEFT, keys, place(page, name))
        if tab:
            page.tabs.setCurrentWidget(tab)
        user.wait_idle()

    return pick


@pytest.fixture
def log(tmp_path):
    rows = "".join(f"{i / 200},1500,2\n" for i in range(1000))
    (path := tmp_path / "log.csv").write_text(f"time [s],speed [rpm],iq [A]\n{rows}")
    return path


def listed(page):
    return [entry.file.stem for entry in page.table.rows]


def place(page, name):
    return page.table.visualRect(page.table.model().index(listed(page).index(name), 1)).center()


def test_runs_are_sorted_searched_and_opened(page, pick, qtbot, user, session, files):
    assert page.minimumSizeHint().width() < 800 and page.minimumSizeHint().height() < 400
    pick("marked")
    header, orders = page.table.horizontalHeader(), []
    for _ in range(2):
        qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(3) + 20, 8))
        orders.append(listed(page))
    assert orders == [["marked", "injected"], ["injected", "marked"]]
    assert [entry.file for entry in page.table.selected] == [files["marked"]]
    qtbot.keyClicks(page.search, "entangle")
    assert listed(page) == ["injected"] and page.count.text() == "1 of 2 runs in out"
    pick("injected")
    with qtbot.waitSignal(page.opened):
        qtbot.mouseDClick(page.table.viewport(), LEFT, pos=place(page, "injected"))
    assert session.view.path == files["injected"]


def test_another_folder_is_recovered_and_listed(page, user, session, tmp_path, monkeypatch):
    (scenario := tmp_path / "cut.yaml").write_text("steps: [speed: 500 rpm, hold: 1 s]")
    publish, other = RunFolder.publish, tmp_path / "other"
    with monkeypatch.context() as patch:
        copy = lambda run: shutil.copytree(run.path, other / "cut.partial")  # noqa: E731
        patch.setattr(RunFolder, "publish", lambda run: copy(run) and publish(run))
        result = bench.run(scenario, out=session.out)
    session.ended.emit(result)
    user.wait(lambda: result.file.stem in listed(page))
    (other / "broken.h5").write_text("no HDF5")
    user.click(page.choose_folder)
    user.pick_file(other)
    user.wait_idle()
    assert {e.file.stem: e.outcome for e in page.table.rows} == {"cut": "interrupted", "broken": ""}
    assert "Recovered" in session.notices.message.text


def test_notes_are_saved_after_a_pause_on_moving_on_and_on_closing(page, pick, qtbot, user, files):
    pick("marked")
    qtbot.keyClicks(page.notes.editor, "<b>rope")
    user.wait(lambda: read_notes(files["marked"]).text == "<b>rope")
    qtbot.keyClicks(page.notes.editor, " 8 mm")
    pick("injected")
    assert read_notes(files["marked"]).text == "<b>rope 8 mm"
    assert page.notes.editor.toPlainText() == ""
    qtbot.keyClicks(page.notes.editor, "last words")
    page.close()
    assert read_notes(files["injected"]).text == "last words"
    page.search.setText("8 mm")
    assert listed(page) == ["marked"]


def test_notes_that_cannot_be_written_are_held_until_they_can(page, pick, qtbot, session, files):
    pick("marked")
    qtbot.keyClicks(page.notes.editor, "dear")
    (beside := notes_path(files["marked"])).write_text("{broken")
    pick("injected")
    assert page.unsaved and "not saved yet" in session.notices.message.text
    assert beside.read_text() == "{broken"
    pick("marked")
    assert page.notes.editor.toPlainText() == "dear"
    beside.unlink()
    assert not page.unsaved and read_notes(files["marked"]).text == "dear"


def test_a_mark_is_corrected_and_an_injection_is_not(page, pick, user, session, files):
    pick("marked", tab=(pane := page.labels))
    user.click(page.open)
    user.wait_idle()
    pane.table.selectRow(1)
    pane.fault.setCurrentText("jamming")
    user.click(pane.correct)
    user.wait_idle()
    assert read_notes(files["marked"]).labels == (Label(2.0, pane.spans[1].end, "jamming"),)
    assert [pane.table.item(1, column).text() for column in (2, 3)] == ["jamming", "corrected"]
    assert [fault.label for fault in session.view.faults] == ["jamming"]
    user.click(pane.undo)
    user.wait_idle()
    assert [fault.label for fault in session.view.faults] == ["rope"]
    pick("injected")
    pane.table.selectRow(1)
    user.click(pane.correct)
    assert "injected entanglement" in session.notices.message.text
    assert not notes_path(files["injected"]).exists()


def test_runs_are_overlaid_on_their_faults_onset(page, pick, user, session):
    pick("marked", "injected", tab=(pane := page.overlay))

    def curves():
        return {line.view.path.stem: line.item.getData() for line in pane.lines}

    assert {name: round(time[0]) for name, (time, _) in curves().items()} == {
        "marked": -2,
        "injected": -4,
    }
    assert np.interp(-0.5, *curves()["injected"]) == pytest.approx(2000, rel=0.03)
    pane.channel.setCurrentText("truth: fault")
    user.wait_idle()
    session.restyled.emit()
    for time, code in curves().values():
        assert time[np.argmax(code > 0)] == pytest.approx(0, abs=0.06)
    assert len({code.max() for _, code in curves().values()}) == 2
    pane.align.setCurrentText("first thrust loss")
    assert "no such fault" in pane.key.item(0).text()


def test_a_run_is_analysed_again_compared_and_kept(page, pick, user, session):
    pick("injected", tab=(pane := page.again))
    user.click(pane.analyse)
    user.wait_idle()
    recorded, again = pane.comparison.verdicts["load"]
    assert recorded == again and again.values[-1] == "entanglement"
    assert pane.comparison.truths["load"].values == ["normal", "entanglement"]
    pane.method.setCurrentText("paper")
    user.click(pane.analyse)
    user.wait_idle()
    assert pane.comparison.verdicts["load"] != (recorded, recorded)
    assert pane.table.item(2, 0).text() == "Accuracy" and "simulated" in pane.about.text()
    assert len(list(session.out.iterdir())) == len(list(session.scratch.iterdir())) + 1 == 2
    user.click(pane.keep)
    user.wait_idle()
    (kept,) = page.table.selected
    with StoredView(kept.file) as view:
        assert (view.context.method, kept.analysed_from) == ("paper", "injected.h5")


def test_an_analysis_that_is_refused_or_cancelled_leaves_nothing(page, pick, user, session):
    pick("injected", tab=(pane := page.again))
    user.click(pane.analyse)
    session.jobs[-1].cancel()
    user.click(pane.browse)
    user.pick_file(PRESETS / "t200.h5")
    user.click(pane.analyse)
    user.wait_idle()
    assert "t200.h5: was made" in session.notices.message.text
    assert pane.comparison is None and not list(session.scratch.iterdir())


@pytest.mark.parametrize(
    ("suffix", "content"), [(".csv", b"speed ["), (".mat", b"MATLAB"), (".html", b"entanglement")]
)
def test_exports_are_written(page, pick, user, tmp_path, suffix, content):
    pick("injected", *["marked"] * (suffix == ".html"))
    page.exports[suffix].trigger()
    user.pick_file(out := tmp_path / f"export{suffix}")
    user.wait_idle()
    assert content in out.read_bytes()


def test_a_log_takes_a_presets_constants_only_by_consent(page, user, session, log):
    question = session.notices.confirmation
    for button in (question.dismiss, question.go):
        assert session.view is None and page.keep_log.isHidden()
        open_file(session, log)
        user.wait_idle()
        assert "inertia" in question.text and "'reference'" in question.text
        user.click(button)
        user.wait_idle()
    assert session.view.has("diagnosis/load", "torque") and len(listed(page)) == 2
    user.click(page.keep_log)
    user.wait_idle()
    assert session.view.path == session.out / "log_analysed.h5" == page.table.selected[0].file
    assert page.keep_log.isHidden()


def test_a_log_takes_the_users_own_bench(user, session, log, bench_text, tmp_path):
    (own := tmp_path / "own.yaml").write_text(bench_text())
    session.choose_bench(str(own))
    open_file(session, log)
    user.wait_idle()
    assert not session.notices.confirmation.text and session.view.tracks["load"].states


def test_opening_is_refused_with_its_cause(user, session, files, tmp_path):
    for path, cause in ((tmp_path / "gone.h5", "no such file"), (PRESETS / "t200.h5", "a model")):
        open_file(session, path)
        user.wait_idle()
        assert cause in session.notices.message.text
    open_file(session, files["marked"])
    session.conductor = type("Busy", (), {"beat": lambda _: None})()  # A run begins meanwhile.
    user.wait(lambda: not session.jobs)
    session.conductor = None
    assert "the bench is in use" in session.notices.message.text and session.view is None
