import dataclasses
import math
import shutil

import h5py
import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

import bench
from bench.gui.explain.load import LoadPage
from bench.gui.explain.scope import ScopePage
from bench.gui.explain.thrust_loss import ThrustLossPage
from bench.gui.look import CLASSES, colour
from bench.recording.records import Samples, Stream
from bench.viewing.live import LiveView
from bench.viewing.spectrum import WINDOWS, spectrum
from bench.viewing.stored import StoredView
from diagnosis.protocol import Output
from diagnosis.thrust_loss import anchored

LOAD, LOSS = "diagnosis/load", "diagnosis/thrust_loss"


@pytest.fixture(scope="module")
def recordings(demo_recording, tmp_path_factory):
    paper = bench.analyze(demo_recording, method="paper", out=tmp_path_factory.mktemp("paper"))
    return {"default": demo_recording, "paper": paper.file}


@pytest.fixture
def settle(user, session):
    return lambda page: user.wait(lambda: not session.jobs and not page._stale)


@pytest.fixture
def show(qtbot, session, settle):
    pages = []  # qtbot holds them only weakly

    def show(kind, view, moment=None):
        session.show(view)
        session.move_to(moment)
        qtbot.addWidget(page := kind(session))
        pages.append(page)
        page.resize(1030, 520)
        page.show()
        settle(page)
        return page

    yield show
    session.show(None)


def replayed(path, until=math.inf, **changes):
    """A live view that has been given a recording's samples."""
    live = LiveView(dataclasses.replace(bench.check("demo"), **changes))
    with StoredView(path) as stored:
        for name, stream in stored.streams.items():
            if len((block := stored.samples(name, end=until))["time"]):
                live.add([stream, Samples(name, block)])
    return live


def add_capture(view, number, points, frequency, title=""):
    seconds = np.arange(points) * 1e-6
    wave = (1 + 3 * np.sin(2 * np.pi * frequency * seconds)).astype(np.float32)
    wave[points // 3] = 9
    stream = Stream(
        f"scope/{number}", {"bus": Output("V")}, {"name": title, "trigger_time": float(number)}
    )
    view.add([stream, Samples(stream.name, {"time": number + seconds, "bus": wave})])


def painted_class(page, b, k):
    image = page.plane.image
    cell = image.mapFromView(QPointF(b, k))
    shade = tuple(image.image[int(cell.y()), int(cell.x()), :3])
    return next(name for name, ink in CLASSES.items() if colour(ink).getRgb()[:3] == shade)


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize(("moment", "verdict"), [(136.0, "normal"), (None, "entanglement")])
def test_the_point_lies_in_the_verdicts_region(show, recordings, method, moment, verdict):
    view = StoredView(recordings[method])
    page = show(LoadPage, view, moment)
    row = view.at(LOAD, moment or math.inf)
    (b,), (k,) = page.plane.point.getData()
    assert (k, b) == (row["k"], row["B"])
    assert painted_class(page, b, k) == verdict == view.tracks["load"].at(row["time"])
    assert page.sentence.text().startswith(f"{verdict.capitalize()} (confirmed)")
    assert set(page.plane.names) >= set(CLASSES) - {"unknown"}
    for name, item in page.plane.names.items():
        assert painted_class(page, item.x(), item.y()) == name
    assert page.plane.track.yData[-1] == k
    if method == "default":
        assert np.ptp(page.plane.bars.xData[:2]) == pytest.approx(4 * row["B_error"])


def test_a_steady_speed_gives_a_line_through_the_true_law(show, demo_recording):
    view = StoredView(demo_recording)
    page = show(LoadPage, view, 40.0)
    truth, line = view.at("truth", 40.0), page.plane.line
    assert math.isnan(view.at(LOAD, 40.0)["k"])
    assert not len(page.plane.point.getData()[0])
    assert np.interp(truth["k"], line.yData, line.xData) == pytest.approx(truth["B"], rel=0.1)
    assert "cannot separate k from B" in page.sentence.text()


def test_the_timeline_shows_verdict_and_truth_and_chooses_the_moment(
    show, settle, qtbot, user, session, demo_recording
):
    view = StoredView(demo_recording)
    page = show(LoadPage, view)
    timeline, fault = page.timeline, view.faults[-1]
    truth = timeline.truth.opts
    assert truth["x0"][-1] == pytest.approx(fault.start, abs=0.5)
    assert timeline.names[round(truth["y0"][-1] + 0.4)] == fault.label
    found = timeline.verdict.xData[timeline.verdict.yData == 1][0]
    assert found == pytest.approx(view.tracks["load"].changes()[-1]["time"], abs=0.5)

    def at(seconds):
        return page.canvas.mapFromScene(timeline.panel.vb.mapViewToScene(QPointF(seconds, 2)))

    port, left = page.canvas.viewport(), Qt.MouseButton.LeftButton
    page.grab()
    qtbot.mouseClick(port, left, pos=at(50))
    assert session.moment == pytest.approx(50, abs=0.5)
    qtbot.mousePress(port, left, pos=at(50))
    for seconds in (70, 100):
        # pyqtgraph drops a move that comes too soon after the last.
        user.wait(lambda to=seconds: qtbot.mouseMove(port, at(to)) or abs(session.moment - to) < 1)
    qtbot.mouseRelease(port, left, pos=at(100))
    assert timeline.cursor.value() == session.moment == pytest.approx(100, abs=0.5)
    settle(page)
    assert page.sentence.text().startswith("Normal")
    user.click(page.latest)
    settle(page)
    assert session.moment is None
    assert page.sentence.text().startswith("Entanglement")


def test_the_published_box_holds_the_recorded_energies(show, settle, recordings):
    view = StoredView(recordings["paper"])
    page, row = show(ThrustLossPage, view, 100.0), view.at(LOSS, 100.0)
    for index, channel in enumerate(("speed_energy", "voltage_energy")):
        page.signal.setCurrentIndex(index)
        settle(page)
        image, box = page.energies.image, page.energies.box
        times = np.linspace(*page.energies.map.viewRange()[0], len(image.image))
        bins = np.arange(image.image.shape[1]) * 5 / 1024
        inside = np.outer(
            (times > box.xData.min() - 0.1) & (times < box.xData.max() + 0.1),
            (bins > box.yData.min()) & (bins < box.yData.max()),
        )
        assert image.image[inside].sum() == pytest.approx(row[channel], rel=1e-5)
    shares = page.spheres.bars.opts["y1"] / page.spheres.radii.yData[::3]
    assert 10 * shares.argmin() == row["percent"]


def test_the_default_svdd_is_shown_as_the_diagnoser_ran_it(show, demo_recording, monkeypatch):
    ran, distances = [], anchored.class_distances
    with monkeypatch.context() as patch:
        patch.setattr(anchored, "class_distances", lambda *a: ran.append(distances(*a)) or ran[-1])
        bench.analyze(demo_recording)
    view = StoredView(demo_recording)
    page, row = show(ThrustLossPage, view), view.at(LOSS)
    # A recording gives the onset only to a sample.
    assert page.spheres.bars.opts["y1"] == pytest.approx(ran[-1], abs=0.02)
    assert page.energies.box.xData.min() == pytest.approx(row["time"] - row["onset_age"] - 2)
    assert "the SVDD chose 40 %" in page.sentence.text()
    assert "not used" in page.energies.below.titleLabel.text
    assert page.timeline.truth.yData.max() == pytest.approx(40)
    assert page.timeline.estimate.yData[-1] == row["estimate"]
    assert page.timeline.interval.opts["y1"][-1] == row["high"]


@pytest.mark.parametrize(("moment", "why"), [(40.0, "No change"), (75.0, "30 s after the onset")])
def test_an_svdd_that_has_not_run_is_not_shown(show, demo_recording, moment, why):
    page = show(ThrustLossPage, StoredView(demo_recording), moment)
    assert not page.spheres.bars.isVisible()
    assert not len(page.energies.box.xData)
    assert why in page.spheres.note.toPlainText()
    assert "residual" in page.sentence.text()


def test_the_spectrums_peak_is_the_electrical_frequency(show, demo_recording):
    view = StoredView(demo_recording)
    page, samples = show(ScopePage, view), view.samples("scope/1")
    speed = view.samples("drive", *samples["time"][[0, -1]])["speed"].mean()
    electrical = speed * view.context.thruster.pole_pairs / (2 * math.pi)
    for name in ("phase_a", "phase_b", "phase_c"):
        drawn, found = page.spectra[name].curve, page.capture.spectra[name]
        assert 10 ** drawn.xData[drawn.yData.argmax()] == pytest.approx(electrical, abs=17)
        assert found.peak_frequency == pytest.approx(electrical, rel=0.02)
        assert found.rms == pytest.approx(np.sqrt(np.mean(samples[name] ** 2)), rel=1e-4)
        assert page.traces[name].curve.yData.max() == samples[name].max()
    page.traces["phase_a"].panel.setXRange(0, 5, padding=0)
    assert page.traces["phase_c"].curve.xData[-1] == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("window", WINDOWS)
def test_a_sine_reads_as_its_amplitude(window):
    seconds = np.arange(1000) / 1000
    found = spectrum(seconds, 48 + 2 * np.sin(2 * np.pi * 50 * seconds), window)
    assert found.amplitude.max() == pytest.approx(2, rel=1e-3)
    assert found.peak_frequency == pytest.approx(50, abs=0.5)
    assert math.isnan(spectrum(seconds, np.full(1000, 48.0), window).peak_frequency)


def test_the_newest_capture_is_followed_until_another_is_picked(show, settle, user, session):
    view = LiveView(bench.check("demo"))
    page = show(ScopePage, view)
    assert "no scope capture" in page.reason.text()

    def capture(number, points, frequency, title=""):
        add_capture(view, number, points, frequency, title)
        session.advanced.emit()
        settle(page)
        return round(page.capture.spectra["bus"].peak_frequency, -1)

    assert capture(1, 10_000, 1000, "<b>ripple") == 1000
    assert "<b>ripple" in page.list.item(0).text()
    assert capture(2, 1_000_000, 2000) == 2000
    drawn = page.traces["bus"].curve.yData
    assert len(drawn) < 2000
    assert drawn.max() == 9
    page.list.setCurrentRow(0)
    assert capture(3, 10_000, 3000) == 1000
    user.click(page.latest)
    page.scale.setCurrentText("Linear")
    settle(page)
    assert page.list.currentRow() == 2
    assert page.spectra["bus"].curve.yData.max() == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize("kind", [LoadPage, ThrustLossPage])
def test_a_live_view_is_explained_like_its_recording(show, demo_recording, kind):
    live = show(kind, replayed(demo_recording, until=110.0)).sentence.text()
    assert "(confirmed)" in live
    assert live == show(kind, StoredView(demo_recording), 110.0).sentence.text()


def test_the_pages_follow_a_run(show, settle, user, session, tmp_path):
    steps = (
        "surge: 0.4 m/s",
        "hold: 12 s",
        "capture: {span: 20 ms}",
        "fault: breaking",
        "hold: 3 s",
    )
    (scenario := tmp_path / "own.yaml").write_text(
        f"steps: [{', '.join(f'{{{s}}}' for s in steps)}]"
    )
    pages = load, loss, scope = [show(kind, None) for kind in (LoadPage, ThrustLossPage, ScopePage)]
    assert all("Run a scenario" in page.reason.text() for page in pages)
    plan = bench.check(scenario)
    session.conduct(plan.bench, "", lambda conductor: conductor.run(plan))
    user.wait_idle()
    for page in pages:
        settle(page)
    assert load.sentence.text().startswith("Breaking")
    assert loss.when.text() == f"At {session.view.at(LOSS)['time']:.1f} s"
    assert list(scope.traces) == ["phase_a", "phase_b", "phase_c"]


def test_what_is_missing_is_said(show, demo_recording, tmp_path):
    page = show(LoadPage, replayed(demo_recording, model=None))
    assert "Calibrate" in page.sentence.text()
    assert not page.plane.names
    assert len(page.plane.point.getData()[0]) == 1
    with h5py.File(path := shutil.copy(demo_recording, tmp_path / "bare.h5"), "r+") as file:
        del file["vehicle"], file[LOSS]
    assert "no surge" in show(ThrustLossPage, StoredView(path)).reason.text()
    assert "nothing by this time" in show(LoadPage, StoredView(path), -1.0).sentence.text()


def test_a_page_rests_while_hidden_and_between_redraws(show, user, session, demo_recording):
    page, drawn = show(LoadPage, StoredView(demo_recording)), []
    page.draw = drawn.append
    page.hide()
    session.advanced.emit()
    with user.qtbot.waitSignal(session.ticked, timeout=None):
        pass
    assert not drawn
    page.show()
    user.wait(lambda: drawn)
    for _ in range(200):
        session.advanced.emit()
    assert len(drawn) <= 2


def test_the_theme_is_followed(show, settle, session, demo_recording):
    page, light = show(LoadPage, StoredView(demo_recording)), QApplication.palette()
    try:
        QApplication.setPalette(QPalette(QColor("#303030")))
        session.restyled.emit()
        settle(page)
        assert page.canvas.grab().toImage().pixelColor(3, 3).lightness() < 128
        assert painted_class(page, *np.ravel(page.plane.point.getData())) == "entanglement"
    finally:
        QApplication.setPalette(light)
