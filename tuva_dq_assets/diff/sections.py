"""A comparison's details, as plain text for the terminal and for Markdown."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tuva_dq_assets.diff.records import CheckDiff, Comparison
from tuva_dq_assets.diff.summary import reach_of
from tuva_dq_assets.names import counted, source_name
from tuva_dq_assets.results.vocabulary import Gate, Status
from tuva_dq_assets.suite.sections import Listing, Section

_MOST_ROWS = 20


def sections(comparison: Comparison) -> Iterator[Section]:
    parts = {
        "Checks": _checks(comparison),
        "Records": _records(comparison),
        "Changed columns": _columns(comparison),
        "Layout": _layout(comparison),
        "Paid, by year of service": _years(comparison),
    }
    for title, listing in parts.items():
        if listing.rows:
            yield Section(title, most=_MOST_ROWS, listing=listing, rest="rows; see `--json`.")


def notes(comparison: Comparison) -> Iterator[str]:
    for name, status in (("The base", comparison.base_status), ("This input layer", comparison.status)):
        if status.gate is not Gate.OPEN:
            whose = "Its" if status.gate is Gate.CLOSED else "Some sources'"
            yield f"{name} does not pass the gate. {whose} other checks did not run, and could not be compared."
    yield from comparison.notes
    unlisted = Counter(each.base_status is Status.NOT_EVALUATED for each in comparison.checks if each.is_consequence)
    for is_new, count in unlisted.items():
        words = "ran on this side, and not on the base" if is_new else "ran on the base, and not on this side"
        yield f"Not listed: {counted(count, 'check')} that {words}, because of the gate or a missing source or table."
    if any(each.is_small for each in comparison.years):
        yield "Amounts or changes that may be of 10 people or fewer are withheld, also from the first sentence."


def _checks(comparison: Comparison) -> Listing:
    rows = [
        (each.movement, _source(each), each.table_name, each.check_name, *_statuses(each))
        for each in comparison.checks
        if not each.is_consequence
    ]
    return Listing(("change", "source", "table", "check", "base", "now"), rows)


def _source(check: CheckDiff) -> str:
    result = check.result or check.base_result
    is_of_records = result and result.tested_count is not None and check.table_name
    return source_name(check.data_source) if check.data_source is not None or is_of_records else ""


def _statuses(check: CheckDiff) -> Iterator[str]:
    """With counts, and never with a finding's message, whose figures are for those who may see the results."""
    for result, new in ((check.base_result, 0), (check.result, check.new_findings)):
        if result is None:
            yield "not there"
        elif result.status is Status.FAIL:
            counts = f": {result.count_in_words}" if result.failed_count and result.tested_count else ""
            is_graded = check.base_status is check.status and result.tuva_severity and not counts
            grade = f": severity {result.level}" if is_graded else ""
            findings = f", {counted(new, 'new or larger finding')}" if new else ""
            holds = ", holds the release" if result.blocks else ""
            yield f"fail{counts}{grade}{findings}{holds}"
        else:
            yield result.status


def _records(comparison: Comparison) -> Listing:
    differing = sorted(
        (each for each in comparison.tables if each.differs),
        key=lambda each: -(each.added_count + each.removed_count + each.changed_count),
    )
    rows = [
        (
            source_name(each.data_source),
            each.input_table_name,
            *(
                f"{n:,}"
                for n in (each.base_count, each.count, each.added_count, each.removed_count, each.changed_count)
            ),
        )
        for each in differing
    ]
    return Listing(("source", "table", "base", "now", "added", "removed", "changed"), rows, numbers=5)


def _columns(comparison: Comparison) -> Listing:
    shared = sorted((each for each in comparison.columns if each.changed_by_claim_type), key=lambda c: -c.changed_count)
    rows: list[Sequence[object]] = [
        (
            *(source_name(each.data_source), each.input_table_name, each.column_name),
            # Rows that are not shown are only counted.
            reach_of(comparison, [each], of_all_sources=False) if place < _MOST_ROWS else "",
            f"{each.changed_count:,}",
        )
        for place, each in enumerate(shared)
    ]
    return Listing(("source", "table", "column", "on", "changed"), rows, numbers=1)


def _layout(comparison: Comparison) -> Listing:
    rows = [
        (each.input_table_name, each.column_name, each.base_data_type or "not there", each.data_type or "not there")
        for each in comparison.layout
    ]
    return Listing(("table", "column", "base", "now"), rows)


def _years(comparison: Comparison) -> Listing:
    rows = []
    for each in sorted(comparison.years, key=lambda y: 1 if y.is_small else -abs(y.paid_amount - y.base_paid_amount)):
        before, after = each.base_paid_amount, each.paid_amount
        amounts = ["withheld"] * 3 if each.is_small else [f"{before:,.2f}", f"{after:,.2f}", f"{after - before:+,.2f}"]
        rows.append((source_name(each.data_source), each.input_table_name, each.year or "undated", *amounts))
    return Listing(("source", "table", "year", "base", "now", "change"), rows, numbers=3)
