"""`campaign` as a function."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bench.analysis.guests.contract import Declared
from bench.campaigns.checking import check_campaign
from bench.campaigns.result import CampaignResult
from bench.campaigns.running import claim
from bench.reporting.target import Progress
from bench.setup.benchfile import DEFAULT_PRESET
from scenarios.errors import InputError


def campaign(
    file: str | Path,
    bench: str | Path = DEFAULT_PRESET,
    *,
    model: str | Path | None = None,
    method: str = "default",
    parameters: Mapping[str, str] | None = None,
    diagnosers: Sequence[str | type | Declared] = (),
    out: str | Path = "recordings",
    jobs: int | None = None,
    yes: bool = False,
    ask: Callable[[str], bool] | None = None,
    progress: Progress = lambda *_: None,
) -> CampaignResult:
    """Run or resume a campaign. A real bench needs `yes`, and a scenario with prompts `ask`.

    After Ctrl-C, or when a cell cannot start, the table and the report are written first. Only
    then is KeyboardInterrupt or InputError raised.
    """
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be 1 or more")
    plan = check_campaign(file, bench, model, method, parameters or {}, diagnosers, progress)
    plan.bench.require_yes(yes)
    with claim(plan, Path(out)) as run:
        result = run.execute(jobs, progress, ask, attended=True)
    if result.stopped:
        raise KeyboardInterrupt
    if result.refused:
        raise InputError(str(result.reason))
    return result
