"""The report's headline."""

from dataclasses import dataclass

from tuva_dq_assets.results import RELEASE, RULE_RESULTS, Outcome, State, Status


@dataclass(frozen=True)
class Verdict:
    tone: str
    headline: str
    message: str


def not_ready(message: str) -> Verdict:
    return Verdict("bad", "Not ready", message)


def verdict_of_run(outcome: Outcome) -> Verdict:
    message = outcome.status.message
    return Verdict("good", "Ready", message) if outcome.status.state is State.READY else not_ready(message)


def holds_of(outcome: Outcome) -> list[str]:
    """What holds the release, and the blocking rules that fail after it."""
    held = [name for release in outcome.rows(RELEASE) for name in release.held_by.splitlines()]
    rules = [each.rule_name for each in outcome.rows(RULE_RESULTS) if each.blocking and each.status is Status.FAIL]
    return list(dict.fromkeys(held + rules))
