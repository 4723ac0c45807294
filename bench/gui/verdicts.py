"""Both diagnoses in words, with their certainty, beside what was injected."""

import math
from collections.abc import Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from bench.analysis import methods
from bench.analysis.sections import causes
from bench.gui.look import tint, words
from bench.gui.session import Session
from bench.gui.widgets import FLUSH, elided, heading, plain_label, plain_tip, row
from bench.viewing.view import RunView

_STALE_AFTER = 10.0  # s: longer than a bench takes to stop


class Card(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.verdict, self.certainty, self.detail = heading(), plain_label(), plain_label()
        font = self.verdict.font()
        font.setPointSizeF(1.6 * font.pointSizeF())
        self.verdict.setFont(font)
        self.verdict.setAccessibleName(title)
        self._said: tuple[object, ...] = ()
        self._details = ""
        layout = QGridLayout(self)
        layout.setContentsMargins(8, 3, 8, 3)
        layout.setVerticalSpacing(0)
        layout.addWidget(plain_label(title), 0, 0)
        layout.addWidget(self.certainty, 0, 1)
        layout.addWidget(self.verdict, 1, 0, 1, 2)
        layout.addWidget(self.detail, 2, 0, 1, 2)
        layout.setColumnStretch(1, 1)
        for label in (self.verdict, self.certainty, self.detail):  # or the cards would jump about
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def say(self, verdict: str, colour: str, certainty: str, details: Sequence[str]) -> None:
        if (verdict, colour, certainty, details) == self._said:
            return
        self._said, self._details = (verdict, colour, certainty, details), "  ·  ".join(details)
        self.verdict.setText(verdict)
        tint(self.verdict, colour)
        self.certainty.setText(certainty and f"·  {certainty}")
        self.setToolTip(plain_tip("\n".join(details)) if details else "")
        self._fit_details()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_details()

    def _fit_details(self) -> None:
        self.detail.setText(elided(self.detail, self._details, self.width() - 20))


class Verdicts(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.load, self.thrust_loss = Card("Load"), Card("Thrust loss")
        self.setLayout(row((self.load, 1), (self.thrust_loss, 1), margins=FLUSH))
        for signal in (session.shown, session.advanced):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        view = self._session.view
        if view is None:
            self.load.say("No verdict", "muted", "", [])
            self.thrust_loss.say("No verdict", "muted", "", [])
            return
        truth = view.at("truth") if "truth" in view.streams else {}
        self._show_load(view, truth.get("fault", -1))
        self._show_thrust_loss(view, truth.get("thrust_loss", math.nan))

    def _show_load(self, view: RunView, fault: float) -> None:
        details, track = [], view.tracks.get("load")
        if fault >= 0:
            labels = view.streams["truth"].channels["fault"].labels
            details.append(f"truth: {words(labels[int(fault)])}")
        if track and (k := track.latest("k")) is not None and (b := track.latest("B")) is not None:
            details.append(f"k = {k:.2g} N m s², B = {b:.2g} N m s")
        if track and (verdict := track.label("verdict")):
            probability = track.latest("probability")
            odds = "" if probability is None else f"{min(100 * probability, 99.9):.1f} % probable"
            text = words(verdict).capitalize()
            _announce(self.load, view, "load", text, verdict == "normal", odds, details)
        else:
            self.load.say("No verdict", "muted", _why_none(view, "load"), details)

    def _show_thrust_loss(self, view: RunView, truth: float) -> None:
        card, track = self.thrust_loss, view.tracks.get("thrust_loss")
        if track is None or not track.last:
            card.say("No verdict", "muted", "needs a surge set point" if view.streams else "", [])
            return
        details = [f"truth: {100 * truth:.0f} %"] if math.isfinite(truth) else []
        if (percent := track.latest("percent")) is None:
            card.say("No verdict", "muted", _why_none(view, "thrust_loss"), details)
            return
        low, high = track.latest("low"), track.latest("high")
        odds = "" if low is None or high is None else f"{round(low)} to {round(high)} %"
        if possible := causes(view.tracks):
            details.append(f"possible cause: {', '.join(possible)}")
        _announce(card, view, "thrust_loss", f"{percent:.0f} % loss", not percent, odds, details)


def _announce(
    card: Card, view: RunView, name: str, text: str, healthy: bool, odds: str, details: list[str]
) -> None:
    track = view.tracks[name]
    if view.end - track.last["time"] > _STALE_AFTER:
        details.insert(0, f"as of {track.last['time']:.0f} s")
    if track.last["confirmed"]:
        sign, colour = ("✓", "good") if healthy else ("⚠", "bad")
        card.say(f"{sign} {text}", colour, ", ".join(filter(None, ("confirmed", odds))), details)
    else:
        doubt = track.label("doubt")
        card.say(f"{text}?", "doubtful", "not confirmed" + (f": {doubt}" if doubt else ""), details)


def _why_none(view: RunView, name: str) -> str:
    if not methods.fitted(name, view.context, view.model):
        return "no model: calibrate in the Bench tab"
    doubt = view.tracks[name].label("doubt") if name in view.tracks else None
    return doubt if doubt and doubt != "none" else ""
