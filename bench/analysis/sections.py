"""Each diagnosis's last word, as a result gives it."""

from collections.abc import Mapping
from typing import Any

from bench.analysis.track import Track

_LOAD_SHOWS_WITHIN = 10.0  # s
_ELSEWHERE = ("drive", "command", "added drag", "current")
_CAUSES = {
    "normal": _ELSEWHERE,
    "breaking": ("propeller",),
    "falling_off": ("propeller",),
    "entanglement": ("fouled propeller",),
    "jamming": ("fouled propeller",),
}


def causes(tracks: Mapping[str, Track]) -> tuple[str, ...]:
    """What may lie behind the thrust loss. The vehicle's motion alone rules nothing out."""
    loss, verdict = tracks["thrust_loss"], None
    if not loss.latest("percent"):
        return ()
    if "load" in tracks:
        # The load as it was then. A later fault cannot have caused it.
        onset = loss.time_ago("onset_age") or loss.changes()[-1]["time"]
        verdict = tracks["load"].at(onset + _LOAD_SHOWS_WITHIN)
    return _CAUSES.get(str(verdict), ("propeller", *_ELSEWHERE))


def load_section(tracks: Mapping[str, Track]) -> dict[str, Any] | None:
    if (track := tracks.get("load")) is None:
        return None
    values = {name: track.latest(name) for name in ("torque", "k", "B", "k_error", "B_error")}
    return {"calibrated": track.calibrated, **values, **_verdicts(track)}


def thrust_loss_section(tracks: Mapping[str, Track]) -> dict[str, Any] | None:
    if (track := tracks.get("thrust_loss")) is None:
        return None
    percent, interval = track.latest("percent"), [track.latest("low"), track.latest("high")]
    return {
        "calibrated": track.calibrated,
        "percent": None if percent is None else round(percent),
        "estimate": track.latest("estimate"),
        "interval": None if None in interval else interval,
        "since": track.time_ago("reference_age"),
        "onset": track.time_ago("onset_age"),
        "causes": list(causes(tracks)),
        **_verdicts(track),
    }


def guest_section(track: Track | None, failure: str | None) -> dict[str, Any]:
    return {
        "kind": track and track.kind,
        "failure": failure,
        "changes": track.changes() if track else [],
    }


def _verdicts(track: Track) -> dict[str, Any]:
    doubt = track.label("doubt")
    return {
        "doubt": None if doubt == "none" else doubt,
        "undetermined": track.undetermined(),
        "changes": track.changes(),
    }
