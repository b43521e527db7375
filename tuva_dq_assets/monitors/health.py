"""Whether a source's newest load of a table is recent enough."""

from datetime import datetime, timedelta

from tuva_dq_assets.names import counted
from tuva_dq_assets.results import Health, TableHealth


def table_health(
    source: str | None, table: str, watermark: datetime | None, fresh_within_days: int | None, as_of: datetime
) -> TableHealth:
    """Ages are in calendar days, since a watermark may be only a date."""
    if watermark is None:
        return TableHealth(source, table, Health.UNKNOWN, "no ingest_datetime or file_date up to now", None, None)
    days = max(as_of.date() - watermark.date(), timedelta()).days
    age = f"the newest load is {counted(days, 'day')} old"
    if fresh_within_days is None:
        return TableHealth(
            source, table, Health.UNKNOWN, f"{age}; the source has no fresh_within_days", watermark, None
        )
    is_stale = days > fresh_within_days
    reason = f"{age}; the limit is {fresh_within_days:,}"
    return TableHealth(source, table, Health.STALE if is_stale else Health.HEALTHY, reason, watermark, is_stale)
