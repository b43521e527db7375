"""An asset check. Dagster's has no third state, so `not evaluated` is shown as one that did not pass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import dagster as dg

from tuva_dq_assets.pipeline.run import Run
from tuva_dq_assets.results import Status


@dataclass(frozen=True)
class Judgement:
    status: Status
    reason: str
    details: str
    severity: dg.AssetCheckSeverity | None = None
    """By default a warning if it was not evaluated, and else an error."""
    facts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class AssetCheck:
    name: str
    description: str
    judge: Callable[[Run], Judgement]
    blocking: bool = False

    def spec(self, asset: dg.AssetKey, deps: Sequence[dg.AssetKey] = ()) -> dg.AssetCheckSpec:
        return dg.AssetCheckSpec(
            self.name, asset=asset, description=self.description, blocking=self.blocking, additional_deps=deps
        )

    def result(self, asset: dg.AssetKey, run: Run) -> dg.AssetCheckResult:
        judgement = self.judge(run)
        is_unknown = judgement.status is Status.NOT_EVALUATED
        texts = {"status": str(judgement.status), "reason": judgement.reason, **judgement.facts}
        return dg.AssetCheckResult(
            asset_key=asset,
            check_name=self.name,
            passed=judgement.status is Status.PASS,
            severity=judgement.severity or (dg.AssetCheckSeverity.WARN if is_unknown else dg.AssetCheckSeverity.ERROR),
            metadata={
                **{label: dg.MetadataValue.text(text) for label, text in texts.items() if text},
                "details": dg.MetadataValue.md(judgement.details),
            },
        )
