import math
import shutil
import threading

import h5py
import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDropEvent, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

import bench
from bench.analysis.track import State
from bench.control.custody import Custody
from bench.gui.plots.bands import Lanes
from bench.gui.window import MainWindow
from bench.recording.records import Event, Kind
from bench.viewing.stored import StoredView

RPM = math.pi / 30


@pytest.fixture
def window(qtbot, tmp_path):
    window = MainWindow(tmp_path / "out")
    window.resize(1366, 700)
    window.show()
    yield window
    window.session.stop()
    qtbot.waitUntil(lambda: not window.session.busy and not window.session.jobs, timeout=60_000)
    window.session.close()
    window.deleteLater()


@pytest.fixture
def session(window):
    return window.session


def choose(window, tmp_path, *steps):
    (tmp_path / "own.yaml").write_text("steps:\n" + "".join(f"  - {s}\n" for s in steps))
    window.open(tmp_path / "own.yaml")


def speed(session):
    view = session.view
    return view.at("drive").get("speed", 0) / RPM if view and "drive" in view.streams else 0


def lamps(window):
    return " ".join(label.text() for label in window.header.lamps.labels.values())


def enter(window, qtbot, name, value):
    field = window.manual.fields[name]
    field.selectAll()
    qtbot.keyClicks(field, str(value))
    qtbot.keyClick(field, Qt.Key.Key_Return)


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(600, 400), *how))


def zoom_in(stack):
    middle = QPointF(stack.width() / 2, stack.height() / 2)
    rest = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    turn = QWheelEvent(middle, middle, QPoint(), QPoint(0, 600), *rest, False)
    QApplication.sendEvent(stack.viewport(), turn)


def test_one_click_leads_from_launch_to_both_faults_diagnosed(window, user, session):
    window.header.pace.setCurrentText("Fastest")
    user.click(window.header.run)
    user.wait(lambda: isinstance(session.view, StoredView))
    cards = window.header.verdicts
    assert window.header.kind.text() == "SIMULATED"
    assert cards.load.verdict.text() == "⚠ Entanglement"
    assert "confirmed" in cards.load.certainty.text()
    assert "40 % loss" in cards.thrust_loss.verdict.text()
    assert all(word in lamps(window) for word in ("Drive: released", "Supply: off", "saved"))
    panels = window.pages.made["Plots"].stack.panels
    assert len(panels) == 6
    assert all(len(item.xData) > 100 for panel in panels for item in panel.items.values())
    live, offline = session.result, bench.analyze(session.result.file)
    assert (offline.load, offline.thrust_loss) == (live.load, live.thrust_loss)
    window.pages.make_all()
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700


@pytest.mark.parametrize("how", ["stop", "escape", "close"])
def test_hardware_moves_only_once_armed_and_every_way_out_stops_it(
    window, user, session, hardware, qtbot, tmp_path, how
):
    path, server = hardware()
    drop(window, path)
    choose(window, tmp_path, "speed: 1500 rpm", "hold: 10 min")
    assert window.header.kind.text() == "LIVE HARDWARE"
    user.click(window.header.run)
    user.wait(lambda: "Arm only" in session.notices.question.text)
    user.wait_idle()
    assert not session.busy and not (tmp_path / "out").exists()
    user.click(session.notices.question.go)
    user.wait(lambda: speed(session) > 1000)
    assert "Recording: 0:" in lamps(window)
    if how == "stop":
        user.click(window.header.stop)
    elif how == "escape":
        window.activateWindow()
        user.wait(window.isActiveWindow)
        qtbot.keyClick(window, Qt.Key.Key_Escape)
    else:
        assert not window.close()
    user.wait_idle()
    assert window.isVisible() == (how != "close")
    plant = server.rig.plant.state()
    assert abs(plant.speed) < 100 * RPM and not plant.drive_on
    with h5py.File(session.result.file) as file:
        assert file.attrs["outcome"] == "aborted"
        assert list(file["events/kind"].asstr()).count("safe") == 3


def test_stop_and_another_bench_each_withdraw_an_arming(window, user, session, hardware):
    for withdraw in (lambda: user.click(window.header.stop), lambda: session.choose_bench("t200")):
        session.choose_bench(str(hardware()[0]))
        user.click(window.manual.start)
        assert session.notices.question.text
        withdraw()
        assert not session.notices.question.text and not session.busy


@pytest.mark.parametrize("how", ["stop", "escape"])
@pytest.mark.parametrize("what", ["menu", "list"])
def test_an_open_menu_or_list_does_not_swallow_a_stop(window, session, qtbot, what, how):
    if what == "menu":
        window.menuBar().actions()[0].menu().popup(window.pos())
    else:
        window.header.pace.showPopup()
    with qtbot.waitSignal(session.ticked, timeout=None):
        popup, stop, stops = QApplication.activePopupWidget(), window.header.stop, []
    session.stopped.connect(lambda: stops.append(how))
    if how == "stop":
        place = popup.mapFromGlobal(stop.mapToGlobal(stop.rect().center()))
        qtbot.mouseClick(popup, Qt.MouseButton.LeftButton, pos=place)
    else:
        qtbot.keyClick(popup.focusWidget() or popup, Qt.Key.Key_Escape)
    popup.close()
    assert stops


def test_a_double_click_on_unlock_does_not_arm(window, user, session, hardware, qtbot):
    session.choose_bench(str(hardware()[0]))
    custody, question = Custody(session.loaded_bench()), session.notices.question
    with custody.claimed():
        custody.begin()
    user.click(window.manual.start)
    assert "locked" in question.text
    user.click(question.go)
    qtbot.mouseDClick(question.go, Qt.MouseButton.LeftButton)
    qtbot.mouseRelease(question.go, Qt.MouseButton.LeftButton)
    assert "Arm only" in question.text and not session.busy


def test_a_file_dialog_opens_no_box_that_would_block_stop(window, user, session, tmp_path):
    chosen, notices = [], session.notices
    notices.choose_file("Open", "", chosen.append)
    user.pick_file(tmp_path / "gone.h5")
    assert "gone.h5 does not exist" in notices.message.text
    (old := tmp_path / "old.png").touch()
    notices.choose_file("Save", "", chosen.append, save_as="new.png")
    user.pick_file(tmp_path / "old")
    assert "old.png exists" in notices.confirmation.text and not chosen
    user.click(notices.confirmation.go)
    assert chosen == [old]


def test_closing_waits_if_the_run_fails_with_no_confirmed_stop(window, user, session, monkeypatch):
    def execute(run, watch):
        watch([Event(0.0, Kind.STEP, "hold 1 s", 0)])
        closed.wait()
        raise RuntimeError("broken")

    closed = threading.Event()
    monkeypatch.setattr("bench.running.Run.execute", execute)
    user.click(window.header.run)
    user.wait(lambda: session.view and session.view.events)
    window.close()
    closed.set()
    user.wait_idle()
    assert window.isVisible() and "UNKNOWN" in lamps(window)


def test_a_manual_value_is_sent_as_typed_or_refused(window, user, qtbot):
    user.click(window.manual.start)
    user.wait(window.manual.finish.isEnabled)
    for name, typed, said in (
        ("speed", "150.5", "Sent speed: 150.5 rpm"),
        ("surge", "0,1", "Sent surge: 0.1 m/s"),
        ("speed", "50000", "Not sent"),
        ("speed", "1.500", "Not sent"),
        ("supply", "900", "Not sent"),
        ("thrust_loss", "150", "Not sent"),
        ("capture", "long", "Not sent: 'long' is not a number"),
    ):
        enter(window, qtbot, name, typed)
        assert said in window.manual.status.text()


def test_a_labs_diagnoser_is_plotted_and_analysed_again(window, user, session, tmp_path):
    session.diagnosers = ["examples.torque_ratio:TorqueRatio"]
    window.header.pace.setCurrentText("Fastest")
    choose(window, tmp_path, "speed: 2000 rpm", "hold: 5 s")
    user.click(window.header.run)
    user.wait(lambda: isinstance(session.view, StoredView))
    plots = window.pages.turn_to("Plots")
    plots.show_channel("diagnosis/TorqueRatio/ratio", True)
    (ratio,) = plots.stack.panels[-1].items.values()
    assert ratio.yData[-1] == pytest.approx(1, abs=0.1)
    runs = window.pages.turn_to("Runs")
    runs.tabs.setCurrentWidget(runs.again)
    user.wait(lambda: runs.table.selected)
    user.click(runs.again.analyse)
    user.wait_idle()
    recorded, again = runs.again.comparison.verdicts["TorqueRatio"]
    assert recorded == again and again.values[-1] == "normal"
    assert runs.again.comparison.truths["TorqueRatio"].values == ["normal"]


def test_a_trip_names_its_value_and_limit(window, user, session, bench_text, tmp_path):
    text = bench_text(("vehicle: reference", "vehicle: reference\nlimits: {speed: 2030 rpm}"))
    (tmp_path / "tight.yaml").write_text(text)
    window.open(tmp_path / "tight.yaml")
    choose(
        window,
        tmp_path,
        "speed: {to: 2000 rpm, over: 4 s}",
        "hold: 1 s",
        "fault: falling_off",
        "hold: 1 s",
    )
    user.click(window.header.run)
    user.wait(lambda: session.result)
    assert session.notices.alarm.text.startswith("TRIPPED: drive speed reached 20")
    assert "the limit is 2030 rpm" in session.notices.alarm.text


def test_a_prompt_waits_for_its_button(window, user, session, tmp_path):
    choose(window, tmp_path, "prompt: <b>Cut</b> a blade", "hold: 1 s")
    user.click(window.header.run)
    user.wait(lambda: "<b>Cut</b>" in session.notices.question.text)
    assert session.notices.question.label.textFormat() == Qt.TextFormat.PlainText
    user.click(session.notices.question.go)
    user.wait(lambda: session.result)
    assert session.result.outcome == "passed"


def test_manual_control_is_recorded_and_replays_as_a_scenario(
    window, user, session, qtbot, tmp_path
):
    manual = window.manual
    window.docks["Manual"].raise_()
    user.click(manual.start)
    user.wait(manual.finish.isEnabled)
    window.header.pace.setCurrentText("5 times")
    enter(window, qtbot, "speed", 1500)
    user.wait(lambda: window.header.verdicts.load.verdict.text() == "✓ Normal")
    user.wait(lambda: speed(session) > 1490)
    enter(window, qtbot, "supply", 5)
    assert "Not sent" in manual.status.text() and "supply power" in manual.status.text()
    enter(window, qtbot, "supply", 140)
    manual.fields["severity"].setText("80")
    user.click(manual.buttons["entanglement"])
    user.wait(lambda: window.header.verdicts.load.verdict.text() == "⚠ Entanglement")
    qtbot.keyClicks(manual.mark, 'rope: "thick" #2, $$5')
    user.click(manual.buttons["mark"])
    user.click(manual.buttons["capture"])
    user.wait(lambda: session.view.captures)
    user.click(manual.finish)
    user.wait_idle()
    user.click(manual.save)
    user.pick_file(tmp_path / "again.yaml")

    again = bench.run(tmp_path / "again.yaml", out=tmp_path / "again")
    assert session.result.outcome == again.outcome == "passed"
    with h5py.File(session.result.file) as first, h5py.File(again.file) as second:
        assert first["setup/scenario"].asstr()[()] == (tmp_path / "again.yaml").read_text()
        for file in (first, second):
            assert 'rope: "thick" #2, $$5' in file["events/text"].asstr()[:]
            assert "scope/1" in file
            assert file["supply/voltage"][:][file["supply/voltage"][:] > 100].min() < 141
        assert first["truth/B"][-1] == second["truth/B"][-1]
        assert first["truth/B"][-1] == pytest.approx(1e-3 * (1 + 0.8 * 4), rel=0.01)


def test_the_plots_pause_and_zoom_while_the_run_goes_on(window, user, session, tmp_path):
    choose(window, tmp_path, "speed: 1500 rpm", "hold: 10 min")
    window.header.pace.setCurrentText("20 times")
    user.click(window.header.run)
    user.wait(lambda: session.view and session.view.end > 5)
    plots = window.pages.turn_to("Plots")
    plots.span.setCurrentText("Last 10 s")
    zoom_in(plots.stack)
    held, (start, end) = session.view.end, plots.range
    assert plots.pause.isChecked() and end - start < 9
    user.wait(lambda: session.view.end > held + 15)
    assert plots.range == (start, end)
    assert {tuple(p.plot.vb.viewRange()[0]) for p in plots.stack.panels} == {(start, end)}
    user.click(plots.pause)
    assert plots.range[0] > held


def test_a_dropped_recording_is_measured_between_cursors(
    window, user, session, demo_recording, tmp_path
):
    drop(window, shutil.copy(demo_recording, tmp_path))
    user.wait(lambda: session.view)
    plots = window.pages.made["Plots"]
    plots.show_channel("supply/current", True)
    user.click(plots.cursors)
    user.wait_idle()
    table, (first, second) = plots.readout, plots.stack.cursors
    assert session.moment == first
    rows = {
        table.item(row, 0).text(): [table.item(row, n) for n in range(1, 8)]
        for row in range(table.rowCount())
    }
    with h5py.File(demo_recording) as file:
        time, values = file["supply/time"][:], file["supply/current"][:]
    at = [values[time <= moment][-1] for moment in (first, second)]
    inside = values[(time >= first) & (time <= second)]
    expected = [*at, at[1] - at[0], *(f(inside) for f in (np.mean, np.std, np.min, np.max))]
    shown = [float(item.text()) for item in rows["current, supply, A"]]
    assert shown == pytest.approx(expected, rel=1e-3)
    user.click(plots.picture)
    user.pick_file(tmp_path / "plots.png")
    assert QImage(str(tmp_path / "plots.png")).width() == plots.stack.width()


def test_a_table_without_time_shows_its_fit(window, user, session, tmp_path):
    (tmp_path / "motor.yaml").write_text("thruster: {rated_speed: 3000 rpm, rated_torque: 2 N*m}")
    rows = "".join(f"{w},{1e-5 * w**2 + 5e-4 * w}\n" for w in range(20, 300, 10))
    (tmp_path / "table.csv").write_text(f"speed [rad/s],shaft_torque [N*m]\n{rows}")
    drop(window, tmp_path / "motor.yaml")
    assert window.header.kind.text() == "NO BENCH"
    drop(window, tmp_path / "table.csv")
    user.wait_idle()
    assert "k = 1e-05 N*m*s^2, B = 0.0005 N*m*s" in window.pages.made["Plots"].fit.text()


def test_a_brief_fault_keeps_its_mark_in_a_long_runs_lane(demo_recording):
    with StoredView(demo_recording) as view:
        changes = (0, "normal"), (1800, "jamming"), (1802, "normal")
        view.tracks["load"].states = [State(time, verdict, True) for time, verdict in changes]
        view.end = 3600
        lane = (lanes := Lanes(view)).between(0, 3600, 1000)[lanes.titles.index("Load verdict")]
    assert [(band.start, band.text) for band in lane] == list(changes)


def test_a_file_that_is_no_recording_is_explained(window, user, session, tmp_path):
    (tmp_path / "cut.h5").write_bytes(b"not HDF5")
    drop(window, tmp_path / "cut.h5")
    user.wait_idle()
    assert "cut.h5: is damaged" in session.notices.message.text


def test_the_layout_is_remembered(window, tmp_path):
    window.docks["Manual"].setFloating(True)
    assert window.close()
    again = MainWindow(tmp_path)
    assert again.docks["Manual"].isFloating() and not again.docks["Progress"].isFloating()
    assert again.close()


def test_stop_during_the_check_starts_nothing(window, user, session):
    user.click(window.header.run)
    user.click(window.header.stop)
    user.wait_idle()
    assert session.view is None


def test_a_listed_run_opens_in_the_plots(window, user, session, demo_recording):
    session.out.mkdir()
    shutil.copy(demo_recording, session.out)
    runs = window.pages.turn_to("Runs")
    user.wait(lambda: runs.table.selected)
    user.click(runs.open)
    user.wait_idle()
    assert (window.pages.title, session.view.path.name) == ("Plots", demo_recording.name)


def test_save_goes_to_the_page_in_front(window, user, session, tmp_path):
    window.pages.turn_to("Bench")
    next(a for a in window.findChildren(QAction) if a.text() == "&Save").trigger()
    user.pick_file(tmp_path / "mine.yaml")
    assert bench.check("entanglement", tmp_path / "mine.yaml").bench.simulated
