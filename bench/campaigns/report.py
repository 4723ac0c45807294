"""A campaign's report."""

from pathlib import Path

from bench.campaigns.checking import CampaignPlan
from bench.campaigns.maps import Maps
from bench.campaigns.result import CampaignResult
from bench.whole_file import whole_file


def write_report(plan: CampaignPlan, result: CampaignResult) -> None:
    from bench.reporting.page import render  # matplotlib is slow to load

    # The kind whose faults were injected comes first, and in each kind our own diagnoser.
    ordered = sorted(result.scores.items(), key=lambda each: each[0] != each[1].kind)
    kinds: dict[str, list[str]] = {score.kind: [] for _, score in ordered if score.episodes}
    for name, score in ordered:
        kinds.setdefault(score.kind, []).append(name)
    page = render(
        "campaign.html",
        plan=plan,
        campaign=plan.campaign,
        result=result,
        kinds=kinds,
        with_faults=[name for name, score in ordered if score.episodes],
        model=Path(plan.model.file).name if plan.model else "none",
        maps=Maps(plan.campaign, result),
    )
    with whole_file(result.report) as file:
        file.write(page)
