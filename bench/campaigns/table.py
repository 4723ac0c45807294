"""A campaign's table: one row for each cell."""

from collections.abc import Callable, Iterator

from bench.analysis.scores import Score
from bench.campaigns.file import Campaign
from bench.campaigns.result import CampaignResult, Row
from bench.reporting.csv_log import text_cell
from bench.whole_file import whole_file

_FIGURES: dict[str, Callable[[Score], float | None]] = {
    "accuracy": lambda score: score.accuracy.value,
    "scored [s]": lambda score: score.seconds,
    "faults": lambda score: len(score.episodes),
    "detected": lambda score: score.detected.value,
    "detection_delay [s]": lambda score: score.detection_delay.value,
    "identified": lambda score: score.identified.value,
    "right_delay [s]": lambda score: score.right_delay.value,
    "false_alarms": lambda score: score.false_alarms,
    "healthy [s]": lambda score: score.healthy_seconds,
}


def write_table(campaign: Campaign, result: CampaignResult) -> None:
    headers = ["cell", *(sweep.heading for sweep in campaign.sweeps), "seed", "outcome"]
    headers += ["simulated", *(f"{name} {of}" for name in result.scores for of in _FIGURES)]
    headers += ["reason", "warnings", "recording"]
    with whole_file(result.table) as file:
        # With the byte-order mark, Excel too reads it as UTF-8.
        file.write(f"{','.join(map(text_cell, headers))}\n".encode("utf-8-sig"))
        for row in result.rows:
            line = ",".join(map(_written, _values(row, campaign, result)))
            file.write(f"{line}\n".encode(errors="replace"))


def _values(row: Row, campaign: Campaign, whole: CampaignResult) -> Iterator[str | float | None]:
    cell, result = row
    yield cell.number
    for sweep in campaign.sweeps:
        text = cell.values[sweep.name]
        yield text if sweep.unit is None else sweep.number(text)
    yield from (str(cell.seed), row.outcome, "yes" if whole.simulated else "no")
    for name in whole.scores:
        score = row.scores.get(name)
        yield from (figure(score) if score else None for figure in _FIGURES.values())
    yield row.trouble
    yield "; ".join([*result.unconfirmed, *result.warnings]) if result else None
    yield result.file.relative_to(whole.folder).as_posix() if result and result.file else None


def _written(value: str | float | None) -> str:
    if value is None:
        return ""
    return text_cell(value) if isinstance(value, str) else f"{value:.9g}"
