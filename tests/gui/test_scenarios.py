import math

import h5py
import numpy as np
import pytest
from PySide6.QtCore import Qt

import bench
from bench.analysis.standing import Course
from bench.gui.scenarios.desk import ScenarioDesk
from bench.gui.scenarios.examples import EXAMPLES
from bench.gui.scenarios.progress import ProgressPanel
from bench.planning.manual import manual_plan
from bench.planning.scenario_draft import Draft
from bench.planning.timeline import timeline
from bench.recording.records import Event, Kind, Samples, Stream
from bench.viewing.live import LiveView
from bench.viewing.stored import StoredView
from scenarios.scenario import LIBRARY, parse_scenario
from scenarios.units import RPM

SHORT = "parameters: {cruise: 600 rpm}\nsteps:\n  - speed: $cruise\n  - hold: 1 s\n"
LONG = "steps:\n  - speed: 600 rpm\n  - hold: 600 s\n"
TRIPS = "steps:\n  - wait_until: {speed: {above: 900 rpm}, within: 0.2 s}\n"
TOO_FAST = "steps:\n  - hold: 1 s\n  - speed: 90000 rpm\n"
HUGE = """\
steps:
  - repeat:
      times: 50000
      steps:
        - speed: {to: 900 rpm, over: 1 s}
        - hold: 2 s
"""


@pytest.fixture
def desk(qtbot, session):
    desk = ScenarioDesk(session)
    qtbot.addWidget(desk.library)
    desk.library.resize(300, 500)
    desk.library.show()
    return desk


@pytest.fixture
def page(qtbot, desk):
    qtbot.addWidget(page := desk.editor_page())
    page.show()
    return page


@pytest.fixture
def progress(qtbot, session):
    qtbot.addWidget(panel := ProgressPanel(session))
    panel.resize(300, 500)
    panel.show()
    return panel


@pytest.fixture
def checked(user, desk):
    return lambda: user.wait(lambda: desk.document.is_checked)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (path := tmp_path / f"{name}.yaml").write_text(text)
        return path

    return write


@pytest.fixture
def enqueue(user, desk, write):
    def enqueue(**texts):
        for name, text in texts.items():
            desk.open(write(name, text))
            user.click(desk.library.add)

    return enqueue


def choose(qtbot, view, item):
    view.scrollToItem(item)
    middle = view.visualItemRect(item).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=middle)


def retype(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)


def recordings(session):
    return sorted(session.out.glob("*.h5"))


def top_speed(path):
    with h5py.File(path) as file:
        return file["drive/speed_command"][:].max() / RPM


def states(desk):
    return [entry.state for entry in desk.queue.entries]


def cells(table, column):
    return [table.rows.index(row, column).data() for row in range(table.rows.rowCount())]


def test_a_library_scenario_runs_with_the_forms_value(
    qtbot, user, session, desk, progress, checked
):
    assert desk.run_title == "Run Demo"
    shelf = desk.library.shelf
    user.wait(lambda: "Weed or a rope" in shelf.item_of("entanglement").toolTip())
    choose(qtbot, shelf, shelf.item_of("entanglement"))
    checked()
    retype(qtbot, desk.library.form.fields["cruise"], "1500")
    checked()
    assert "has no unit" in desk.library.summary.text()
    qtbot.keyClicks(desk.library.form.fields["cruise"], " rpm")
    assert (desk.run_title, desk.unsaved) == ("Run Entanglement", False)
    desk.run()
    user.wait_idle()
    assert top_speed(session.result.file) == pytest.approx(1500, abs=1)
    user.wait(lambda: "up to 1500 rpm" in desk.library.summary.text())
    assert cells(progress.expectations, 0) == ["✓ passed"] * 2
    assert all(text.endswith("\N{NO-BREAK SPACE}s") for text in cells(progress.expectations, 1))
    live = cells(progress.steps, 1)
    assert live[3] == "fault entanglement"

    session.show(StoredView(session.result.file))
    assert cells(progress.steps, 1) == live
    assert cells(progress.expectations, 0) == ["✓ passed"] * 2
    assert progress.status.text() == "✓ Passed"
    session.move_to(9.0)
    user.wait(lambda: cells(progress.steps, 0)[5] == "▶ 7 s")
    session.show(None)
    assert cells(progress.steps, 0) == []


def test_an_error_shows_on_its_line_and_the_unsaved_text_runs(
    qtbot, user, session, desk, page, checked
):
    user.click(page.new)
    page.editor.go_to(5)
    qtbot.keyClick(page.editor, Qt.Key.Key_End)
    qtbot.keyClick(page.editor, Qt.Key.Key_Return)
    qtbot.keyClicks(page.editor, "- mrak: <b>typed</b>")
    checked()
    assert page.editor.wrong_line == 6
    assert "Line 6: unknown step 'mrak'" in page.check.text()
    desk.run()
    user.wait_idle()
    assert "untitled:6" in session.notices.message.text
    assert not recordings(session)

    page.editor.setPlainText(page.editor.toPlainText().replace("mrak", "mark"))
    desk.run()
    user.wait_idle()
    checked()
    assert page.editor.wrong_line is None
    limit = session.loaded_bench().limits.speed / RPM
    assert page.preview.peaks[0].text() == f"Peak speed 1500 rpm of {limit:.0f} rpm"
    with StoredView(session.result.file) as view:
        assert [e.text for e in view.events if e.kind == Kind.MARK] == ["<b>typed</b>"]


def test_another_bench_is_checked_again(session, desk, checked, bench_text, write):
    desk.open("entanglement")
    checked()
    assert not desk.document.preview.problem
    session.choose_bench(str(write("no_model", bench_text(model=False))))
    checked()
    assert "Line 6: there is no model" in desk.library.summary.text()


def test_every_inserted_step_is_valid(user, desk, page, write, tmp_path):
    (tmp_path / "speeds.csv").write_text("time [s],speed [rpm]\n0,0\n1,100\n")
    desk.open(write("mine", SHORT))
    actions = [action for action in page.insert.menu().actions() if action.text()]
    assert len(actions) == sum(map(len, EXAMPLES))
    counts = [2]
    for action in actions:
        action.trigger()
        counts.append(len(desk.document.draft.scenario().steps))
    assert np.all(np.diff(counts) > 0)
    page.editor.go_to(3)
    actions[1].trigger()
    assert str(desk.document.draft.scenario().steps[1]) == "hold 5 s"


def test_unsaved_text_stays_until_it_is_discarded(qtbot, user, session, desk, page):
    shelf = desk.library.shelf
    qtbot.keyClicks(page.editor, "# mine ")
    choose(qtbot, shelf, shelf.item_of("jamming"))
    assert "not saved" in session.notices.confirmation.text
    user.click(session.notices.confirmation.dismiss)
    user.wait(lambda: shelf.item_of("demo").isSelected())
    assert desk.unsaved and page.editor.toPlainText().startswith("# mine")
    desk.open("jamming")
    user.click(session.notices.confirmation.go)
    assert not desk.unsaved
    assert page.editor.toPlainText() == (LIBRARY / "jamming.yaml").read_text()


def test_saving_copies_a_library_scenario_and_spares_outside_changes(
    qtbot, user, session, desk, page, tmp_path, monkeypatch
):
    (library := tmp_path / "library").mkdir()
    (library / "demo.yaml").write_text(SHORT)
    monkeypatch.setattr("bench.planning.scenario_draft.LIBRARY", library)
    desk.open(library / "demo.yaml")
    page.editor.insert_step("hold: 2 s")
    user.click(page.save)
    user.pick_file(library / "demo.yaml", replace=True)
    assert "read-only" in session.notices.message.text
    assert desk.unsaved and (library / "demo.yaml").read_text() == SHORT

    user.click(page.save)
    user.pick_file(mine := tmp_path / "mine.yaml")
    assert not desk.unsaved and mine.read_text() == SHORT + "  - hold: 2 s\n"
    assert desk.document.recent == [str(mine)]
    user.wait(lambda: desk.library.shelf.currentItem().text() == "mine.yaml")

    mine.write_text(LONG)
    desk.save()
    assert mine.read_text() == LONG
    user.click(session.notices.confirmation.go)
    assert mine.read_text() == page.editor.toPlainText()


def test_a_missing_file_or_folder_loses_nothing(session, desk, tmp_path):
    desk.open(tmp_path / "gone.yaml")
    assert "no such file" in session.notices.message.text
    assert desk.run_title == "Run Demo"
    (tmp_path / "no_folder").touch()
    with pytest.raises(bench.InputError, match="cannot be written"):
        Draft(SHORT).saved_as(tmp_path / "no_folder" / "a.yaml")


def test_the_queue_is_checked_first_and_runs_in_its_order(qtbot, user, session, desk, enqueue):
    queue = desk.queue
    enqueue(first=SHORT, trips=TRIPS, wrong=TOO_FAST)
    assert desk.run_title == "Run queue (3)"
    desk.run()
    user.wait_idle()
    assert "Nothing was run. wrong" in session.notices.message.text
    assert states(desk) == ["waiting", "waiting", "refused"]
    assert not recordings(session)

    user.click(queue.remove)
    choose(qtbot, queue.list, queue.list.topLevelItem(1))
    user.click(queue.up)
    order = []
    session.ended.connect(lambda result: order.append(result.outcome))
    desk.run()
    user.wait_idle()
    assert states(desk) == order == ["tripped", "passed"]
    assert len(recordings(session)) == 2
    assert top_speed(session.result.file) == pytest.approx(600, abs=1)
    assert desk.run_title == "Run wrong"
    user.click(queue.again)
    assert desk.run_title == "Run queue (2)"


def test_a_cancelled_check_starts_no_run(user, session, desk):
    desk.run()
    desk.cancel()
    user.wait_idle()
    assert session.view is None and not recordings(session)


def test_a_huge_check_spares_the_run_and_stop_ends_the_queue(
    user, session, desk, page, progress, enqueue, checked, write, monkeypatch
):
    session.pace = 1.0
    enqueue(long=LONG, second=SHORT)
    desk.run()
    user.wait(lambda: "Step 2 of 2" in progress.status.text())
    assert cells(progress.steps, 0)[1].startswith("▶")
    checked()
    # In this process a check would take the interpreter from the heartbeat.
    monkeypatch.setattr("bench.gui.scenarios.document.preview", None)
    desk.open(write("huge", HUGE))
    checked()
    assert desk.document.preview.duration == 150_000
    assert states(desk) == ["running", "waiting"]
    session.stop()
    user.wait_idle()
    assert states(desk) == ["aborted", "waiting"]
    assert cells(progress.steps, 0)[1].startswith("■")
    assert len(recordings(session)) == 1


def test_hardware_is_armed_once_and_a_trip_ends_the_queue(user, session, desk, enqueue, hardware):
    session.choose_bench(str(hardware()[0]))
    enqueue(trips=TRIPS, second=SHORT)
    desk.run()
    user.wait(lambda: session.notices.question.text)
    assert "2 scenarios in turn: 1.2 s, up to 600 rpm" in session.notices.question.text
    assert not session.busy
    user.click(session.notices.question.go)
    user.wait_idle()
    assert states(desk) == ["tripped", "waiting"]
    assert len(recordings(session)) == 1


@pytest.mark.parametrize("change", ["value", "scenario", "queue"])
def test_a_change_withdraws_the_arming(user, session, desk, hardware, write, checked, change):
    session.choose_bench(str(hardware()[0]))
    desk.open(write("mine", SHORT))
    checked()
    desk.run()
    user.wait(lambda: "600 rpm" in session.notices.question.text)
    if change == "value":
        retype(user.qtbot, desk.library.form.fields["cruise"], "60 rpm")
    elif change == "scenario":
        desk.open("jamming")
    else:
        user.click(desk.library.add)
    assert not session.notices.question.text and not session.busy


def test_a_range_goes_through_its_states(write):
    text = "steps:\n  - hold: 1 s\n  - expect: {speed: {above: 9 rad/s}, within: 2 s}\n"
    plan = bench.check(write("range", text + "  - hold: 9 s\n"))
    course = Course(view := LiveView(plan))
    channels = plan.streams["drive"]
    view.add([Stream("drive", channels), Event(0.0, Kind.STEP, "", 0)])

    def after(second, speed, *events):
        times = second + np.arange(1, 11) / 10
        block = dict.fromkeys(channels, np.full(10, speed, np.float32)) | {"time": times}
        view.add([*events, Samples("drive", block)])
        course.advance()
        return course.standing(0)

    assert after(0, 0).state == "waiting"
    begun = Event(1.0, Kind.EXPECTATION, "", 1), Event(1.0, Kind.STEP, "", 2)
    assert after(1, 0, *begun) == ("due", "", 1.0)
    assert course.time_left() == (8.0, 8.0)
    assert [after(second, 10).state for second in (2, 3, 4)] == ["met so far"] * 3
    assert after(5, 5).state == "failed"
    assert after(6, 10).state == "failed"


def test_live_verdicts_agree_with_the_result(user, session, desk, write):
    text = """\
steps:
  - speed: {to: 1800 rpm, over: 2 s}
  - expect: {load: normal, within: 1 s}
  - hold: 3 s
  - fault: entanglement
  - expect: {load: breaking, within: 1 s}
  - expect: {load: entanglement, within: 2 s}
  - hold: 3 s
"""
    desk.open(write("mixed", text))
    desk.run()
    user.wait_idle()
    (course := Course(session.view)).advance()
    assert [judged.passed for judged in session.result.expectations] == [True, False, True]
    assert [course.standing(n).state for n in range(2)] == ["passed", "failed"]
    assert course.standing(2).state in ("met so far", "passed")


def test_manual_steps_arrive_as_events_and_a_hidden_panel_rests(user, session, progress):
    progress.hide()
    session.run_began(manual_plan(session.loaded_bench()))
    texts = ["manual control", "speed 500 rpm"]
    session.run_gave([Event(float(n), Kind.STEP, text, n) for n, text in enumerate(texts)])
    with user.qtbot.waitSignal(session.advanced):
        pass
    assert cells(progress.steps, 1) == []
    progress.show()
    assert cells(progress.steps, 1) == texts
    session.run_gave([Event(4.0, Kind.INJECTION, "fault jamming", 2)])
    user.wait(lambda: cells(progress.steps, 0)[-1] == "▶ 4 s")


def test_the_timeline_follows_ramps_swings_and_faults():
    text = """\
steps:
  - speed: {to: 100 rad/s, over: 2 s}
  - sine: {amplitude: 10 rad/s, period: 4 s, for: 4 s}
  - fault: jamming
  - surge: 0.3 m/s
  - hold: 4 s
"""
    speed, surge, fault = timeline(parse_scenario(text).steps)
    assert np.interp([1, 3, 5], speed.time, speed.values) == pytest.approx([50, 110, 90])
    assert math.isnan(speed.values[-1]) and surge.values[-1] == 0.3
    assert fault.labels == ("normal", "jamming")
    assert fault.time[fault.values > 0].tolist() == [6, 10]


def test_a_long_timeline_is_small_and_keeps_its_peaks():
    text = HUGE.replace("hold: 2 s", "sine: {amplitude: 50 rpm, period: 1 s, for: 2 s}")
    (speed,) = timeline(parse_scenario(text.replace("50000", "5000")).steps)
    assert len(speed.time) <= 8000
    assert speed.values.max() == pytest.approx(950 * RPM)
